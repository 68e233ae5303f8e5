"""Starting, stopping, retrying and reading jobs."""

import asyncio
import contextlib
import hashlib
import json
from typing import Any

from pydantic import BaseModel, ConfigDict, Field

from casework.ledger.changes import jobs as changes
from casework.ledger.queries import jobs as queries
from casework.ledger.queries.cases import CaseFilter
from casework.ledger.queries.common import Window
from casework.ledger.queries.jobs import JobFilter
from casework.ledger.rows import NewJob
from casework.model import limits
from casework.model.records import JobDetail, JobRecord, JobState, Line, Page, Source
from casework.model.status import Status
from casework.operations.workspace import Workspace


class Launch(BaseModel):
    model_config = ConfigDict(extra="forbid")

    agent: Line
    input: Any = Field(default={}, description="The values of the agent's launch form.")
    mission_id: Line | None = Field(default=None, description="Without one, the workspace's first mission.")
    title: Line | None = None
    source: Source = Source()


class Started(BaseModel):
    id: str
    status: Status


def digest_of(launch: Launch) -> str:
    return hashlib.sha256(json.dumps(launch.model_dump(mode="json"), sort_keys=True).encode()).hexdigest()


async def start(workspace: Workspace, launch: Launch, by: str, idempotency_key: str | None = None) -> Started:
    """Accept a job. Once this returns, the job is in the ledger and will be run."""
    ledger, digest = workspace.ledger, None
    if idempotency_key is not None:
        digest = digest_of(launch)
        # Before any check: a repeat gets its job even if the agent has changed since.
        if found := await ledger.read(queries.started_with, idempotency_key, digest):
            return Started(id=found[0], status=found[1])
    agent = workspace.roster.find(launch.agent)
    mission_id = launch.mission_id or workspace.default_mission_id
    stored = agent.job.form.accept(f"The input for {agent.slug!r}", launch.input)
    limits.check_size(
        "The input", len(stored.encode()), limits.INPUT_BYTES, "Split the work into several jobs."
    )
    new = NewJob(
        agent.slug,
        launch.title or agent.title,
        stored,
        launch.source.model_dump_json(),
        by,
        idempotency_key,
        digest,
    )
    job_id, status = await ledger.write(changes.start, mission_id, new)
    return Started(id=job_id, status=status)


async def stop(workspace: Workspace, job_id: str, by: str) -> JobRecord:
    """Interrupt the job's running steps and cancel all that waits."""
    await workspace.ledger.write(changes.stop, job_id, by)
    return await get(workspace, job_id)


async def retry(workspace: Workspace, job_id: str) -> JobRecord:
    """Run the failed cases again from their failed steps, and then the job's function."""
    await workspace.ledger.write(changes.retry, job_id)
    return await get(workspace, job_id)


async def get(workspace: Workspace, job_id: str) -> JobRecord:
    return await workspace.ledger.read(queries.one, job_id)


async def at_rest(workspace: Workspace, job_id: str, seconds: float) -> JobRecord:
    """The job once it has ended or needs a person, or as it is after `seconds`."""
    with workspace.changes(job_id, status_only=True) as changed, contextlib.suppress(TimeoutError):
        async with asyncio.timeout(seconds):
            while (job := await get(workspace, job_id)).status in (Status.PENDING, Status.ACTIVE):
                await changed.wait()
                changed.clear()
            return job
    return await get(workspace, job_id)


async def detail(workspace: Workspace, job_id: str) -> JobDetail:
    return await workspace.ledger.read(queries.detail, job_id)


async def state(workspace: Workspace, job_id: str, wanted: CaseFilter, window: Window) -> JobState:
    return await workspace.ledger.read(queries.state, job_id, wanted, window)


async def launch_input(workspace: Workspace, job_id: str) -> Any:
    return json.loads(await workspace.ledger.read(queries.launch_input, job_id))


async def listing(workspace: Workspace, wanted: JobFilter, window: Window) -> Page[JobRecord]:
    return await workspace.ledger.read(queries.many, wanted, window)
