"""The Restate child: where it listens, who may call the runner, and how it ends."""

import signal
import socket
from datetime import timedelta

import httpx2
import psutil
import pytest

from support.server import Server, casework
from support.waiting import eventually


def admin(server):
    transport = httpx2.HTTPTransport(uds=str(server.data / "restate/casework/admin.sock"))
    return httpx2.Client(transport=transport, base_url="http://restate", trust_env=False)


def listening(process):
    return [c.laddr for c in process.net_connections("inet") if c.status == psutil.CONN_LISTEN]


def test_restate_opens_no_port_and_ours_are_on_loopback(shared_server):
    assert listening(shared_server.restate_process()) == []
    assert {address.ip for address in listening(psutil.Process(shared_server.process.pid))} == {"127.0.0.1"}
    assert (shared_server.data / "restate").stat().st_mode & 0o077 == 0


def test_restate_has_no_telemetry_no_web_ui_and_none_of_our_secrets(shared_server):
    environment = shared_server.restate_process().environ()

    assert environment["RESTATE_DISABLE_TELEMETRY"] == "true"
    assert "CASEWORK_TOKEN" not in environment
    assert admin(shared_server).get("/ui/").status_code == 404


@pytest.mark.parametrize(("method", "path"), [("GET", "/discover"), ("POST", "/invoke/CaseworkShift/work")])
def test_the_runner_refuses_a_call_that_restate_did_not_sign(shared_server, method, path):
    port = (shared_server.data / "engine.port").read_text()

    assert httpx2.request(method, f"http://127.0.0.1:{port}{path}", trust_env=False).status_code == 401


def test_none_of_restates_timeouts_cuts_a_long_step(shared_server):
    service = admin(shared_server).get("/services/CaseworkShift").json()

    assert service["inactivity_timeout"] == service["abort_timeout"] == f"{timedelta(days=365).days}d"


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGTERM, signal.SIGINT, signal.SIGHUP])
def test_restate_ends_with_us(server, how):
    family = psutil.Process(server.start().process.pid).children(recursive=True)

    assert server.kill(how) == (-how if how == signal.SIGKILL else 0)

    assert family
    eventually(
        lambda: all(not p.is_running() or p.status() == "zombie" for p in family), ignoring=psutil.Error
    )
    assert "Traceback" not in server.log()


def test_a_signal_that_another_thread_takes_ends_us_too(server):
    server.write(
        "signaller",
        """
        import signal, threading
        from casework import Agent

        agent = Agent("signaller")

        @agent.job
        async def run(job):
            await job.step("Signal", lambda: signal.pthread_kill(threading.get_ident(), signal.SIGINT))
        """,
    ).start()
    eventually(lambda: "Sign in" in server.log())

    server.launch("signaller")

    assert server.process.wait(20) == 0


def test_a_second_server_on_the_same_data_folder_is_refused(shared_server):
    second = casework("dev", shared_server.project, "--data", shared_server.data, "--port", 0)

    assert second.returncode == 2
    assert f"already in use by process {shared_server.process.pid}" in second.stderr
    assert shared_server.http.get("/healthz").status_code == 200


def test_a_deep_folder_with_an_odd_name_works(restate, tmp_path):
    with Server(tmp_path / ("très long 100% ?#" * 5) / ("x" * 100)) as server:
        job_id = server.add("durable").start().launch("steady", {"cases": 1, "seconds": 0})

        assert server.at_rest(job_id)["status"] == "completed"
        assert (server.data / "ledger.db").exists()


def test_work_goes_on_when_the_runners_port_was_taken_meanwhile(server):
    job_id = server.add("durable").start().launch("held")
    eventually(server.effects)
    server.kill()
    server.write("slow_start", "import time; time.sleep(3)")  # Restate gets to the old port first
    server.effects_file.with_suffix(".go").touch()

    with socket.create_server(("127.0.0.1", int((server.data / "engine.port").read_text()))):
        assert server.start().at_rest(job_id)["result"] == "done"


def test_a_server_that_does_not_start_is_reported_with_its_last_words(server, tmp_path):
    broken = tmp_path / "broken"
    broken.write_text("#!/bin/sh\necho 'cannot open the database'; exit 1\n")
    broken.chmod(0o755)
    server.environment["CASEWORK_RESTATE_SERVER"] = str(broken)

    assert server.spawn().process.wait(60) == 2
    assert "Restate does not start: cannot open the database" in server.log()


@pytest.mark.limit("TEST_RUN_DAYS")
def test_restate_is_told_how_long_to_keep_a_test_run(shared_server):
    service = eventually(
        lambda: admin(shared_server).get("/services/CaseworkTestRun").raise_for_status().json(),
        ignoring=httpx2.HTTPError,
    )

    assert service["workflow_completion_retention"] == "30d"
