"""What processes share, without the processes."""

import asyncio
import threading

import pytest

from casework.app.extensions import EXTENSIONS
from casework.core.ledger.buckets import store_at
from casework.core.ledger.ledger import open_ledger
from casework.core.ledger.queries import jobs
from casework.core.model import ids
from casework.core.model.errors import SetupError, StorageError
from casework.features.launching import service as launching
from casework.llm.slots import Slots
from support.bucket import bucket
from support.models import GPT, scripted
from support.waiting import soon
from support.world import over, single


def announce(uow, job_ids):
    uow.changes.changed.update(job_ids)
    uow.changes.topics.add("schedules")


def fail_after(uow, job_ids):
    announce(uow, job_ids)
    raise RuntimeError


async def test_another_process_hears_of_each_commit_however_large_and_of_none_that_failed(
    postgresql_ledger, tmp_path
):
    heard, many = [], {ids.new_id() for _ in range(1_000)}
    async with (
        open_ledger(postgresql_ledger, tmp_path, EXTENSIONS, shared=True) as here,
        open_ledger(postgresql_ledger, tmp_path, EXTENSIONS, shared=True) as there,
    ):
        with there.listening(heard.append):
            while not any("schedules" in it.topics for it in heard):  # until it listens
                await here.write(announce, [])
            with pytest.raises(RuntimeError):
                await here.write(fail_after, ["never"])
            await here.write(announce, many)
            await soon(lambda: sum(len(it.changed) for it in heard) >= len(many))

    assert set().union(*(it.changed for it in heard)) == many
    assert all(it.foreign for it in heard)


async def test_a_process_that_lost_the_database_is_told_that_it_missed_something(
    postgres, postgresql_ledger, tmp_path
):
    heard = []
    async with open_ledger(postgresql_ledger, tmp_path, EXTENSIONS, shared=True) as ledger:
        postgres.crash()
        with ledger.listening(heard.append):
            await asyncio.to_thread(postgres.start)
            assert await soon(lambda: any(it.missed for it in heard))


async def test_a_free_slot_goes_to_the_job_that_has_the_fewest_and_a_cancelled_wait_leaks_none():
    slots, order, go = Slots(2), [], asyncio.Event()

    async def call(job):
        async with slots.held_by(job):
            order.append(job)
            await go.wait()

    calls = [asyncio.create_task(call(job)) for job in ["big"] * 6 + ["gone", "small"]]
    await asyncio.sleep(0)
    calls.pop(6).cancel()
    go.set()
    await asyncio.wait_for(asyncio.gather(*calls), 30)

    assert order.index("small") <= 3
    async with asyncio.timeout(30), slots.held_by("a"), slots.held_by("b"):
        assert "gone" not in order


async def test_a_small_job_is_not_behind_all_the_model_calls_of_a_big_one(lite):
    go = threading.Event()

    async def ask(case, item):
        return await case.llm("Ask", str(item), model=GPT)

    async with scripted(lite, lambda _: go.wait(30) and "Yes", concurrency=2) as provider:
        await lite.start(over(range(30), ask, "big"), others=[single(ask, "small")])
        await soon(lambda: len(provider.requests) == 2)
        small = await launching.create(lite.owner, launching.Launch(agent="small", input={}))
        await soon(lambda: lite.ledger.read_now(jobs.one, small.id).counts["active"])
        go.set()
        await lite.settle()

    assert [it.prompt for it in provider.requests].index("item") < 10


def test_outputs_in_a_bucket_are_read_by_another_process_and_deleted(tmp_path, monkeypatch):
    with bucket() as (settings, objects):
        for name, value in settings.items():
            monkeypatch.setenv(name, value)
        one, other = (store_at("s3://work/outputs", tmp_path / it) for it in "ab")

        name = one.put(b"content")
        assert (other.path(name).read_bytes(), other.names(), list(objects)) == (
            b"content",
            [name],
            [f"outputs/{name}"],
        )
        other.discard(name, 0)
        assert one.has(name)
        other.discard(name, 2**62)
        assert (one.has(name), other.path(name).exists(), objects) == (False, False, {})

        monkeypatch.setenv("AWS_ACCESS_KEY_ID", "another")
        with pytest.raises(StorageError, match="Check the AWS_ variables"):
            store_at("s3://work/outputs", tmp_path).put(b"content")


def test_outputs_at_an_unknown_kind_of_place_are_refused(tmp_path):
    with pytest.raises(SetupError, match="s3://BUCKET/PREFIX"):
        store_at("gs://work", tmp_path)
