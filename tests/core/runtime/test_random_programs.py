"""Random programs have the same effects whether they stay in memory or begin again at every wait.

Each program runs twice. Once it runs on plain asyncio, where nothing is ever replayed. Once it runs on
Casework, where every wait ends the pass and the runner is replaced. Both get events at the same times.
"""

import asyncio
import itertools
import random
import selectors

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from casework.core.model.clock import SECOND
from casework.core.model.status import ENDED
from casework.core.runtime.execution.kept_passes import KeptPasses
from casework.core.runtime.runner import Runner
from casework.features.events import service as events
from casework.features.inbox import service as inbox
from support.world import Review, single

pytestmark = pytest.mark.slow

HOUR = 3_600

LEAVES = st.tuples(st.sampled_from(["step", "failing step", "ask", "event", "sleep", "asyncio sleep"]))
PROGRAMS = st.recursive(
    LEAVES,
    lambda inner: st.one_of(
        st.tuples(st.sampled_from(["in order", "gather", "as completed", "race", "open race"]), inner, inner),
        st.tuples(st.sampled_from(["timeout", "wait_for"]), inner),
    ),
    max_leaves=7,
)


class Run:
    """This interprets a program. Every wait has a length of its own, so that no two end together."""

    def __init__(self, case, effects, powers):
        self._case, self._effects, self._powers, self._left_open = case, effects, powers, []

    async def whole(self, program):
        # With no wait beside it, `asyncio.sleep` keeps its pass going, and would really take hours.
        if "asyncio sleep" in repr(program):
            self._left_open.append(asyncio.create_task(self._case.sleep("Beside", HOUR * 80_000)))
        await self.part(program, "p")
        await asyncio.gather(*self._left_open)
        await self.part(("event",), "last")

    async def part(self, program, path):
        kind, *inner = program
        seconds = HOUR * 2 ** self._powers[path]
        if not inner:
            return await self._leaf(kind, path, seconds)
        # A branch begins with a wait, since real steps that begin together end in an order of their own.
        parts = [self._after_a_wait(it, f"{path}{number}") for number, it in enumerate(inner)]
        await self._note(f"{path} {await self._combine(kind, parts, seconds)}")
        return path

    async def _after_a_wait(self, program, path):
        await self._case.sleep(f"{path} delay", HOUR * 2 ** self._powers[f"{path} delay"])
        return await self.part(program, path)

    async def _combine(self, kind, parts, seconds):
        if kind == "in order":
            try:
                return [await it for it in parts]
            finally:
                parts[-1].close()
        if kind == "gather":
            return await asyncio.gather(*parts)
        if kind in ("timeout", "wait_for"):
            try:
                if kind == "wait_for":
                    return await asyncio.wait_for(parts[0], seconds)
                async with asyncio.timeout(seconds):
                    return await parts[0]
            except TimeoutError:
                return "timed out"
        tasks = list(map(asyncio.create_task, parts))
        try:
            if kind == "as completed":
                return [await it for it in asyncio.as_completed(tasks)]
            [winner], _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
            if kind == "open race":
                self._left_open, tasks = [*self._left_open, *tasks], []
            return winner.result()
        finally:
            for task in tasks:
                task.cancel()

    async def _leaf(self, kind, path, seconds):
        case = self._case
        if kind == "failing step":
            try:
                await case.step(f"{path} fails", self._fail, path)
            except LookupError:
                kind = "caught"
        elif kind == "ask":
            await case.ask(path, Review)
        elif kind == "event":
            await case.wait_for(path, path)
        elif kind != "step":
            await (case.sleep(path, seconds) if kind == "sleep" else asyncio.sleep(seconds))
        await self._note(f"{path} {kind}")
        return path

    def _note(self, text):
        return self._case.step(text, self._effects.append, text)

    def _fail(self, path):
        self._effects.append(f"{path} failed")
        raise LookupError(path)


class InMemory:
    """This stands for a case that is never restarted. An answer or an event comes after its wait's hours."""

    def __init__(self, powers):
        self._powers = powers

    async def step(self, title, function, argument):
        function(argument)

    def sleep(self, title, seconds):
        return asyncio.sleep(seconds)

    def ask(self, title, _):
        return asyncio.sleep(HOUR * 2 ** self._powers[title])

    wait_for = ask


class SkippingLoop(asyncio.SelectorEventLoop):
    def __init__(self):
        class Selector(selectors.SelectSelector):
            def select(_, timeout=None):
                self.now += timeout + 1e-6  # The loop fires a timer only once its time has passed.
                return []

        self.now = 0
        super().__init__(Selector())

    def time(self):
        return self.now


def paths_in(program, path="p"):
    yield from (path, f"{path} delay")
    for number, inner in enumerate(program[1:]):
        yield from paths_in(inner, f"{path}{number}")


def in_memory(program, powers):
    effects = []
    with asyncio.Runner(loop_factory=SkippingLoop) as runner:
        runner.run(Run(InMemory(powers), effects, powers).whole(program))
    return effects


async def with_waits(world, program, powers, restarts):
    effects, harness = [], world.harness
    harness.runner.kept_passes = KeptPasses(capacity=0 if restarts else 10, least_calls=0)

    async def work(case, item):
        await Run(case, effects, powers).whole(program)

    job = await world.run(single(work))
    while job.status not in ENDED:
        if restarts:
            old = harness.runner
            harness.runner = Runner(old.ledger, old.registry, old.vault, linger=0)
            harness.runner.kept_passes.capacity = 0
        waiting = [it for it in await world.steps() if it.event or (it.question and it.question.open)]
        due = [(int(it.started_at.timestamp() + HOUR * 2 ** powers[it.title]) * SECOND, it) for it in waiting]
        at, step = min([*due, (world.next_timer or 2**62, None)], key=lambda pair: pair[0])
        assert at < 2**62, "The case waits for nothing."
        harness.skip_to(at)
        if step and step.event:
            await events.deliver(world.owner, "job", job.id, events.Event(name=step.title), None)
        elif step:
            await inbox.answer(world.owner, step.id, {"approved": True})
        job = await world.settle()
    assert job.result == [None]
    return effects


@pytest.mark.parametrize("restarts", [True, False], ids=["restarted", "kept in memory"])
@settings(
    max_examples=35, deadline=None, derandomize=True, database=None, suppress_health_check=list(HealthCheck)
)
@given(program=PROGRAMS, seed=st.integers(0, 2**16))
async def test_waiting_changes_no_effect(lite, restarts, program, seed):
    paths = [*paths_in(program), "last"]
    random.Random(seed).shuffle(paths)
    # These lengths are irrational, so different sums of them are not equal.
    powers = dict(zip(paths, (it * 0.23 for it in itertools.count()), strict=False))
    lite.harness.clock.ahead = 0

    effects = await asyncio.wait_for(with_waits(lite, program, powers, restarts), 60)

    assert effects == await asyncio.to_thread(in_memory, program, powers)
