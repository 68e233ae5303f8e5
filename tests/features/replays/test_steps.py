"""What a replay does with the steps and waits of a Python agent."""

import asyncio

import pytest
from pydantic import BaseModel
from sqlalchemy import select

from casework import Agent, current_step
from casework.app.tables import ALL_TABLES
from casework.core.model import limits
from casework.core.model.errors import Invalid, NotFound, TooLarge
from casework.features.jobs import service as jobs
from casework.features.replays import service
from casework.features.replays.models import NewReplay
from support.replays import differences, outcomes, replay
from support.world import Review, over, single


class Row(BaseModel):
    id: str


def payer(effects, fee=0, last="paid", tax=1):
    agent = Agent("payer")
    books = agent.resource("books", Row, key="id")

    def price(amount):
        effects.append("price")
        books.put(Row(id=f"priced {tax}"))
        return amount * tax

    def pay(amount):
        effects.append(f"pay {amount}")

    @agent.case
    async def invoice(case, amount: int):
        await case.update(title=f"{case.title} seen", metadata={"amount": amount})
        total = await case.step("Price", price, amount)
        if not await case.claim(f"invoice {amount}"):
            return "duplicate"
        await case.sleep("Cool off", 86_400)
        await case.approve("Pay it?", show={"amount": amount})
        async with case.lock("bank"):
            await case.step("Pay", pay, total + (fee if amount > 10 else 0), effect="pay", once=True)
        return {"state": last, "by": case.answered_by("Pay it?")}

    @agent.job
    async def run(job):
        await job.map(invoice, [5, 50, 5], concurrency=1)

    return agent


async def paid(world, effects):
    await world.run(payer(effects))
    world.next_timer += 60_000_000  # The cases began to sleep at slightly different times.
    await world.skip_timer()
    assert (await world.answer()).status == "completed"
    effects.clear()


def everything_but_replays(db):
    own = ("replays", "replay_cases", "audit", "receipts")
    return {name: db.execute(select(it)).all() for name, it in ALL_TABLES.tables.items() if name not in own}


async def test_unchanged_cases_are_the_same_and_nothing_runs_or_is_written(world):
    await paid(world, effects := [])
    before = await world.ledger.read(everything_but_replays)

    result, _ = await replay(world)

    assert (result.status, outcomes(result), result.cost, effects) == ("completed", {"same": 3}, 0, [])
    assert await world.ledger.read(everything_but_replays) == before


async def test_a_step_with_other_arguments_stops_its_case_and_shows_them(lite):
    await paid(lite, effects := [])

    result, cases = await replay(lite, payer(effects, fee=2, last="settled"))

    assert [it.outcome for it in cases] == ["changed", "diverged", "same"]
    assert differences(cases[0]) == {"result.state": ("paid", "settled")}
    assert [(it.step, it.effect, it.arguments) for it in cases[1].divergences] == [
        ("Pay", "pay", {"amount": 52})
    ]
    assert (result.changed_fields, effects) == ({"result.state": 1}, [])


async def test_a_step_runs_only_if_it_is_named_and_then_changes_no_resource(world):
    await paid(world, effects := [])
    before = await world.ledger.read(everything_but_replays)

    unnamed, _ = await replay(world, payer(effects, tax=2))
    assert (outcomes(unnamed), effects) == ({"same": 3}, [])
    named, cases = await replay(world, rerun=["Price", "Prise"])

    assert (outcomes(named), effects) == ({"diverged": 2, "same": 1}, ["price"] * 3)
    assert cases[0].divergences[0].arguments == {"amount": 10}
    assert named.warnings == ["No step called 'Prise' ran, although rerun names it. Check its title."]
    assert await world.ledger.read(everything_but_replays) == before


@pytest.mark.parametrize("options", [{"effect": "pay"}, {"once": True}, {"undo": print}, {"effect": "llm"}])
async def test_a_step_that_acts_never_runs_even_if_it_is_named(lite, options):
    effects = []

    def agent(title):
        async def work(case, item):
            await case.step(title, effects.append, title, **options)

        return single(work)

    await lite.run(agent("Old"))
    if options != {"effect": "llm"}:
        with pytest.raises(Invalid, match="'Old' is a wait, or has an effect, once or an undo"):
            await replay(lite, rerun=["Old"])
    _, [case] = await replay(lite, agent("New"), rerun=["New"])

    assert (case.outcome, effects) == ("diverged", ["Old"])
    assert "named in rerun, but has an effect" in case.divergences[0].reason


