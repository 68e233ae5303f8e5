"""Messages, turns, questions, time and long threads."""

import pytest

from casework.core.model.conversation import LlmRequest, Result
from casework.core.model.errors import Conflict, Invalid, NotFound
from casework.features.jobs import service as jobs
from casework.kinds.chat import admin, compaction
from casework.kinds.chat import service as chat_service
from casework.kinds.chat.models import ChatSettings
from casework.testing import Fault, Reply
from support.assisting import HOLD, doubling
from support.chatting import Chat, call, calls, said, spawn
from support.models import CLAUDE, GPT
from support.waiting import soon

pytestmark = pytest.mark.slow

DAY = 86_400 * 10**6


class TestOnEachDatabase:
    @pytest.fixture
    def place(self, world):
        return world

    async def test_messages_queue_in_order_and_each_turn_has_the_history(self, begin, model):
        chat = await begin()
        model.says("one", HOLD, calls(call("list_files"), text="Looking."), "Second", "Third")
        first = await chat.send("one", key="a")
        await soon(lambda: model.requests["one"])
        await chat.send("two")
        await chat.send("three")
        assert await chat.send("one", key="a") == first
        thread = await chat.get()
        assert (thread.status, [it.status for it in thread.turns]) == (
            "active",
            ["active", "pending", "pending"],
        )

        model.let_go("one")
        thread = await chat.settle()

        assert said(thread) == ["one", "At last", "two", "Second", "three", "Third"]
        assert [it.kind for it in thread.turns[1].entries] == ["user", "aside", "tool", "assistant"]
        assert (model.requests["one"][-1].results, "At last" in model.sent("one")) == (["[]"], True)
        job = await chat.world.owner.job(chat.id)
        assert (thread.status, job.status, job.lanes["turns"]["completed"]) == ("completed", "completed", 3)
        assert job.cost == thread.cost > 0

    async def test_the_next_message_answers_a_question_and_the_clock_stands_meanwhile(
        self, begin, model, place
    ):
        chat = await begin(turn_seconds=60)
        model.says("Book", calls(call("ask_user", question="Which day?")), "Booked")
        thread = await chat.say("Book a room")
        assert (thread.status, said(thread)[-1], await place.questions()) == ("awaiting", "Which day?", [])
        assert place.next_timer is None

        place.harness.skip_to(place.harness.clock.now() + DAY)
        thread = await chat.say("Monday")

        assert (said(thread), len(thread.turns)) == (["Book a room", "Which day?", "Monday", "Booked"], 1)
        assert model.requests["Book"][-1].results == ["Monday"]

    async def test_a_stop_ends_the_turn_its_workers_and_the_queue_and_the_thread_goes_on(
        self, begin, model, place
    ):
        chat = await begin()
        model.says("Go", calls(spawn("slow")), "Fine")
        model.says("slow", HOLD)
        await chat.send("Go")
        await soon(lambda: model.requests["slow"])
        await chat.send("Never heard")

        await chat_service.stop(place.owner, chat.id)
        thread = await chat.settle()
        assert [it.status for it in (thread, *thread.turns, *thread.workers)] == ["cancelled"] * 4

        thread = await chat.say("Again")
        assert (said(thread), thread.status) == (["Go", "Never heard", "Again", "Fine"], "completed")
        assert (
            "did not finish" in model.requests["Go"][-1].results[0],
            "Never heard" in model.sent("Go"),
        ) == (True, False)
        await chat_service.delete(place.owner, chat.id)
        with pytest.raises(NotFound):
            await chat.get()


async def test_a_turn_that_fails_or_runs_out_of_time_says_so_and_the_next_goes_on(begin, model, place):
    chat = await begin(turn_seconds=100)
    model.says("one", Fault(400, "Not so"))
    model.says("two", Fault(503, retry_after=1_000), "Fine")
    assert "Not so" in (await chat.say("one")).error
    with pytest.raises(Conflict, match="another message"):
        await jobs.retry(place.owner, chat.id)

    await chat.say("two")
    assert (place.next_timer - place.harness.clock.now()) / 10**6 < 100
    # The first pass set its timer before the turn's first step began, which is when its time starts.
    place.harness.skip_to(place.harness.clock.now() + 100 * 10**6)
    assert "time of 100 s ran out" in (await chat.settle()).error

    assert said(await chat.say("three"))[-1] == "Fine"
    assert model.requests["two"][-1].prompt == "two\n\nthree"  # What was rejected is not sent again.


async def test_a_message_that_the_model_refused_is_not_sent_again(begin, model):
    chat = await begin()
    model.says("Hi", "Hello", Reply("No", end="refusal"), "Fine", "Bye")
    for text in ("Hi", "Something bad", "Something else", "Thanks"):
        await chat.say(text)

    assert [model.sent("Hi").count(it) for it in ("Hello", "Something bad", "Something else")] == [1, 0, 1]


async def test_a_workflow_is_started_and_its_approvals_do_not_use_the_turns_time(begin, model, place):
    asking = doubling(name="double").replace("data.set", "human.ask")
    chat = await begin({"workflows/a.yaml": asking}, workflows=["double"], turn_seconds=60)
    model.says("Go", calls(call("workflow_double", n="x")), calls(call("workflow_double", n=4)), "Eight")
    assert (await chat.say("Go")).status == "awaiting"

    place.harness.skip_to(place.harness.clock.now() + DAY)
    await place.answer()

    wrong, right = model.requests["Go"][-1].results
    assert ("not valid" in wrong, right, said(await chat.get())[-1]) == (True, "8", "Eight")


