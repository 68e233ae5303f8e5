import csv
import io
from importlib import metadata

import pytest
from agents._licences import classify
from agents.licence_audit import Package, agent

from casework import testing


def inventory(job):
    return list(csv.DictReader(io.StringIO(job.outputs("inventory")[0].decode("utf-8-sig"))))


def test_every_installed_package_is_a_case_and_in_the_report():
    job = testing.run(agent, answers={"Review licence": {"approved": True}})

    installed = {distribution.name for distribution in metadata.distributions()}
    assert job.status == "completed"
    assert {row["package"] for row in inventory(job)} == installed
    assert [case.lane for case in job.cases] == ["work"] * len(installed) + ["deliverable"]
    assert next(row for row in inventory(job) if row["package"] == "pydantic")["licence"] == "MIT"


def test_a_person_is_asked_only_about_copyleft_and_unknown_licences():
    packages = [{"name": "rich"}, {"name": "a", "license": "GPL-3.0-only"}, {"name": "never-published"}]

    job = testing.run(agent, {"packages": packages})

    assert job.status == "awaiting"
    assert [question.show["kind"] for question in job.unanswered] == ["copyleft", "unknown"]


def test_the_licence_of_another_version_is_not_assumed():
    job = testing.run(agent, {"packages": [{"name": "rich==0.0.1"}]})

    assert [question.show["kind"] for question in job.unanswered] == ["unknown"]


def test_peoples_text_stays_text_in_the_report():
    answers = {"Review licence": {"approved": False, "note": "=1+1 | <b>\n[x](y)"}}

    job = testing.run(agent, {"packages": [{"name": "a", "license": "AGPL-3.0"}]}, answers=answers)

    assert job.result == {"rejected": 1}
    assert inventory(job)[0]["note"].startswith("'=1+1")
    assert r"| =1+1 \| \<b\> \[x\](y) |" in job.outputs("report")[0].decode()


@pytest.mark.parametrize(
    ("declared", "kind"),
    [
        (["MIT"], "permissive"),
        (["MIT OR GPL-3.0-only"], "permissive"),
        (["MIT AND GPL-3.0-only"], "copyleft"),
        (["(MIT OR Apache-2.0) AND MPL-2.0"], "weak copyleft"),
        (["Apache-2.0 WITH LLVM-exception"], "permissive"),
        (["GNU Lesser General Public License v3 (LGPLv3)"], "weak copyleft"),
        (["GNU Library or Lesser General Public License (LGPL)"], "weak copyleft"),
        (["GNU General Public License v2 (GPLv2)"], "copyleft"),
        (["BSD License", "GPLv3+"], "copyleft"),
        (["Apache 2.0 with Commons Clause"], "unknown"),
        (["BUSL-1.1"], "unknown"),
        (["Other/Proprietary License"], "unknown"),
        (["MIT AND"], "permissive"),
        (["()"], "unknown"),
        ([], "unknown"),
    ],
)
def test_kinds_of_licence(declared, kind):
    assert classify(declared).kind == kind


@pytest.mark.parametrize(
    ("line", "name", "version"),
    [
        ("rich==13.0", "rich", "13.0"),
        ("rich[jupyter] >= 13", "rich", ""),
        ("Apache Kafka", "Apache Kafka", ""),
    ],
)
def test_a_requirement_line_is_a_package(line, name, version):
    assert (Package(name=line).name, Package(name=line).version) == (name, version)
