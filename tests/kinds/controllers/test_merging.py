"""Reports, merged: through the operations that a program's token reaches."""

import asyncio
from decimal import Decimal

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from casework.core.ledger.queries.common import FULL_PAGE
from casework.core.ledger.queries.jobs import JobFilter
from casework.core.model import ids, limits
from casework.core.model.errors import Conflict, Invalid, NotFound, TooLarge
from casework.core.runtime.values.forms import checked
from casework.features.budgets import service as budgets
from casework.features.budgets.models import Allowance
from casework.features.files import service as files
from casework.features.inbox import service as inbox
from casework.features.jobs import cases
from casework.features.jobs import service as jobs
from casework.kinds.controllers import reporting
from casework.kinds.controllers.report_models import Checkpoint, Report
from support.controllers import asking, case, state, step


async def push(world, *parts, job_id="theirs", **job):
    pushed = await reporting.push(world.owner, checked(Report, state(job_id, *parts, **job)))
    world.job_id = pushed.id
    return pushed


async def gate(world, name="pay", case_id="one", wait=0, **more):
    asked = Checkpoint(case_id=case_id, step_id=name, **more)
    return (await reporting.ask_gate(world.owner, world.job_id, asked, wait)).decision


async def record(world):
    job = await world.owner.job(world.job_id)
    own = [
        (it.title, it.status, it.cost, [(s.title, s.status, s.cost, len(s.outputs)) for s in it.steps])
        for it in await world.cases()
    ]
    return job.status, job.cost, job.counts, sorted(own), len(await world.questions())


async def test_the_same_state_twice_changes_nothing(world):
    parts = case(
        step("write", "completed", cost=0.1, outputs=[{"id": 1, "content": "Hi"}]), asking(), title="Ada"
    )
    first, notices = await push(world, parts, total=0.1), []

    with world.ledger.listening(notices.append):
        again = await push(world, parts, total=0.1)

    assert (again, notices) == (first, [])
    assert (first.status, first.cost, first.reported) == ("awaiting", Decimal("0.1"), True)
    assert (await files.content(world.owner, (await world.steps())[0].outputs[0].id)).read() == b"Hi"


def history():
    """The states of one job, from the oldest."""
    written = step("write", "completed", cost=0.3, outputs=[{"id": "letter"}])
    return [
        ([case(status="pending", title="First"), case(name="two", status="pending")], {"status": "pending"}),
        (
            [
                case(step("write", cost=0.1), status="active", title="First"),
                case(name="two", status="pending"),
            ],
            {"total": 0.5},
        ),
        ([case(written, asking(), status="awaiting", title="Ada"), case(step(), name="two")], {"total": 0.5}),
        (
            [
                case(written, asking(), status="awaiting", title="Ada"),
                case(step(status="failed", cost=0.4), name="two"),
            ],
            {"total": 0.7},
        ),
        (
            [
                case(written, step("review", "completed"), status="completed", title="Ada L."),
                case(step(status="failed", cost=0.4), name="two"),
            ],
            {"total": 0.9, "status": "completed"},
        ),
    ]


@settings(
    max_examples=40,
    derandomize=True,
    deadline=None,
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)
@given(order=st.lists(st.integers(0, 4), min_size=1, max_size=7))
@pytest.mark.slow
async def test_in_any_order_the_record_is_that_of_the_newest_state(lite, order):
    records = []
    for numbers in (order, [max(order)]):
        job_id = ids.new_id()
        for number in numbers:
            await push(lite, *history()[number][0], job_id=job_id, **history()[number][1])
        records.append(await record(lite))

    assert records[0] == records[1]


async def test_a_state_that_says_it_is_older_is_passed_over(lite):
    for title, at in (("New", "2027-01-02T00:00:00Z"), ("Old", "2027-01-01T00:00:00")):
        lite.job_id = (
            await reporting.push(
                lite.owner, checked(Report, state("a", case(title=title)) | {"observed_at": at})
            )
        ).id

    assert [it.title for it in await lite.cases()] == ["New"]


async def test_a_total_counts_once_however_its_steps_catch_up(world):
    scope = f"missions/{world.workspace.default_mission_id}"
    await budgets.put(world.owner, scope, Allowance(limit=10))

    costs = [
        (await push(world, case(step(cost=by_step)), total=total)).cost
        for by_step, total in ((None, 1), (0.4, 1), (1.5, 1), (1.5, 2))
    ]

    assert costs == [1, 1, Decimal("1.5"), 2]
    assert (await budgets.get(world.owner, scope)).spent == 2


async def test_an_answer_outlives_the_state_that_asked_and_a_new_question_is_asked(world):
    await push(world, case(asking()))
    await world.answer(approved=False)

    assert (await push(world, case(asking(), title="Again"))).status == "active"
    (answer,) = (await reporting.answers(world.owner, world.job_id, None, "review", FULL_PAGE, 0)).items
    assert (answer.case_id, answer.step_id, answer.answer) == ("one", "review", {"approved": False})
    await push(world, case(asking(show="Second draft")))
    await push(world, case(asking()))
    assert [it.show for it in await world.questions()] == ["Second draft"]