@pytest.mark.parametrize("name", [CLAUDE, GPT])
async def test_a_long_thread_is_summed_up_before_it_overflows_also_within_a_turn(begin, model, name):
    chat = await begin(model=name, context_tokens=10_000)
    full = {"input_tokens": 8_000, "output_tokens": 10}
    model.says("Remember", Reply("Noted", **full))
    model.says("Person:", "First summary", "Second summary")
    model.says("(This", Reply(calls=[call("ask_user", question="Sure?")], **full), "Done", "Still here")
    await chat.say("Remember blue")
    await chat.say("Go on")

    await chat.say("Yes")
    thread = await chat.say("And now?")

    assert said(thread) == [
        "Remember blue",
        "Noted",
        "Go on",
        "Sure?",
        "Yes",
        "Done",
        "And now?",
        "Still here",
    ]
    assert ("Remember blue" in model.sent("Person:", 0), "First summary" in model.sent("Person:", 1)) == (
        True,
        True,
    )
    last = model.sent("(This")
    assert [it in last for it in ("Second summary", "Go on", "ask_user: Yes", "Done", "blue")] == [
        True
    ] * 4 + [False]


async def test_a_model_whose_context_is_smaller_than_was_said_gets_a_summary(begin, model):
    chat = await begin()
    model.says("one", "Fine", Fault(400, "prompt is too long: 9000 tokens > 8000 maximum"))
    model.says("Person:", "A summary")
    model.says("(This", calls(call("ask_user", question="Sure?")), "Done")
    for text in ("one", "two", "Yes"):
        thread = await chat.say(text)

    assert (said(thread)[-1], len(model.requests["one"]), len(model.requests["Person:"])) == ("Done", 2, 1)


@pytest.mark.parametrize("sizes", [[10, 100_000], [5_000] * 50, [300] * 500])
def test_what_is_to_be_summed_up_fits_and_keeps_its_ends(sizes):
    results = [Result(call_id="", name="read", text="é" * size) for size in sizes]
    messages = [LlmRequest(role="user", text="Start"), LlmRequest(role="user", results=results, text="End")]

    text = compaction.as_text(messages, 2_000)

    assert 5_000 < len(text.encode()) <= 2_000 * compaction.BYTES_PER_TOKEN
    assert (text[:13], text[-11:]) == ("Person: Start", "Person: End")


async def test_agents_are_defined_in_the_file_or_the_console_and_take_no_job(begin, model, place):
    await begin(tools=["web_serch", "human.ask"], skills=["absent"])
    assert [it.message.split(".")[0] for it in place.workspace.registry.problems] == [
        "There is no tool 'web_serch'",
        "A chat agent cannot use human",
        "There is no skill 'absent'",
    ]
    with pytest.raises(Conflict, match=r"casework\.toml"):
        await admin.save(place.owner, "helper", ChatSettings(model=CLAUDE))
    with pytest.raises(Invalid, match="no integration 'crm'"):
        await admin.save(place.owner, "other", ChatSettings(model=CLAUDE, integrations=["crm"]))
    with pytest.raises(Invalid, match="Begin a thread"):
        await place.launch("helper")

    await admin.save(place.owner, "other", ChatSettings(model=CLAUDE, instructions="Be brief."))
    model.says("Hi", "Hello")
    chat = Chat(place, (await chat_service.create(place.owner, chat_service.NewThread(agent="other"))).id)
    assert said(await chat.say("Hi")) == ["Hi", "Hello"]
    assert (list(model.requests["Hi"][0].tools), "Be brief." in model.sent("Hi")) == (
        ["list_files", "read_file"],
        True,
    )

    await admin.delete(place.owner, "other")
    with pytest.raises(Conflict, match="can only be read"):
        await chat.send("Hi")


async def test_a_message_that_was_stopped_or_rejected_is_not_sent_again(begin, model):
    chat = await begin()
    model.says("First", "Hello", HOLD, Fault(400, "Bad content"), "Fine")
    await chat.say("First")
    await chat.send("Delete everything")
    await soon(lambda: len(model.requests["First"]) == 2)
    await chat_service.stop(chat.world.owner, chat.id)
    assert (await chat.say("Something unacceptable")).status == "failed"

    thread = await chat.say("Go on")

    assert said(thread)[-1] == "Fine"
    assert [it for it in ("Delete everything", "unacceptable") if it in model.sent("First")] == []


async def test_a_written_file_does_not_hide_an_upload_of_its_name(begin, model):
    chat = await begin()
    await chat.upload("notes.md", b"Mine")
    model.says("Tidy", *[calls(call("write_file", name="notes.md", content="Theirs"))] * 2, "Done")

    thread = await chat.say("Tidy this")

    assert [(it.name, it.size) for it in thread.files] == [("notes.md", 4), ("notes (2).md", 6)]


async def test_a_model_that_repeats_a_failing_call_is_stopped(begin, model):
    chat = await begin()
    absent, other = calls(call("read_file", name="rain")), calls(call("read_file", name="snow"))
    model.says("Go", *[absent] * 4, other, *[absent] * 5, "Fine")

    assert "same failing call of read_file 5 times" in (await chat.say("Go")).error
    assert len(model.requests["Go"]) == 10
    assert said(await chat.say("Again"))[-1] == "Fine"
