import pytest

from casework.core.model.errors import Conflict, Invalid
from casework.features.events import service as events
from casework.features.launching import service as launching
from support.agents import office
from support.world import single

TWO = {"letters": ["A", "B"], "wait": True}


def send(world, signed_by, case=None, key=None, name="receipt"):
    to = ("job", world.job_id) if case is None else ("case", f"{world.job_id}-{case:07}")
    return events.deliver(world.owner, *to, events.Event(name=name, data={"signed_by": signed_by}), key)


async def test_each_event_goes_to_one_waiting_step(world):
    job = await world.run(office.agent, TWO, draft=False)
    assert (job.status, (await world.steps())[0].event.name) == ("active", "receipt")

    unheard, second = await send(world, "nobody", name="other"), await send(world, "second", case=2)
    assert (unheard.step_id, second.step_id) == (None, f"{job.id}-0000002-00001")
    assert (await world.settle()).counts["completed"] == 1
    await send(world, "first")

    assert (await world.settle()).result == ["first", "second"]
    with pytest.raises(Conflict, match="has ended"):
        await send(world, "late")


async def test_events_that_come_early_are_kept_in_order_and_a_repeat_counts_once(world):
    await world.start(office.agent, TWO)
    first, repeat = await send(world, "first", key="k"), await send(world, "first", key="k")
    await send(world, "second")
    with pytest.raises(Invalid, match="different event"):
        await send(world, "other", key="k")

    await launching.start(world.owner, world.job_id, launching.Start())

    assert (first.id, sorted((await world.settle()).result)) == (repeat.id, ["first", "second"])


async def test_data_that_does_not_fit_is_refused_or_if_it_came_early_fails_the_step(world):
    await world.start(office.agent, {"wait": True})
    await send(world, 7)
    await launching.start(world.owner, world.job_id, launching.Start())
    assert "The event 'receipt' is not valid: signed_by" in (await world.settle()).error

    await world.retry()
    with pytest.raises(Invalid, match="signed_by"):
        await send(world, 8)
    await send(world, "right")

    assert (await world.settle()).result == ["right"]


async def test_a_wait_that_times_out_takes_its_default_or_fails(world):
    async def work(case, item):
        first = await case.wait_for("First", "first", timeout=60, default="nothing")
        try:
            await case.wait_for("Second", "second", timeout=60)
        except TimeoutError as error:
            return [first, str(error)]

    await world.run(single(work))
    await world.skip_timer()
    assert (await send(world, "too late", name="first")).step_id is None

    assert (await world.skip_timer()).result == [["nothing", "No event 'second' came in time."]]
