"""`casework test`, `check` and `schema`."""

import json
from xml.etree import ElementTree

import pytest

from support.server import ROOT, casework
from support.workflows import named, write_files

pytestmark = pytest.mark.slow

TESTED = """
    steps: [{id: a, uses: data.set}, {id: b, if: false, uses: data.set}]
    output: "[red]\\e<"
    tests:
      - {name: right, expect: {ran: [a]}}
      - {name: "[bold]wrong", expect: {output: other}}
"""


def test_the_examples_pass_and_reach_every_step():
    done = casework("test", cwd=ROOT / "examples")

    assert (done.returncode, done.stdout.splitlines()[-1], "No test reached" in done.stdout) == (
        0,
        "11 passed, 0 failed.",
        False,
    )


def test_failures_and_faults_are_printed_and_written_as_junit(tmp_path):
    broken = named("steps: [{id: a, uses: data.sett, retrys: 1}]", "broken")
    write_files(tmp_path, {"workflows/a.yaml": named(TESTED), "workflows/b.yml": broken})

    done = casework("test", "--junit", "out/report.xml", cwd=tmp_path)

    faults = [
        "workflows/b.yml:2:23: There is no tool 'data.sett'. Did you mean 'data.set'?",
        "workflows/b.yml:2:34: There is no key 'retrys'. Did you mean 'retries'?",
    ]
    assert (done.returncode, done.stdout.splitlines()) == (
        1,
        [
            "workflows/a.yaml: 1 of 2 tests passed",
            "  FAILED [bold]wrong (workflows/a.yaml:6)",
            '    output: expected "other", got "[red]\\u001b<"',
            "  No test reached: b",
            *faults,
            "1 passed, 1 failed, 1 file with faults.",
        ],
    )
    report = ElementTree.parse(tmp_path / "out/report.xml").getroot()
    assert report.attrib == {"tests": "3", "failures": "1", "errors": "1"}
    assert report.find(".//failure/..").get("name") == "[bold]wrong"
    checked = casework("check", cwd=tmp_path)
    assert (checked.returncode, checked.stdout.splitlines()[1:3]) == (1, faults)
    assert not (tmp_path / ".casework").exists()


def test_the_schema_knows_the_projects_plugins():
    schema = json.loads(casework("schema", ROOT / "examples").stdout)

    assert "iban.check" in schema["$defs"]["Step"]["properties"]["uses"]["enum"]
