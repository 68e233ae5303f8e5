"""Workers: what they get, their time, their slots and their costs."""

import pytest

from casework.features.budgets import service as budgets
from casework.features.budgets.models import Allowance
from casework.features.files import service as files
from casework.features.jobs import cases
from casework.kinds.chat import admin
from casework.kinds.chat import service as chat_service
from casework.kinds.chat.models import ChatSettings, Governance
from casework.testing import Reply
from support.assisting import HOLD
from support.chatting import Chat, call, calls, checklist, said, spawn
from support.models import CLAUDE
from support.waiting import soon

pytestmark = pytest.mark.slow

BASE = ["list_files", "read_file", "update_checklist"]


async def test_a_worker_gets_only_its_task_and_what_was_both_given_and_selected(begin, model):
    chat = await begin(
        tools=["spawn_agent", "ask_user", "write_file", "run_code"], instructions="Private brief"
    )
    selected = ["write_file", "ask_user", "spawn_agent", "web_fetch", "crm"]
    model.says("Secret", calls(spawn("extract", tools=selected, methodology="web-research")), "Folded in")
    forbidden = call("run_code", code="1"), call("ask_user", question="?"), spawn("deeper")
    writing = checklist(Read="completed", Write="active"), call("write_file", name="out.md", content="# Out")
    model.says("extract", calls(*forbidden), calls(*writing), "Three rows")

    thread = await chat.say("Secret history")

    [worker], request = thread.workers, model.requests["extract"][-1]
    assert (worker.name, worker.status, worker.result, worker.tools) == (
        "extract",
        "completed",
        "Three rows",
        [*BASE, "write_file"],
    )
    assert (list(request.tools), "Secret" in model.sent("extract"), "Private" in model.sent("extract")) == (
        worker.tools,
        False,
        False,
    )
    assert all("There is no tool" in it for it in request.results[:3])
    assert [it.name for it in worker.dropped] == [*selected[1:], "web-research"]
    assert [(it.text, it.status) for it in worker.checklist] == [("Read", "completed"), ("Write", "active")]
    [told] = model.requests["Secret"][-1].results
    assert told.startswith("Three rows")
    assert all(f"{it.name}: {it.reason}" in told for it in worker.dropped)
    assert (await files.content(chat.world.owner, thread.files[0].id)).read() == b"# Out"
    assert (said(thread)[-1], worker.transcript[0].text, 0 < worker.cost < thread.cost) == (
        "Folded in",
        "extract task",
        True,
    )


async def test_a_tool_that_an_admin_takes_away_is_refused_in_a_running_worker(begin, model, place):
    await begin()
    settings = ChatSettings(model=CLAUDE, tools=["spawn_agent", "write_file"])
    await admin.save(place.owner, "other", settings)
    chat = Chat(place, (await chat_service.create(place.owner, chat_service.NewThread(agent="other"))).id)
    model.says("Go", calls(spawn("writer", tools=["write_file"])), "Done")
    model.says("writer", (HOLD, calls(call("write_file", name="a", content="a"))), "Could not")
    await chat.send("Go")
    await soon(lambda: model.requests["writer"])

    await admin.save(place.owner, "other", settings.model_copy(update={"tools": ["spawn_agent"]}))
    model.let_go("writer")

    assert ((await chat.settle()).files, "taken away" in model.requests["writer"][-1].results[0]) == (
        [],
        True,
    )


async def test_time_runs_out_in_mid_call_and_what_there_is_goes_to_the_agent(begin, model, place):
    chat = await begin(turn_seconds=8)
    work = checklist(Find="completed", Check="active"), call("write_file", name="notes.md", content="So far")
    model.says(
        "Go",
        (
            lambda: place.harness.skip_to(place.harness.clock.now() + 4_500_000),
            calls(spawn("slow", tools=["write_file"])),
        ),
        "Partly",
    )
    model.says("slow", calls(*work, text="The price is 7."), HOLD)

    thread = await chat.say("Go")

    [worker], [told] = thread.workers, model.requests["Go"][-1].results
    assert (worker.status, worker.result, len(worker.checklist), len(model.requests["slow"])) == (
        "timed_out",
        "The price is 7.",
        2,
        2,
    )
    assert all(it in told for it in ("timed_out", "active: Check", "The price is 7.", "notes.md"))
    assert (thread.status, (await cases.get(place.owner, worker.id)).status) == ("completed", "failed")
    assert (await budgets.get(place.owner, "workspace")).reserved == 0


async def test_rules_and_the_agents_budget_hold_for_a_worker(begin, model, place):
    chat = await begin()
    await place.set_rules(
        {"name": "Files", "when": "step.effect in ['write_file', 'spawn_agent']", "decision": "pause"}
    )
    await budgets.put(place.owner, "agents/helper", Allowance(limit=30_000, unit="tokens", period="month"))
    writing = Reply(calls=[call("write_file", name="a", content="a")], input_tokens=25_000)
    model.says("Go", calls(spawn("writer", tools=["write_file"])), "Done")
    model.says("writer", writing, "Written")

    thread = await chat.say("Go")
    assert (thread.status, thread.workers) == ("awaiting", [])
    await place.answer()
    assert [it.status for it in (await chat.get()).workers] == ["awaiting"]
    await place.answer()
    assert [it.kind for it in await place.questions()] == ["budget"]
    await place.answer(limit=100_000)

    assert said(await chat.get())[-1] == "Done"
    assert (await budgets.get(place.owner, "agents/helper")).spent > 25_000


class TestSlots:
    @pytest.fixture
    def place(self, world):
        return world

    async def test_as_many_run_as_the_workspace_allows_and_a_stop_frees_their_slots(
        self, begin, model, place
    ):
        first, second = await begin(), await Chat.begin(place)
        await admin.govern(place.owner, Governance(agent_jobs=2))
        model.says("First", calls(spawn("a"), spawn("b"), spawn("c")))
        model.says("Second", calls(spawn("d"), spawn("e"), spawn("f")), "All done")
        for word in "abcdef":
            model.says(word, HOLD)

        async def statuses(chat):
            return [it.status for it in (await chat.get()).workers]

        await first.send("First")
        await soon(lambda: model.requests["a"] and model.requests["b"])
        await second.send("Second")
        while len(await statuses(second)) < 3:
            await soon(lambda: model.requests["Second"])
        assert await statuses(first) + await statuses(second) == ["active"] * 2 + ["pending"] * 4

        model.let_go("a")
        await soon(lambda: model.requests["c"])
        assert await statuses(second) == ["pending"] * 3
        await chat_service.stop(place.owner, first.id)
        await soon(lambda: model.requests["d"] and model.requests["e"])
        assert await statuses(second) == ["active", "active", "pending"]
        await admin.govern(place.owner, Governance(agent_jobs=3))
        await soon(lambda: model.requests["f"])
        for word in "def":
            model.let_go(word)
        assert said(await second.settle())[-1] == "All done"

    async def test_one_that_gets_no_slot_in_time_is_timed_out(self, begin, model, place):
        chat = await begin(turn_seconds=100)
        await admin.govern(place.owner, Governance(agent_jobs=0))
        model.says("Go", calls(spawn("late")), "No luck")
        assert (await chat.say("Go")).workers[0].status == "pending"
        assert 60 < (place.next_timer - place.harness.clock.now()) / 10**6 <= 75

        await place.skip_timer()

        thread = await chat.get()
        assert (thread.workers[0].status, thread.status) == ("timed_out", "completed")
        assert "no slot" in model.requests["Go"][-1].results[0]
