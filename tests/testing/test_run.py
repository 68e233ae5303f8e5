"""`casework.testing`, as an agent's author uses it."""

import pytest

from casework import Agent, testing
from casework.core.model.errors import Invalid
from support.world import Review, over, single


async def review(case, item):
    await case.sleep("Cool off", 30 * 86_400)
    return (await case.ask("Go on?", Review, show=item)).approved


@pytest.mark.parametrize(
    ("answer", "result"),
    [
        ({"approved": True}, [True, True]),
        (Review(approved=False), [False, False]),
        ([{"approved": False}, {"approved": True}], [False, True]),
        (lambda question: {"approved": question.show == "a"}, [True, False]),
    ],
)
def test_answers_are_scripted_and_timers_skipped(answer, result):
    assert testing.run(over(["a", "b"], review), answers={"Go on?": answer}).result == result


def test_a_question_without_an_answer_stays_open_or_times_out():
    async def impatient(case, item):
        return (await case.ask("Go on?", Review, timeout=86_400, default={"approved": False})).approved

    job = testing.run(single(review))

    assert (job.status, [question.title for question in job.unanswered]) == ("awaiting", ["Go on?"])
    assert testing.run(single(impatient)).result == [False]


def test_a_scripted_answer_must_fit_the_form():
    with pytest.raises(Invalid, match="approved: Field required"):
        testing.run(single(review), answers={"Go on?": {"aproved": True}})


async def test_it_works_from_an_async_test_with_a_mission_a_delegation_and_a_typed_result():
    agent = Agent("outer")

    @agent.case
    async def work(case, item):
        return await case.delegate("Hand over", single(review), {})

    @agent.job
    async def run(job) -> Review:
        return Review(approved=(await job.map(work, [1]))[0].value[0], note=job.mission.metadata["region"])

    job = testing.run(
        agent, answers={"Go on?": {"approved": True}}, mission={"name": "Q1", "metadata": {"region": "EU"}}
    )

    assert job.result == Review(approved=True, note="EU")
