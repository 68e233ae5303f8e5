"""A job in which nothing happens does not touch the ledger."""

import asyncio

import pytest

from casework.core.ledger.writer import Writer
from support.world import single


@pytest.mark.slow
async def test_a_job_inside_a_slow_step_makes_no_commit(world, monkeypatch):
    began, may_end, commits, commit = asyncio.Event(), asyncio.Event(), [], Writer._commit

    async def call_slow_api():
        began.set()
        await may_end.wait()

    async def work(case, item):
        await case.step("Call", call_slow_api)

    await world.start(single(work))
    await began.wait()
    await asyncio.sleep(0.5)  # The job's own function comes to rest.
    monkeypatch.setattr(Writer, "_commit", lambda *args: commits.append(args) or commit(*args))

    await asyncio.sleep(1.5)

    assert commits == []
    may_end.set()
    assert (await world.settle()).status == "completed"
