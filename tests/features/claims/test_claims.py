"""One case of a mission gets a claim."""

import pytest

from casework.core.ledger.queries.common import FULL_PAGE
from casework.core.model.errors import Conflict
from casework.features.claims import service as claims
from casework.features.jobs import service as jobs
from casework.features.missions import service as missions
from casework.features.missions.service import NewMission
from support.world import Review, over


async def claim(case, item):
    return await case.claim(item)


async def test_exactly_one_of_many_gets_it_and_the_others_link_to_that_one(world):
    job = await world.run(over(["4711"] * 30 + ["4712"], claim))
    assert (job.result[:30].count(True), job.result[30]) == (1, True)
    cases = (await world.cases())[:30]
    [winner] = (it for it in cases if it.result)
    assert {it.steps[0].other_case_id for it in cases if it is not winner} == {winner.id}


async def test_it_outlives_its_job_until_an_operator_releases_it(world, mission_id):
    agent = over(["4711"], claim)
    await jobs.delete(world.owner, (await world.run(agent)).id)
    assert (await world.run(agent)).result == [False]
    other = await missions.create(world.owner, NewMission(name="Other"))
    assert (await world.run(agent, mission_id=other.id)).result == [True]

    [held] = (await claims.listing(world.owner, mission_id, "47", FULL_PAGE)).items
    await claims.release(world.owner, mission_id, held.step_id)
    assert (await world.run(agent)).result == [True]
    with pytest.raises(Conflict, match="already been released"):
        await claims.release(world.owner, mission_id, held.step_id)
    assert (await world.run(agent)).result == [False]


async def test_its_holder_keeps_it_in_later_passes_and_when_it_asks_again(lite):
    async def work(case, item):
        first = await case.claim(item)
        await case.ask("Go on?", Review)
        return [first, await case.claim(item)]

    await lite.run(over(["4711"], work))
    assert (await lite.answer()).result == [[True, True]]


@pytest.mark.limit("KEY_CHARS")
@pytest.mark.parametrize("key", ["", None, "x" * 251])
async def test_a_bad_key_is_refused(lite, key):
    assert "case.claim" in (await lite.run(over([key], claim))).result[0]
