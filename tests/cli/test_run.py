import json
import signal

import pytest

from support.server import ROOT
from support.terminal import Terminal
from support.waiting import eventually

GREET = ["run", "greeter", "--input", '{"names": ["Ada", "Grace"]}']


def at_terminal(server, *arguments):
    return Terminal(*arguments, "--project", server.project, "--data", server.data)


def test_without_a_server_it_is_its_own_and_prints_only_the_job(server):
    order = {"customer": "Ada", "urgent": True, "address": {"street": "Here"}}

    done = server.add("assorted").command("run", "echo", "--input", json.dumps(order), "--json")

    job = json.loads(done.stdout)
    assert (done.returncode, job["result"]["customer"]) == (0, "Ada")
    assert "an agent prints" in done.stderr
    assert server.start().get(f"/jobs/{job['id']}") == job


@pytest.mark.parametrize(
    ("arguments", "status", "words"),
    [
        (["run", "fragile", "--input", json.dumps({"paths": [__file__, "/no"]})], 0, "no: FileNotFoundError"),
        (["run", "fragile", "--input", '{"paths": ["/no"]}'], 1, "Every case failed"),
        (GREET, 3, "Hello Grace: Send it?"),
        (["run", "greter"], 2, "Did you mean 'greeter'?"),
        (["run", "greeter"], 2, "names: Field required"),
        (["run", "greeter", "--input", "{names: []}"], 2, "--input is not valid JSON"),
        (["run", "greeter", "--input", "@/no/file.csv"], 2, "/no/file.csv cannot be read"),
        (["run", "fragile", "--input", f"@{ROOT}/examples/packages.csv"], 2, "none or several. Give JSON"),
        (["jobs", "show", "nope"], 2, "no job 'nope'"),
    ],
)
def test_the_exit_status_tells_the_outcome(shared_server, arguments, status, words):
    done = shared_server.command(*arguments)

    assert done.returncode == status
    assert words in done.stdout + done.stderr
    assert "Traceback" not in done.stderr


def test_a_table_fills_the_forms_list_on_the_running_server(shared_server):
    done = shared_server.command(
        "run", "licence-audit", "--input", f"@{ROOT}/examples/packages.csv", "--json"
    )

    titles = [case["title"] for case in shared_server.cases(json.loads(done.stdout)["id"])]
    assert titles[:4] == ["pydantic", "rich", "Qt 6.8", "Ghostscript 10.04"]


def test_a_table_that_can_be_read_two_ways_gets_a_question(shared_server, tmp_path):
    (tmp_path / "tasks.csv").write_text("name,due\nFile taxes,01/02/2027\n")
    run = ["run", "plan", "--input", f"@{tmp_path}/tasks.csv"]

    assert "--date-order day-first|month-first" in shared_server.command(*run).stderr
    assert "2027-01-02" in shared_server.command(*run, "--date-order", "month-first").stdout
    with at_terminal(shared_server, *run) as terminal:
        terminal.type("Which comes first in '01/02/2027'? (day-first/month-first): ", "day-first\n")
        terminal.shows("2027-02-01")


def test_an_agents_text_cannot_drive_the_terminal(shared_server):
    done = shared_server.command("run", "hostile")

    assert "]0;title" in done.stdout
    assert not {"\x1b", "\x07"} & set(done.stdout + done.stderr)


def test_a_summary_is_printed_whatever_the_locale(shared_server, monkeypatch):
    monkeypatch.setenv("PYTHONIOENCODING", "ascii")

    assert "Zo\\xeb: awaiting" in shared_server.command(*GREET, "--title", "Zoë").stdout


def test_questions_are_asked_in_the_terminal(shared_server):
    with at_terminal(shared_server, *GREET) as terminal:
        terminal.shows("Hello Ada: Send it?")
        terminal.type("Approved (y/n): ", "maybe\n")
        terminal.shows("'maybe' is not yes or no")
        terminal.type("Approved (y/n): ", "y\n")
        terminal.type("Note [optional]: ", "Très bien\n")
        terminal.shows("Hello, Grace!")
        terminal.type("Approved (y/n): ", "n\n")
        terminal.type("Note [optional]: ", "\n")
        job_id = terminal.shows(r"Job +(\w{26})")[1]

        assert terminal.exit_status() == 0
    answers = [case["steps"][1]["result"] for case in shared_server.cases(job_id)]
    assert answers == [{"approved": True, "note": "Très bien"}, {"approved": False, "note": ""}]


def test_a_bar_shows_progress_and_a_stopped_job_exits_with_4(shared_server):
    with at_terminal(shared_server, "run", "slow") as terminal:
        terminal.shows(r"━+ 0/3 Cases: 3 active")
        job_id = shared_server.get("/jobs", agent="slow")["items"][0]["id"]

        assert "Slow: cancelled" in shared_server.command("jobs", "stop", job_id).stdout
        assert terminal.exit_status() == 4


def test_an_interrupted_run_is_saved_and_can_be_followed_to_its_end(server):
    with at_terminal(server.add("greeter"), *GREET) as terminal:
        terminal.shows("Approved")
        terminal.process.send_signal(signal.SIGINT)
        job_id = terminal.shows(r"jobs follow (\w{26})")[1]
        assert terminal.exit_status() == 130

    assert f"{job_id}  Greeter  awaiting  2 awaiting  $0.20" in server.command("jobs").stdout
    with at_terminal(server, "jobs", "follow", job_id) as terminal:
        for _ in range(2):
            terminal.type("Approved (y/n): ", "y\n")
            terminal.type("Note [optional]: ", "\n")
        terminal.shows(r"Result +2")


def test_run_takes_over_when_the_server_that_it_used_is_killed(server, monkeypatch):
    monkeypatch.setenv("EFFECTS", str(server.effects_file))
    with at_terminal(server.add("durable").start(), "run", "held") as terminal:
        eventually(server.effects)
        server.kill()
        server.effects_file.with_suffix(".go").touch()

        assert terminal.exit_status() == 0


def test_jobs_retry_follows_the_job_again(shared_server, tmp_path):
    job_id = shared_server.at_rest(shared_server.launch("fragile", {"paths": [str(tmp_path / "late")]}))["id"]
    (tmp_path / "late").write_text("here now")

    done = shared_server.command("jobs", "retry", job_id, "--json")

    assert (done.returncode, json.loads(done.stdout)["result"]) == (0, ["here now"])


def test_a_budget_holds_the_job_and_an_unknown_cost_is_said_to_be(shared_server):
    held = shared_server.command("run", "greeter", "--input", '{"names": ["Ada"]}', "--budget", "0.05")
    unknown = shared_server.command("run", "asker", "--input", '{"model": "openai:unheard-of"}')

    assert (held.returncode, "Hello Ada: Write card" in held.stdout) == (3, True)
    assert (unknown.returncode, "Cost       Unknown" in unknown.stdout) == (0, True)
    assert "Unknown" in shared_server.command("jobs").stdout
