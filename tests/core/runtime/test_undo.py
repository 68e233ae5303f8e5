"""A case that fails, is stopped or is refused has its completed steps undone."""

import asyncio
import itertools

import pytest

from casework import current_step
from casework.core.model.errors import Conflict
from casework.features.budgets import service as budgets
from casework.features.budgets.models import Allowance
from casework.features.jobs import service as jobs
from support.world import Review, single


class Books:
    """An outside service that lists what was done to it."""

    def __init__(self):
        self.done, self.keys, self.broken = [], [], set()

    def do(self, what: str) -> str:
        if what in self.broken:
            raise ValueError(f"{what} is broken")
        self.done.append(what)
        self.keys.append(current_step().idempotency_key)
        return what

    def undo(self, what: str) -> None:
        self.do(f"un{what}")

    def agent(self, ending):
        async def work(case, item):
            await case.step("Reserve", self.do, "reserve", undo=self.undo)
            await case.step("Look", self.do, "look")
            await case.step("Book", self.do, "book", undo=self.undo)
            return await ending(case)

        return single(work)

    async def pay(self, case):
        return await case.step("Pay", self.do, "pay", effect="pay", undo=self.undo)


UNDONE = ["reserve", "look", "book", "unbook", "unreserve"]


def ask(case):
    return case.ask("Go on?", Review)


async def test_a_failure_undoes_the_latest_first_and_a_retry_does_them_again_with_new_keys(world):
    books = Books()
    books.broken = {"pay"}
    job = await world.run(books.agent(books.pay))
    assert (job.status, job.result, books.done) == ("failed", ["ValueError: pay is broken"], UNDONE)
    assert [(it.title, it.undo) for it in await world.steps()] == [
        ("Reserve", "undone"),
        ("Look", None),
        ("Book", "undone"),
        ("Pay", "possible"),
        ("Undo: Book", None),
        ("Undo: Reserve", None),
    ]

    books.broken = set()
    assert (await world.retry()).result == ["pay"]
    assert books.done == [*UNDONE, "reserve", "book", "pay"]
    assert len(set(books.keys)) == len(books.keys)


async def test_a_failure_that_the_code_catches_undoes_nothing(lite):
    books = Books()
    books.broken = {"pay"}

    async def carry_on(case):
        with pytest.raises(ValueError, match="broken"):
            await books.pay(case)

    assert ((await lite.run(books.agent(carry_on))).status, books.done) == ("completed", UNDONE[:3])


async def test_a_stopped_job_undoes_its_waiting_case_and_does_it_again_when_resumed(world):
    books = Books()
    await world.run(books.agent(ask))
    assert ((await world.stop()).status, books.done, await world.questions()) == ("cancelled", UNDONE, [])

    await jobs.resume_stopped(world.owner, world.job_id)
    await world.settle()
    assert ((await world.answer()).status, books.done) == ("completed", [*UNDONE, "reserve", "book"])


@pytest.mark.parametrize(
    ("rule", "done"),
    [
        ({"decision": "stop"}, UNDONE),
        ({"decision": "pause"}, UNDONE),
        ({"decision": "pause", "phase": "after"}, [*UNDONE[:3], "pay", "unpay", *UNDONE[3:]]),
    ],
)
async def test_a_refusal_under_a_rule_undoes_the_case(lite, rule, done):
    books = Books()
    await lite.set_rules({"name": "Payments", "when": "step.effect == 'pay'", **rule})
    await lite.run(books.agent(books.pay))
    await lite.answer(approved=False)
    assert ((await lite.cases())[0].status, books.done) == ("cancelled", done)


@pytest.mark.parametrize(("happened", "undone"), [(True, ["unpay"]), (False, [])])
async def test_nothing_is_undone_while_a_once_step_is_in_doubt(world, happened, undone):
    books, begun = Books(), asyncio.Event()

    async def pay() -> str:
        begun.set()
        await asyncio.sleep(60)

    await world.start(books.agent(lambda case: case.step("Pay", pay, once=True, undo=books.undo)))
    await begun.wait()
    await world.stop()
    assert ([it.kind for it in await world.questions()], books.done) == (["unsure"], UNDONE[:3])

    job = await world.answer(happened=happened, **{"result": "pay"} if happened else {})
    assert (job.status, books.done) == ("cancelled", [*UNDONE[:3], *undone, *UNDONE[3:]])