async def test_a_failed_case_goes_on_when_it_has_a_new_step(lite):
    await push(lite, case(step("a", "failed", error="No stock"), status="failed"))
    assert (await lite.cases())[0].error == "Reported: No stock"

    job = await push(lite, case(step("a", "failed"), asking(), status="awaiting", lane="second try"))

    assert (job.status, list(job.lanes), (await lite.cases())[0].error) == ("awaiting", ["second try"], None)


async def test_a_stop_holds_and_what_was_spent_still_counts(world):
    await push(world, case(step(), asking()))
    await world.stop()

    job = await push(
        world,
        case(step(status="completed", cost=1), step("more")),
        case(asking(), name="two"),
        status="completed",
    )

    assert (job.status, job.cost, job.counts["cancelled"], await world.questions()) == ("cancelled", 1, 2, [])
    assert await world.outline() == [("work", "completed"), ("review", "cancelled"), ("more", "cancelled")]
    assert await gate(world) == "stop"
    with pytest.raises(Conflict, match="only its agent"):
        await cases.retry(world.owner, job.id, cases.Retry(case_ids=[f"{job.id}-0000001"]))
    await jobs.delete(world.owner, job.id)


async def test_rules_allow_pause_and_stop(world):
    await world.set_rules(
        {"name": "Large", "when": "step.args.amount > 100", "decision": "pause"},
        {
            "name": "Huge",
            "when": "step.args.amount > 1000 && case.metadata.tier == 'new'",
            "decision": "stop",
        },
        {
            "name": "Odd",
            "when": "step.result.paid != step.args.amount",
            "decision": "pause",
            "phase": "after",
        },
    )
    await push(world, *(case(name=it, metadata={"tier": "new"}) for it in ("one", "two", "three")))

    assert [
        await gate(world, case_id=it, args={"amount": n})
        for it, n in (("two", 5), ("one", 500), ("three", 5000))
    ] == ["allow", "pause", "stop"]
    with pytest.raises(Conflict, match="other values"):
        await gate(world, args={"amount": 5})
    waiting = asyncio.create_task(gate(world, args={"amount": 500}, wait=30))
    await world.answer()
    assert (await waiting, await gate(world, args={"amount": 500})) == ("allow", "allow")
    assert await gate(world, args={"amount": 500}, occurrence_id="second") == "pause"
    assert await gate(world, case_id="two", phase="after", result={"paid": 6}) == "pause"
    await world.answer(approved=False)
    assert await gate(world, case_id="two", phase="after", result={"paid": 6}) == "stop"
    assert [it.status for it in await world.cases()] == ["cancelled"] * 3


async def test_a_budget_holds_exactly_for_steps_that_ask_with_an_estimate(world):
    await push(world)
    await budgets.put(world.owner, f"jobs/{world.job_id}", Allowance(limit=Decimal("0.25")))

    async def ask_all():
        return [await gate(world, case_id=str(it), estimate="0.1") for it in range(4)]

    assert await ask_all() == ["allow", "allow", "pause", "pause"]
    await push(world, *(case(step("pay", "completed", cost=0.1), name=it) for it in "01"))
    assert (await ask_all(), [it.kind for it in await world.questions()]) == (
        ["allow", "allow", "pause", "pause"],
        ["budget"] * 2,
    )
    await inbox.answer(world.owner, (await world.questions())[0].step_id, {"limit": 1})
    assert await ask_all() == ["allow"] * 4


async def test_a_paused_job_holds_its_steps_at_the_gate(lite):
    await push(lite)
    await jobs.pause(lite.owner, lite.job_id, True)
    assert await gate(lite) == "pause"

    await jobs.pause(lite.owner, lite.job_id, False)

    assert await gate(lite) == "allow"


@pytest.mark.parametrize(
    ("parts", "job", "error", "words"),
    [
        ([case(), case()], {}, Invalid, "twice"),
        ([case(step(status="done"))], {}, Invalid, "cases.0.steps.0.status"),
        ([case(step(cost=-1))], {}, Invalid, "cost"),
        ([case(name="a\0")], {}, Invalid, "id"),
        ([case(step(outputs=[{"id": "a", "content_base64": "?"}]))], {}, Invalid, "outputs.0"),
        ([case(metadata={"a": "a" * limits.METADATA_BYTES})], {}, Invalid, "64 KiB"),
        ([case(name=it, lane=str(it)) for it in range(limits.LANES + 1)], {}, TooLarge, "lanes"),
        ([], {"agent_slug": "a b"}, Invalid, "agent_slug"),
        ([], {"mission_id": "other"}, NotFound, "mission"),
    ],
)
@pytest.mark.limit("LANES")
async def test_a_bad_report_is_refused_whole(lite, parts, job, error, words):
    with pytest.raises(error, match=words):
        await push(lite, *parts, **job)

    assert (await jobs.listing(lite.owner, JobFilter(), FULL_PAGE)).items == []


async def test_text_that_no_database_takes_is_cleaned(world):
    await push(
        world,
        case(
            step(
                status="failed",
                title="a\0b",
                error="c\0",
                outputs=[{"id": 1, "type": "\0", "media_type": "a\r\nb"}],
            ),
            title="d\n\0",
            lane="\0",
        ),
    )

    (only,) = await world.cases()
    assert (only.title, only.steps[0].title, only.steps[0].outputs[0].media_type) == (
        "d �",
        "a�b",
        "application/octet-stream",
    )
