"""Work through the cases of the open replays, in whichever process takes each up."""

import asyncio
import contextlib
from collections import deque
from functools import partial

from casework.core.model import ids, limits
from casework.core.model.errors import CaseworkError, Conflict, StorageError
from casework.core.runtime.execute import run_case
from casework.core.runtime.execution.gate import Gate
from casework.core.runtime.execution.leased_writer import retry_while_storage_fails
from casework.core.runtime.execution.lifecycle import call_agent_code
from casework.core.runtime.values.settings import Settings
from casework.core.workspace.periodic import PeriodicTask
from casework.core.workspace.workspace import Workspace
from casework.features.replays import queries, store
from casework.features.replays.comparison import compare
from casework.features.replays.drafts import Drafts
from casework.features.replays.models import Details, Spending, Tally
from casework.features.replays.outcomes import RecordedOutcomes
from casework.features.replays.recording import Recording
from casework.features.replays.replay_pass import ReplayContext, ReplayPass
from casework.features.replays.store import HoldLost, Taken

_RENEW_SECONDS, _READ_TOGETHER = 1, 40


class RunReplays(PeriodicTask):
    topic, runs_in_commands = store.TOPIC, True

    async def run(self, workspace: Workspace) -> int | None:
        ledger = workspace.ledger
        while (due := await ledger.read(queries.next_due)) is not None and due <= ledger.clock.now():
            if (taken := await ledger.write(store.take, ids.new_id())) is not None:
                with contextlib.suppress(HoldLost):
                    await _work_on(workspace, taken)
        return due


async def _work_on(workspace: Workspace, taken: Taken) -> None:
    error = None
    try:
        await _Turn(await _context_of(workspace, taken), is_draft=taken.draft is not None).run()
    except (HoldLost, StorageError):
        raise
    except CaseworkError as refusal:
        error = str(refusal)
    except asyncio.CancelledError:
        with contextlib.suppress(CaseworkError):
            workspace.ledger.write(store.let_go, taken.hold, None).cancel()
        raise
    await workspace.ledger.write_patiently(store.let_go, taken.hold, error)


async def _context_of(workspace: Workspace, taken: Taken) -> ReplayContext:
    registry = workspace.registry
    if taken.draft is not None:
        agent = await workspace.ledger.extensions.one(Drafts).agent_from(workspace, taken.agent, taken.draft)
    elif taken.version not in (None, (agent := registry.find(taken.agent)).code_version):
        raise Conflict(
            "The agent changed while this ran, so its cases would not be comparable. Replay them again."
        )
    return ReplayContext(
        workspace, registry, agent, taken.hold, Gate(workspace.ledger), taken.model, taken.rerun
    )


class _Turn:
    """One process's work on a replay, until that is done or another replay is waiting."""

    def __init__(self, replay: ReplayContext, *, is_draft: bool) -> None:
        self._replay, self._ledger, self._hold = replay, replay.workspace.ledger, replay.hold
        self._version = "draft" if is_draft else replay.agent.code_version
        self._to_do: deque[str] = deque()
        self._read_ahead: deque[Recording] = deque()
        self._reading = asyncio.Lock()
        self._results: list[dict[str, str]] = []
        self._settings: dict[str, Settings] = {}

    async def run(self) -> None:
        await self._ledger.write(store.renew, self._hold, self._version)
        self._to_do.extend(await self._ledger.read(queries.cases_to_do, self._hold.replay_id))
        workers = [asyncio.create_task(self._work()) for _ in range(limits.REPLAY_CONCURRENCY)]
        try:
            while True:
                done, running = await asyncio.wait(workers, timeout=_RENEW_SECONDS)
                results, self._results = self._results, []
                if results:
                    await self._ledger.write_patiently(store.record, self._hold, results)
                for worker in done:
                    worker.result()
                if not running:
                    return
                if await self._ledger.write_patiently(store.renew, self._hold, self._version):
                    self._to_do.clear()
                    self._read_ahead.clear()
        finally:
            for worker in workers:
                worker.cancel()

    async def _work(self) -> None:
        while recording := await self._next_case():
            result = await self._replay_case(recording)
            self._results.append(result | {"case": recording.claim.lease.case_id})

    async def _next_case(self) -> Recording | None:
        async with self._reading:
            while self._to_do and not self._read_ahead:
                case_ids = [self._to_do.popleft() for _ in range(min(len(self._to_do), _READ_TOGETHER))]
                query = queries.recordings_of, self._hold.replay_id, case_ids
                self._read_ahead.extend(await retry_while_storage_fails(self._ledger.read, *query))
                if gone := set(case_ids) - {it.claim.lease.case_id for it in self._read_ahead}:
                    await self._ledger.write_patiently(store.forget_cases, self._hold, gone)
            return self._read_ahead.popleft() if self._read_ahead else None

    async def _replay_case(self, recording: Recording) -> dict[str, str]:
        run, agent, mission_id = (
            ReplayPass(self._replay, recording),
            self._replay.agent,
            recording.claim.job.mission_id,
        )
        run.stand_in = given = RecordedOutcomes(run, recording)
        if agent.settings is not None:
            if mission_id not in self._settings:
                self._settings[mission_id] = await self._replay.workspace.settings(agent.settings, mission_id)
            run.settings = self._settings[mission_id]
        run.supervisor.start(partial(call_agent_code, run, run_case))
        try:
            await run.supervisor.come_to_rest()
        finally:
            run.unwind()
        run.release_reservations()
        try:
            outcome, tally, details = await compare(run, given)
        except (
            CaseworkError
        ) as error:  # For example, the code gave a question a document that does not exist.
            outcome, tally, details = (
                "failed",
                Tally(before=Spending(), after=Spending()),
                Details(error=str(error)),
            )
        return {
            "outcome": outcome,
            "tally": tally.model_dump_json(exclude_defaults=True),
            "details": details.model_dump_json(exclude_defaults=True),
        }