@pytest.mark.parametrize(
    ("answer", "undos", "state"),
    [
        ({"happened": False}, ["unbook", "unreserve"], "undone"),
        ({"happened": True}, ["unreserve"], "undone"),
        ({"happened": False, "run_again": False}, ["unreserve"], "possible"),
    ],
)
async def test_an_undo_that_fails_goes_to_the_inbox(lite, answer, undos, state):
    books = Books()
    books.broken = {"pay", "unbook"}
    await lite.run(books.agent(books.pay))
    assert ([it.title for it in await lite.questions()], books.done) == (["Undo: Book"], UNDONE[:3])
    with pytest.raises(Conflict):
        await lite.retry()

    books.broken = set()
    assert ((await lite.answer(**answer)).status, books.done[3:]) == ("failed", undos)
    assert (await lite.steps())[2].undo == state


async def test_a_spent_budget_does_not_hold_an_undo_back(lite):
    undone = []

    def spend():
        current_step().add_cost(5)

    def refund(_):
        current_step().add_cost(1)
        undone.append(True)

    async def work(case, item):
        await case.step("Spend", spend, undo=refund)
        await ask(case)

    await lite.run(single(work))
    await budgets.put(lite.owner, f"jobs/{lite.job_id}", Allowance(limit=2))
    job = await lite.stop()
    assert (job.status, job.cost, undone) == ("cancelled", 6, [True])


async def test_a_person_is_asked_when_todays_code_no_longer_has_the_undo(lite):
    books = Books()
    await lite.run(books.agent(ask))

    async def work(case, item):
        await ask(case)

    lite.harness.deploy([single(work)])
    await lite.stop()
    assert [it.title for it in await lite.questions()] == ["Undo: Book"]
    assert "has no undo for 'Book'" in (await lite.steps())[-1].error


async def test_an_undo_that_is_no_function_is_refused_before_its_step_runs(lite):
    books = Books()

    async def work(case, item):
        await case.step("Book", books.do, "book", undo="unbook")

    assert ("undo" in (await lite.run(single(work))).result[0], books.done) == (True, [])


async def test_a_paused_job_that_is_stopped_is_undone(lite):
    books = Books()
    await lite.run(books.agent(ask))
    await jobs.pause(lite.owner, lite.job_id, True)
    assert ((await lite.stop()).status, books.done) == ("cancelled", UNDONE)


async def test_a_stop_undoes_the_cases_of_a_delegated_job(lite):
    books = Books()
    inner = books.agent(ask)

    async def work(case, item):
        await case.step("Order", books.do, "order", undo=books.undo)
        await case.delegate("Hand over", inner, {})

    await lite.run(single(work, "outer"), others=[inner])
    assert (await lite.stop()).status == "cancelled"
    assert sorted(books.done) == sorted([*UNDONE, "order", "unorder"])


async def test_steps_that_ran_at_once_are_all_undone(lite):
    books = Books()
    books.broken = {"pay"}

    async def work(case, item):
        await asyncio.gather(*(case.step("Book", books.do, it, key=it, undo=books.undo) for it in "abc"))
        await books.pay(case)

    await lite.run(single(work))
    books.broken = set()
    assert (await lite.retry()).status == "completed"
    assert [sorted(books.done[at : at + 3]) for at in (0, 3, 6, 9)] == [
        ["a", "b", "c"],
        ["una", "unb", "unc"],
        ["a", "b", "c"],
        ["pay"],
    ]


@pytest.mark.parametrize("once", [False, True])
async def test_a_step_that_used_an_undone_result_does_not_pass_for_done(world, once):
    books, numbers = Books(), itertools.count(1)
    books.broken = {"notify"}

    async def work(case, item):
        for _ in range(2):
            booking = await case.step("Book", lambda: next(numbers), undo=lambda _: None)
            await case.step("Pay", books.do, f"pay {booking}", once=once)
        await case.step("Notify", books.do, "notify")

    await world.run(single(work))
    books.broken = set()
    job = await world.retry()
    for paid in (2, 3) if once else ():
        assert ([it.title for it in await world.questions()], len(books.done)) == (["Pay"], paid)
        job = await world.answer(happened=False)
    assert (job.status, books.done) == ("completed", ["pay 1", "pay 2", "pay 3", "pay 4", "notify"])
