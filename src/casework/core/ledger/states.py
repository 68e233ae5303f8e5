"""These classes have the columns that change while work goes on.

A unit of work loads them and writes back what differs.
"""

from dataclasses import dataclass

from casework.core.model.status import Status


@dataclass(slots=True)
class MissionState:
    id: str
    name: str
    metadata: str
    agents: str | None
    policy: int


@dataclass(slots=True)
class JobState:
    id: str
    mission_id: str
    agent: str
    title: str
    started_by: str
    source: str
    parent_step_id: str | None
    top_job_id: str
    depth: int
    draft: bool
    paused: bool
    status: str = Status.PENDING
    counts: str = "{}"
    cost: int = 0
    unpriced: int = 0
    round: int = 0
    case_count: int = 0
    batch_count: int = 0
    revision: int = 1
    version: int | None = None
    started_at: int | None = None
    ended_at: int | None = None
    trouble: str | None = None
    owners: str | None = None
    watched_by: str = ""
    fence: str = ""


@dataclass(slots=True)
class BatchState:
    id: str
    key: str
    concurrency: int
    fail_fast: bool
    sealed: bool
    halted: bool
    open_count: int
    round: int


@dataclass(slots=True)
class CaseState:
    id: str
    job_id: str
    batch_id: str | None
    lane: str
    status: str
    epoch: int
    holder: str | None
    due_at: int | None
    crashes: int
    watched: bool
    step_count: int
    cost: int
    unpriced: int
    started_at: int | None
    ended_at: int | None
    undo: str | None = None
