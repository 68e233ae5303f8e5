"""The docs are true: their examples run, and their lists match the code."""

import importlib.util
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

import casework
from casework import testing
from casework.core.model import limits
from casework.core.runtime.project import project_file
from casework.kinds.chat.project_settings import SettingsWithChat
from support.server import ROOT, TOKEN
from support.server import casework as command

PAGES = {path.name: path for path in [*sorted(ROOT.glob("*.md")), *sorted(ROOT.glob("docs/*.md"))]}


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", PAGES[page].read_text(), re.DOTALL | re.MULTILINE)


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "python")])
@pytest.mark.slow
def test_python_examples_run(page, tmp_path, request, monkeypatch):
    if page == "client.md":
        url = request.getfixturevalue("shared_server").url
        for name, value in {"URL": url, "CASEWORK_TOKEN": TOKEN, "no_proxy": "*"}.items():
            monkeypatch.setenv(name, value)
    path = tmp_path / "example.py"
    path.write_text("\n".join(blocks(page, "python")))
    spec = importlib.util.spec_from_file_location("example", path)
    example = importlib.util.module_from_spec(spec)

    spec.loader.exec_module(example)

    tests = [test for name, test in vars(example).items() if name.startswith("test_")]
    assert tests
    for test in tests:
        test()


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "sh")])
def test_shell_examples_run(page, shared_server, tmp_path):
    path = f"{Path(sys.executable).parent}:{os.environ['PATH']}"
    environment = os.environ | {
        "PATH": path,
        "URL": shared_server.url,
        "CASEWORK_TOKEN": TOKEN,
        "no_proxy": "*",
    }

    done = subprocess.run(["sh", "-ec", "".join(blocks(page, "sh"))], cwd=tmp_path, env=environment)

    assert done.returncode == 0


def test_the_examples_of_casework_toml_are_valid(tmp_path):
    read = []
    for block in blocks("models.md", "toml"):
        (tmp_path / "casework.toml").write_text(block)
        read.append(project_file.read(tmp_path, SettingsWithChat))

    assert read[0].fallbacks["azure:gpt-4.1"][-1] == "google:gemini-2.5-flash"
    assert read[-1].providers["local"].prices["smollm2"].output == 0


def test_the_examples_of_allowed_hosts_and_mcp_servers_are_valid(tmp_path):
    (tmp_path / "casework.toml").write_text("".join(blocks("tools.md", "toml")))

    settings = project_file.read(tmp_path, SettingsWithChat)

    assert (len(settings.http.allowed_hosts), list(settings.mcp)) == (3, ["files", "crm"])


def test_the_examples_of_connections_are_valid(tmp_path):
    (tmp_path / "casework.toml").write_text(*blocks("money.md", "toml"))

    settings = project_file.read(tmp_path, SettingsWithChat)

    assert (settings.connections["erp"].rate, settings.providers["anthropic"].rate.requests) == (
        "5/s",
        "50/min",
    )


def test_the_examples_of_mailboxes_are_valid(tmp_path):
    (tmp_path / "casework.toml").write_text("".join(blocks("triggers.md", "toml")))

    assert list(project_file.read(tmp_path, SettingsWithChat).mailboxes) == ["invoices", "support"]


def test_the_example_of_a_chat_agent_has_no_fault(tmp_path):
    (tmp_path / "casework.toml").write_text(*blocks("chat.md", "toml"))

    assert command("check", tmp_path).returncode == 0
    assert list(project_file.read(tmp_path, SettingsWithChat).chat) == ["researcher"]


@pytest.mark.slow
def test_the_agent_in_the_integration_skill_passes_the_check(tmp_path):
    command("init", tmp_path)
    skill = (tmp_path / ".agents/skills/casework-integration/SKILL.md").read_text()
    (tmp_path / "agents/reminders.py").write_text(*re.findall(r"```python\n(.*?)```", skill, re.DOTALL))

    assert "reminders: ok" in command("check", tmp_path).stdout


def test_links_lead_somewhere_and_the_readme_lists_every_page():
    links = {page: re.findall(r"]\((?!https:)([^)#]+)", path.read_text()) for page, path in PAGES.items()}

    assert [link for page in links for link in links[page] if not (PAGES[page].parent / link).exists()] == []
    assert {Path(link).name for link in links["README.md"]} >= PAGES.keys() - {"README.md"}


def test_every_limit_is_listed_with_its_value():
    listed = re.findall(r"\| ([^|]+) \| `(\w+)` \|", PAGES["limits.md"].read_text())

    assert {name: value for value, name in listed} == {
        name: limits.in_units(value) if name.endswith("_BYTES") else f"{value:,}"
        for name, value in vars(limits).items()
        if name.isupper() and name not in ("KIB", "MIB")
    }


def test_every_limit_has_a_test():
    tests = "".join(path.read_text() for path in ROOT.glob("tests/**/test_*.py"))

    marked = re.findall(r'\blimit\(((?:\s*"[A-Z_]+",?)+)', tests)

    assert set(re.findall(r"\w+", " ".join(marked))) == set(filter(str.isupper, vars(limits))) - {
        "KIB",
        "MIB",
    }


def test_every_route_is_listed(shared_server):
    paths = shared_server.get("/openapi.json")["paths"]

    rows = re.findall(r"^\| `([A-Z, ]+) (/\S+)`", PAGES["http-api.md"].read_text(), re.MULTILINE)
    resource = "/api/missions/{mission_id}/resources/{resource}"

    assert {
        (method, path.replace("/…", resource)) for methods, path in rows for method in methods.split(", ")
    } == {(method.upper(), path) for path in paths for method in paths[path]}


def test_every_setting_is_listed():
    source = "".join(path.read_text() for path in ROOT.glob("src/**/*.py"))

    for name, page in ((r"CASEWORK_\w+", "commands.md"), (r"ASSIST_(?!DAYS)\w+", "assistant.md")):
        assert set(re.findall(name, source)) == set(re.findall(name, PAGES[page].read_text()))


def test_the_public_names_are_these_and_each_is_documented():
    errors = {"AgentError", "CaseFailed", "CaseworkError", "DelegationFailed", "ModelError", "RunnerCrashed"}
    rest = {"Agent", "Case", "CaseResult", "Job", "Mission", "StartedCase", "Step", "current_step"}
    rest |= {"Approval", "Deadlock", "Mail", "MailBounced", "Mailbox", "UnreadableFile", "Webhook"}
    rest |= {"Citation", "Passage"}
    rest |= {"Chart", "Document", "File", "LongText", "Metric", "Resource", "Table", "Text", "Tool", "View"}

    assert (set(casework.__all__), testing.__all__) == (
        errors | rest,
        ["Answer", "Fault", "Outcome", "Reply", "ScriptedProvider", "file", "run"],
    )
    for name in casework.__all__:
        assert getattr(casework, name)
        assert f"`{name}" in PAGES["agents.md"].read_text() + PAGES["screens.md"].read_text()


def test_a_benchmark_inherits_no_database(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "benchmarks")
    monkeypatch.setenv("CASEWORK_DATABASE_URL", "postgresql://real")

    assert importlib.import_module("serving").environment_for("")["CASEWORK_DATABASE_URL"] == ""
