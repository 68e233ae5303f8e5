"""An operator runs a case again from a step, or corrects that step's result."""

import pytest

from casework.core.model.errors import Conflict
from casework.features.redo import service as redo
from casework.features.redo.models import RedoRequest
from support.world import Review, single


def payer(done):
    def read() -> int:
        done.append("read")
        return 100

    def note(what, amount):
        done.append(f"{what} {amount}")
        return amount

    def pay(amount: int) -> int:
        return note("pay", amount)

    async def work(case, item):
        await case.ask("Begin?", Review)
        amount = await case.step("Read", read)
        await case.step("Book", note, "book", amount, undo=lambda booked: note("unbook", booked))
        return await case.step("Pay", pay, amount, effect="pay", once=True)

    return single(work)


async def paid_once(world):
    done = []
    await world.run(payer(done))
    await world.answer()
    done.clear()
    return done, (await world.steps())[1].id


@pytest.mark.parametrize(("happened", "payments"), [(True, []), (False, ["pay 100"])])
async def test_a_redo_undoes_and_repeats_but_asks_before_a_once_step(world, happened, payments):
    done, step_id = await paid_once(world)
    seen = await redo.redo(world.owner, step_id, RedoRequest())
    assert [(it.title, it.outcome) for it in seen.later] == [("Book", "undone"), ("Pay", "asks")]
    await world.settle()
    assert (done, [it.title for it in await world.questions()]) == (
        ["unbook 100", "read", "book 100"],
        ["Pay"],
    )

    job = await world.answer(happened=happened)
    assert (job.status, job.result, done[3:]) == ("completed", [100], payments)
    assert [it.undo for it in await world.steps()][1:4] == ["set_aside", "undone", "set_aside"]
    with pytest.raises(Conflict, match="any more"):
        await redo.redo(world.owner, step_id, RedoRequest())


async def test_a_correction_keeps_the_old_result_and_reaches_the_job(world):
    done, step_id = await paid_once(world)
    await redo.redo(world.owner, step_id, RedoRequest(result=70))
    await world.settle()
    assert ((await world.answer(happened=False)).result, done) == ([70], ["unbook 100", "book 70", "pay 70"])
    step = (await world.steps())[1]
    assert (step.result, step.correction.original, step.correction.by) == (70, 100, "owner")


async def test_a_correction_of_the_wrong_type_changes_nothing(lite):
    done, step_id = await paid_once(lite)
    await redo.redo(lite.owner, step_id, RedoRequest(result="seventy"))
    job = await lite.settle()
    assert (job.status, job.result, done) == ("completed", [100], [])
    assert "was not corrected" in job.warnings[0].text


async def test_an_answer_cannot_be_corrected_but_is_asked_again(lite):
    await paid_once(lite)
    step_id = (await lite.steps())[0].id
    with pytest.raises(Conflict, match="can be corrected"):
        await redo.redo(lite.owner, step_id, RedoRequest(result={"approved": True}))
    await redo.redo(lite.owner, step_id, RedoRequest())
    await lite.settle()
    assert [it.title for it in await lite.questions()] == ["Begin?"]


async def test_a_step_that_a_retry_did_again_keeps_its_place(lite):
    broken = [True]

    def pay():
        if broken and broken.pop():
            raise ValueError("Not now.")

    async def work(case, item):
        await case.step("Book", lambda: 7, undo=lambda _: None)
        await case.step("Pay", pay, once=True)

    await lite.run(single(work))
    await lite.retry()
    ids = {it.title: it.id for it in await lite.steps()}
    assert [it.title for it in (await redo.preview(lite.owner, ids["Book"])).later] == ["Pay"]
    assert (await redo.preview(lite.owner, ids["Pay"])).later == []
