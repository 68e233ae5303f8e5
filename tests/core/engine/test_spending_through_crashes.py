"""Budgets and conversations under the real Restate server, with `kill -9` in the middle."""

import threading

import pytest

from casework.testing import Reply
from support.models import CLAUDE
from support.waiting import eventually


def test_a_crash_leaks_no_reservation(server, database_url):
    server.environment["CASEWORK_DATABASE_URL"] = database_url
    job_id = server.add("modelled").start().launch("buyer", budget={"limit": 5})
    eventually(lambda: len(server.effects()) == 50)
    assert server.get(f"/budgets/jobs/{job_id}")["reserved"] == 5

    server.kill()
    server.effects_file.with_suffix(".go").touch()
    job = server.start().at_rest(job_id)

    budget = server.get(f"/budgets/jobs/{job_id}")
    assert (job["counts"]["completed"], budget["spent"], budget["reserved"], len(server.inbox(job_id))) == (
        50,
        5,
        0,
        150,
    )


@pytest.mark.long
def test_a_conversation_goes_on_after_crashes_with_its_thinking_and_repeats_no_finished_call(server):
    hung = threading.Event()

    def script(request):
        if not request.results:
            return Reply(thinking=["Look", None, "first"], calls=[("look_up", {"order": 7})])
        if len(request.results) == 1:
            return Reply(thinking=[None, "Pay"], calls=[("refund", {"amount": 20})])
        return hung.wait(60) and "Done"

    provider = server.add("modelled").script_models(script)
    job_id = server.start().launch("asker", {"model": CLAUDE, "tools": True})
    eventually(lambda: len(server.effects()) == 2)
    server.kill()  # in a tool
    server.effects_file.with_suffix(".go").touch()
    server.start()
    eventually(lambda: len(provider.requests) == 3)
    server.kill()  # in a model call
    hung.set()
    job = server.start().at_rest(job_id)

    assert (job["result"], server.effects()) == ("Done", ["look_up 7", "refund 20.0", "refund 20.0"])
    assert [request.rejection for request in provider.requests] == [None] * 4
    assert provider.requests[2].body == provider.requests[3].body
    assert [charge["cost"] is None for charge in server.cases(job_id)[0]["steps"][-1]["charges"]] == [
        True,
        False,
    ]


def test_a_provider_that_is_declared_while_the_server_runs_is_used(server):
    provider = server.add("modelled").script_models(
        lambda _: Reply("Hi", input_tokens=1_000, output_tokens=0)
    )
    server.start()

    (server.project / "casework.toml").write_text(
        f'default_model = "mine:small"\n[providers.mine]\ntype = "openai"\nbase_url = "{provider.url}"\n'
        'api_key_env = "OPENAI_API_KEY"\nprices = { small = { input = 3.0, output = 15.0 } }'
    )
    eventually(lambda: "Reloaded" in server.log())
    job = server.at_rest(server.launch("asker"))

    assert (job["result"], job["cost"]) == ("Hi", 0.003)
