import subprocess
import sys

import pytest

from support.server import ROOT, casework

pytestmark = pytest.mark.slow


def test_init_makes_a_project_that_checks_and_passes_its_test(tmp_path):
    assert casework("init", cwd=tmp_path).returncode == 0

    assert casework("check", tmp_path).stdout == "greeter: ok\nexpenses: ok\n2 agents, 0 problems.\n"
    assert casework("test", cwd=tmp_path).stdout.endswith("2 passed, 0 failed.\n")
    assert subprocess.run([sys.executable, "-m", "pytest", "-q"], cwd=tmp_path).returncode == 0
    for name in ("agents/greeter.py", "tests/test_greeter.py"):
        assert (tmp_path / name).read_text() == (ROOT / "examples" / name).read_text()


def test_init_overwrites_nothing(tmp_path):
    (tmp_path / "pytest.ini").write_text("mine")

    assert casework("init", tmp_path).returncode == 2
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]


def test_check_reports_every_broken_file_with_its_place(server):
    greeter = (ROOT / "examples/agents/greeter.py").read_text()
    server.add("greeter").write("syntax", "\nif True\n").write("exits", "raise SystemExit('no key')")
    server.write("twin", greeter).write("uses", "from . import _helper").write("_helper", "\n\n1 / 0")
    server.write("empty", "from casework import Agent\nagent = Agent('empty')")

    done = casework("check", server.project)

    assert done.returncode == 1
    for words in (
        "greeter: ok",
        "agents/syntax.py:2: SyntaxError",
        "agents/exits.py:1: SystemExit: no key",
        "agents/twin.py: AgentError: The agent 'greeter' is also defined in",
        "agents/_helper.py:3 (imported by uses.py): ZeroDivisionError",
        "has no job function",
        "1 agent, 5 problems.",
    ):
        assert words in done.stdout


def test_help_does_not_import_the_server():
    command = [sys.executable, "-X", "importtime", "-m", "casework", "--help"]

    done = subprocess.run(command, capture_output=True, text=True, check=True)

    assert "typer" in done.stderr
    assert not any(heavy in done.stderr for heavy in ("sqlalchemy", "fastapi", "pydantic", "restate"))
