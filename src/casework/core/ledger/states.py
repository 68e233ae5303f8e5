"""These classes have the columns that change while work goes on.

A unit of work loads them and writes back what differs.
"""

from dataclasses import dataclass

# The columns that change while work goes on. `UnitOfWork` loads these and writes back what differs.


@dataclass(slots=True)
class MissionState:
    id: str
    name: str
    metadata: str
    agents: str | None
    counts: str
    cost: int
    unpriced: int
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
    status: str
    counts: str
    cost: int
    unpriced: int
    round: int
    case_count: int
    batch_count: int
    draft: bool
    revision: int
    paused: bool
    version: int | None
    started_at: int | None
    ended_at: int | None
    trouble: str | None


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