async def test_code_cannot_catch_a_divergence(lite):
    def agent(amount):
        async def work(case, item):
            try:
                await case.step("Pay", str, amount)
            except BaseException:
                return "caught"

        return single(work)

    await lite.run(agent(1))

    assert outcomes((await replay(lite, agent(2)))[0]) == {"diverged": 1}


async def test_failures_are_compared_too_and_an_undo_does_not_run(lite):
    effects = []

    def agent(divisors):
        async def work(case, item: int):
            await case.step("Book", str, item, undo=effects.append)
            return 6 // divisors[item]

        return over([0, 1, 2], work)

    await lite.run(agent([0, 0, 3]))
    effects.clear()
    _, cases = await replay(lite, agent([0, 2, 0]))

    assert ([it.outcome for it in cases], effects) == (["same", "changed", "failed"], [])
    assert differences(cases[1])["result"] == (None, 3)
    assert cases[2].error.startswith("ZeroDivisionError")


async def test_an_effect_or_a_question_that_is_left_out_is_a_change_and_a_new_question_diverges(lite):
    def agent(*titles):
        async def work(case, item):
            for title in titles:
                await (case.step(title, str, effect="pay") if title == "Pay" else case.ask(title, Review))

        return single(work)

    await lite.run(agent("Sure?", "Pay"))
    await lite.answer()

    assert set(differences((await replay(lite, agent()))[1][0])) == {"Sure?", "Pay"}
    _, [case] = await replay(lite, agent("Really?", "Sure?", "Pay"))
    assert (case.divergences[0].reason, await lite.questions()) == ("Nobody was asked this at the time.", [])


async def test_steps_in_another_order_find_their_own_records(lite):
    def agent(order):
        async def work(case, item):
            return {name: await case.step("Look up", str.upper, name) for name in order}

        return single(work)

    await lite.run(agent("abc"))

    assert outcomes((await replay(lite, agent("cab")))[0]) == {"same": 1}


async def test_races_and_timeouts_end_as_they_did_and_no_timer_waits(lite):
    def agent(nap):
        async def work(case, item):
            await asyncio.sleep(nap)
            try:
                async with asyncio.timeout(3_600):
                    return (await case.ask("In time?", Review)).note
            except TimeoutError:
                return await case.wait_for("Or an event", "news", timeout=60, default="nothing came")

        return single(work)

    await lite.run(agent(0.001))
    await lite.skip_timer()
    assert (await lite.skip_timer()).result == ["nothing came"]

    assert outcomes((await replay(lite, agent(9_000)))[0]) == {"same": 1}


async def test_a_delegation_gives_its_result_and_starts_no_job(lite):
    helper = Agent("helper")

    @helper.job
    async def double(job, given: Row):
        return given.id * 2

    def agent(text):
        async def work(case, item):
            return await case.delegate("Hand over", "helper", {"id": text})

        return single(work)

    await lite.run(agent("a"), others=[helper])

    assert outcomes((await replay(lite))[0]) == {"same": 1}
    assert (await replay(lite, agent("b")))[1][0].divergences[0].arguments == {
        "agent": "helper",
        "input": {"id": "b"},
    }


@pytest.mark.limit("DIFFERENCES", "DIFFERENCE_CHARS", "RERUN_TITLES", "REPLAY_CASES")
async def test_limits(lite, monkeypatch):
    def agent(letter):
        async def work(case, item):
            return [letter * 5_000] * 200

        return over([1, 2], work)

    await lite.run(agent("a"))
    _, [case, _] = await replay(lite, agent("b"))

    assert (len(case.differences), len(case.differences[0].after)) == (
        limits.DIFFERENCES,
        limits.DIFFERENCE_CHARS + 1,
    )
    with pytest.raises(ValueError, match="at most 100 items"):
        NewReplay(rerun=["a"] * 101)
    monkeypatch.setattr(limits, "REPLAY_CASES", 1)
    with pytest.raises(TooLarge, match="give a `limit`"):
        await replay(lite)


async def test_a_request_is_one_replay_and_it_goes_with_its_job(world):
    async def work(case, item):
        return await case.step("Name", lambda: current_step().idempotency_key)

    await world.run(single(work))
    new = NewReplay(agent="subject", since="2020-01-01")
    first, again = [await service.start(world.owner, new, "key") for _ in range(2)]

    assert first == again
    with pytest.raises(Invalid, match="used for another replay"):
        await service.start(world.owner, NewReplay(agent="subject"), "key")
    with pytest.raises(Invalid, match="No case that has completed or failed meets"):
        await service.start(world.owner, NewReplay(agent="subject", since="2999-01-01"))
    await jobs.delete(world.owner, world.job_id)
    with pytest.raises(NotFound):
        await service.get(world.owner, first)
