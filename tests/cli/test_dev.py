import socket
import subprocess
import sys
from urllib.parse import parse_qs, urlsplit

import httpx2
import pytest

from support.server import ROOT, casework
from support.terminal import Terminal
from support.waiting import eventually

AGENT = """
    from casework import Agent
    from ._words import WORD

    agent = Agent("talker")

    @agent.job
    async def run(job):
        return WORD
"""


def test_a_change_is_reloaded_and_a_broken_file_stops_no_other(server):
    server.add("greeter").write("talker", AGENT).write("_words", "WORD = 'one'").start()
    waiting = server.at_rest(server.launch("greeter", {"names": ["Ada"]}))["id"]

    def says():
        return server.at_rest(server.launch("talker"))["result"]

    server.write("_words", "WORD = 'two'")
    eventually(lambda: says() == "two")

    server.write("greeter", "def broken(:")
    eventually(lambda: "agents/greeter.py:1: SyntaxError" in server.log())
    server.post(f"/steps/{server.inbox(waiting)[0]['step_id']}/answer", {"approved": True})
    assert "agents/greeter.py:1" in server.http.post("/api/jobs", json={"agent": "greeter"}).json()["detail"]
    assert says() == "two"

    assert server.add("greeter").at_rest(waiting)["result"] == 1


def test_a_demo_that_is_not_kept_open_goes_as_far_as_it_can_and_exits_with_0(restate, tmp_path):
    done = casework(
        "dev", ROOT / "examples", "--demo", "licence-audit", "--data", tmp_path, "--port", 0, "--no-keep-open"
    )

    assert done.returncode == 0
    for words in ("Sign in: http://127.0.0.1:", "Licence audit: awaiting", "Review licence"):
        assert words in done.stdout
    assert "failed" not in done.stdout


def test_the_demo_goes_on_after_a_kill_and_delivers_the_report(restate, tmp_path):
    demo = ["dev", ROOT / "examples", "--demo", "licence-audit", "--data", tmp_path, "--port", 0]

    def answer(terminal, limit):
        link = urlsplit(terminal.shows(r"Sign in: (\S+)\s")[1])
        job_id = terminal.shows(r"job (\w{26})")[1]
        terminal.shows("Answer in the browser")
        headers = {"authorization": f"Bearer {parse_qs(link.query)['token'][0]}"}
        with httpx2.Client(base_url=f"http://{link.netloc}/api", headers=headers, trust_env=False) as http:
            for question in http.get("/inbox", params={"limit": limit}).json()["items"]:
                http.post(f"/steps/{question['step_id']}/answer", json={"approved": True}).raise_for_status()
        return job_id

    with Terminal(*demo) as terminal:
        first = answer(terminal, 1)
    with Terminal(*demo) as terminal:
        assert answer(terminal, 1000) == first
        terminal.shows("Licence audit: completed")
        terminal.shows("Delivered +Licence report")
    with Terminal(*demo) as terminal:
        terminal.shows(f"The job {first} of licence-audit has ended")


@pytest.mark.parametrize("signs_in", [True, False])
def test_a_demo_without_a_terminal_stays_open_for_somebody_who_signs_in(server, signs_in):
    script = "from casework.cli import dev, main; dev._SECONDS_TO_SIGN_IN = 3; main()"
    places = [
        server.write(
            "brief", "import casework\nagent = casework.Agent('brief')\n@agent.job\nasync def run(job): pass"
        ).project,
        "--data",
        server.data,
        "--port",
        "0",
    ]
    command = [sys.executable, "-c", script, "dev", *places, "--demo", "brief"]
    server.process = subprocess.Popen(
        command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    )

    with server.process.stdout as lines:
        link = next(it for it in lines if it.startswith("Sign in: ")).split()[-1]
        if signs_in:
            httpx2.get(link, trust_env=False)
        stays_open = any("The console is still open" in it for it in lines)

    assert stays_open == signs_in
    assert signs_in or server.process.wait(30) == 0


def test_a_port_in_use_is_named(server):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        server.port = taken.getsockname()[1]

        assert server.spawn().process.wait(30) == 2
    assert f"Cannot listen on 127.0.0.1:{server.port}: Address already in use" in server.log()


def test_a_folder_that_is_no_project_is_left_as_it_was(tmp_path):
    done = casework("dev", tmp_path)

    assert (done.returncode, list(tmp_path.iterdir())) == (2, [])
    assert "casework init" in done.stderr
