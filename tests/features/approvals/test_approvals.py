"""The terms of a question say who may answer it, and how many must approve."""

import asyncio
from datetime import timedelta

import pytest
from pydantic import BaseModel

from casework import testing
from casework.core.model.errors import Conflict, Forbidden, Invalid
from casework.features.approvals import store as approvals
from casework.features.groups import service as groups
from casework.features.groups.models import GroupEdit
from casework.features.inbox import service as inbox
from casework.testing import Answer
from casework.testing._people import Reviewers
from support.world import over, single

ANA, BEN, CEM, DEE = (f"{name}@casework.example" for name in ("ana", "ben", "cem", "dee"))
GROUPS = {"finance": [ANA, BEN, CEM], "directors": [DEE]}
YES, NO = {"approved": True}, {"approved": False}


class Invoice(BaseModel):
    number: str
    total: float


async def team_in(world):
    """Return a function that answers the open question as one of the people in `GROUPS`."""
    reviewers = Reviewers(world.owner, world.workspace.default_mission_id)
    await reviewers.add_groups(GROUPS)

    async def answer(address, values=YES):
        [question] = await world.questions()
        await inbox.answer(await reviewers.actor(address), question.step_id, values)
        return await world.settle()

    answer.actor = reviewers.actor
    return answer


def approving(items=("item",), **terms):
    async def work(case, item):
        return (await case.approve("Pay it?", **terms)).model_dump()

    return over(items, work)


async def test_two_approvals_need_two_people_who_are_allowed(world):
    answer = await team_in(world)
    await world.run(approving(approvals=2, by="finance", exclude=[CEM.upper(), None]))
    assert (await answer(ANA, YES | {"note": "Fine."})).status == "awaiting"
    for address, error in ((ANA, Conflict), (CEM, Forbidden), (DEE, Forbidden), ("owner", Forbidden)):
        with pytest.raises(error, match="Your answer was not used"):
            await answer(address)
    assert (await answer(BEN)).result == [{"approved": True, "by": [ANA, BEN], "note": "Fine."}]


async def test_one_refusal_ends_it(lite):
    answer = await team_in(lite)
    await lite.run(approving(approvals=3))
    await answer(ANA)
    assert (await answer(BEN, NO)).result == [{"approved": False, "by": [BEN], "note": ""}]


async def test_one_person_who_answers_twice_at_once_counts_once(world):
    answer = await team_in(world)
    await world.run(approving(approvals=2))
    [question], ana = await world.questions(), await answer.actor(ANA)
    await asyncio.gather(*(inbox.answer(ana, question.step_id, YES) for _ in "12"), return_exceptions=True)
    await world.settle()
    assert [it.terms.approved_by for it in await world.questions()] == [[ANA]]


async def test_a_bulk_answer_is_held_to_the_terms(lite):
    answer = await team_in(lite)
    await lite.run(approving(["a", "b"], by="directors"))
    answers = inbox.Answers(step_ids=[it.step_id for it in await lite.questions()], values=YES)
    assert len((await inbox.answer_many(await answer.actor(ANA), answers)).refused) == 2
    assert len((await inbox.answer_many(await answer.actor(DEE), answers)).answered) == 2


@pytest.mark.limit("APPROVALS", "NAMES_PER_QUESTION")
@pytest.mark.parametrize(
    ("terms", "words"),
    [
        ({"by": "directors", "exclude": DEE}, "cannot be answered by anybody"),
        ({"by": []}, "cannot be answered by anybody"),
        ({"by": "directors", "approvals": 2}, f"needs 2 approvals, and only {DEE} may"),
        ({"exclude": "finanse"}, "Did you mean 'finance'?"),
        ({"escalate_to": "directors"}, "needs both"),
        ({"approvals": 21}, "20"),
        ({"by": [ANA] * 101}, "up to 100"),
    ],
)
async def test_terms_that_nobody_can_meet_are_an_error_at_once(lite, terms, words):
    await team_in(lite)
    assert words in (await lite.run(approving(**terms))).result[0]


async def test_a_change_of_a_group_holds_for_open_questions(lite):
    answer = await team_in(lite)
    await lite.run(approving(by="directors"))
    with pytest.raises(Conflict, match="names this group"):
        await groups.remove(lite.owner, "directors")
    await groups.save(lite.owner, "directors", GroupEdit(members=[ANA]))
    with pytest.raises(Forbidden):
        await answer(DEE)
    assert (await answer(ANA)).status == "completed"


async def test_a_rule_asks_for_the_same_and_excludes_the_starter(world):
    answer, paid = await team_in(world), []
    rule = {"name": "Payments", "when": "step.effect == 'pay'", "decision": "pause"}
    await world.set_rules(rule | {"approvals": 2, "exclude_starter": True})

    async def work(case, item):
        await case.step("Pay", paid.append, 1, effect="pay")

    await world.run(single(work))
    with pytest.raises(Forbidden, match="excluded"):
        await answer("owner")
    await answer(ANA)
    assert paid == []
    assert ((await answer(DEE)).status, paid) == ("completed", [1])


async def test_reminders_and_escalation_keep_the_one_question(world):
    answer, day = await team_in(world), timedelta(days=1)
    await world.run(approving(by="finance", remind=day, escalate_after=2 * day, escalate_to="directors"))
    [first] = await world.questions()
    for escalated in (False, True):
        with pytest.raises(Forbidden):
            await answer(DEE)
        world.harness.skip_to(await world.ledger.read(approvals.next_follow_up) + 1_000_000)
        await world.ledger.write(approvals.follow_up)
        if escalated:
            world.harness.skip_to(world.harness.clock.now() + 2_000_000)
            await world.ledger.write(approvals.follow_up)
        [now] = await world.questions()
        assert (now.asked_at, now.reminders, now.terms.escalated) == (
            first.asked_at,
            1 + escalated,
            escalated,
        )
    assert (await answer(DEE)).status == "completed"


async def check(case, item):
    before = case.title
    invoice = await case.ask("Check", Invoice, initial=Invoice(number="4711", total=10))
    await case.update(title=invoice.number, metadata={"total": invoice.total})
    terms = {"by": "finance", "escalate_after": 3_600, "escalate_to": "directors"}
    approval = await case.approve("Pay it?", approvals=2, exclude=[case.answered_by("Check")], **terms)
    return [before, case.title, approval.by]


async def test_initial_values_leave_fields_required_and_the_changes_are_recorded(lite):
    answer = await team_in(lite)
    await lite.run(single(check))
    with pytest.raises(Invalid, match="total"):
        await answer(ANA, {"number": "4711"})
    await answer(ANA, {"number": "4711", "total": 12})
    [case] = await lite.cases()
    assert (case.title, case.metadata, case.steps[0].question.changed) == ("4711", {"total": 12}, ["total"])
    assert case.steps[-1].question.terms.exclude == [ANA]


def test_a_test_gives_answers_as_several_people():
    answers = {
        "Check": Answer({"number": "4711", "total": 10}, by=ANA),
        "Pay it?": [Answer(YES, by=BEN), None, Answer(YES, by=DEE)],
    }
    outcome = testing.run(single(check), answers=answers, groups=GROUPS)
    assert outcome.result == [["item", "4711", [BEN, DEE]]]


@pytest.mark.limit("GROUP_MEMBERS")
def test_a_group_has_a_limit_of_members():
    with pytest.raises(ValueError, match="at most 1000"):
        GroupEdit(members=[ANA] * 1_001)
