"""When Casework cannot know whether an effect happened, it asks a person."""

import asyncio

import httpx2
import pytest

from support.world import Review, single


async def slow(begun):
    begun.append("paid")
    await asyncio.sleep(60 * (len(begun) == 1))


async def unanswered_request(begun):
    begun.append("paid")
    if len(begun) == 1:
        raise httpx2.ReadTimeout("No answer came.")


@pytest.mark.parametrize("pay", [slow, unanswered_request])
@pytest.mark.parametrize(
    ("answer", "payments", "status"),
    [
        ({"happened": True}, 1, "completed"),
        ({"happened": False}, 2, "completed"),
        ({"happened": False, "run_again": False}, 1, "failed"),
    ],
)
async def test_a_step_that_times_out_asks_whether_it_happened(world, pay, answer, payments, status):
    begun = []

    async def work(case, item):
        await case.step("Pay", lambda: pay(begun), once=True, timeout=0.3, retries=2)

    await world.run(single(work))
    assert ([it.kind for it in await world.questions()], begun) == (["unsure"], ["paid"])

    assert ((await world.answer(**answer)).status, len(begun)) == (status, payments)


@pytest.mark.parametrize("renamed", [{"title": "Pay the supplier"}, {"title": "Pay", "key": "invoice"}])
async def test_a_step_that_is_renamed_while_its_case_waits_asks_before_it_runs(world, renamed):
    paid = []

    def pay(amount: int) -> str:
        paid.append(amount)
        return "receipt 7"

    def agent(title, key=None):
        async def work(case, item):
            receipt = await case.step(title, pay, 100, once=True, key=key)
            await case.ask("Close it?", Review)
            return receipt

        return single(work)

    await world.run(agent("Pay"))
    world.harness.deploy([agent(**renamed)])
    await world.answer()

    [question] = await world.questions()
    assert (question.kind, "An earlier pass ran 'Pay'" in question.notice) == ("unsure", True)
    assert ((await world.answer(happened=True)).result, paid) == (["receipt 7"], [100])


async def test_unchanged_code_with_several_such_steps_asks_nobody(lite):
    paid = []

    async def work(case, item):
        for number in range(3):
            await case.step(f"Instalment {number}", paid.append, 100, once=True)
            await case.sleep("A month", 60)

    job = await lite.run(single(work))
    while lite.next_timer:
        job = await lite.skip_timer()

    assert (job.status, paid) == ("completed", [100] * 3)


@pytest.mark.parametrize(("happened", "expected"), [(True, ["A"]), (False, ["A", "B"])])
async def test_no_fallback_runs_until_a_person_says_that_the_cancelled_step_did_not(lite, happened, expected):
    begun = []

    async def pay(provider) -> None:
        begun.append(provider)
        await asyncio.sleep(60 * (provider == "A"))

    async def work(case, item):
        try:
            async with asyncio.timeout(0.4):
                await case.step("Pay via A", pay, "A", once=True)
        except TimeoutError:
            await case.step("Pay via B", pay, "B", once=True)
        await case.sleep("Later", 60)

    await lite.run(single(work))
    assert ([it.kind for it in await lite.questions()], begun) == (["unsure"], ["A"])
    await lite.answer(happened=happened)

    assert ((await lite.skip_timer()).status, begun) == ("completed", expected)


@pytest.mark.parametrize("options", [{"once": True}, {"effect": "payment"}])
async def test_an_effect_whose_result_could_not_be_stored_is_not_repeated_by_a_retry(world, options):
    paid = []

    async def work(case, item):
        return await case.step("Pay", lambda: paid.append(1) or object(), retries=3, **options)

    assert "cannot be stored" in (await world.run(single(work))).result[0]
    await world.retry()

    assert [it.kind for it in await world.questions()] == ["unsure"]
    assert ((await world.answer(happened=True, result="by hand")).result, paid) == (["by hand"], [1])
