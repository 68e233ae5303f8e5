"""Replay the past cases of a `World`."""

from casework.core.ledger.queries.common import FULL_PAGE
from casework.features.replays import service
from casework.features.replays.models import NewReplay
from casework.features.replays.running import RunReplays


async def replay(world, deployed=None, **how):
    """Deploy an agent, if one is given, and replay the latest job. Return the comparison and its cases."""
    if deployed is not None:
        world.harness.deploy([deployed])
    replay_id = await service.start(world.owner, NewReplay(**{"job_id": world.job_id} | how))
    await RunReplays().run(world.workspace)
    listed = await service.cases(world.owner, replay_id, None, FULL_PAGE)
    return await service.get(world.owner, replay_id), listed.items


def outcomes(result):
    return {name: number for name, number in result.counts.items() if number}


def differences(case):
    return {it.field: (it.before, it.after) for it in case.differences}
