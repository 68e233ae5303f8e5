"""Keep the rows of running jobs in memory between commits, so that a commit need not read before it writes.

This is only a cache. Every commit that changes a job's rows gives the job a new `fence`, and a commit that
has used kept rows takes effect only if the fence in the database is still the one that it knows.
"""

from collections import OrderedDict
from dataclasses import dataclass, field
from typing import Any

from sqlalchemy import Table

from casework.core.ledger import tables
from casework.core.ledger.rows import CaseDescription
from casework.core.ledger.states import BatchState, CaseState, JobState, MissionState

CASES_KEPT_PER_JOB = 2_000
"""A job with more open cases than this is searched in the database at each claim."""
DESCRIPTION_CHARS = 2_000
"""A case's title, metadata and input are kept until its claim if they are no longer than this together."""


@dataclass(slots=True)
class KeptJob:
    """What is in memory of one job. It is valid for as long as `job.fence` is the stored one."""

    job: JobState
    cases: dict[str, CaseState] = field(default_factory=dict)
    batches: dict[str, BatchState] = field(default_factory=dict)
    descriptions: dict[str, CaseDescription] = field(default_factory=dict)
    input: str = ""
    """The job's input is kept if the job was started here and the input is short."""
    has_all_scheduled: bool = False
    """This is set if `cases` has every case that is held or has a time for its next pass."""

    def rows_of(self, table: Table) -> dict[str, Any]:
        if table is tables.jobs:
            return {self.job.id: self.job}
        return self.cases if table is tables.cases else self.batches


class WorkingSet:
    """The kept jobs and missions of one writer. Only the writer's thread uses it."""

    capacity = 50_000
    """When more jobs and cases than this are kept, the jobs that were used longest ago are dropped."""

    def __init__(self) -> None:
        self.missions: dict[str, MissionState] = {}
        """These are valid for as long as their `policy` is the stored one."""
        self._jobs: OrderedDict[str, tuple[KeptJob, int]] = OrderedDict()
        self._size = 0

    def take(self, job_id: str) -> KeptJob | None:
        """Remove a job and return it. A commit changes its rows in place, and puts it back on success."""
        kept, size = self._jobs.pop(job_id, (None, 0))
        self._size -= size
        return kept

    def put(self, kept: KeptJob) -> None:
        self._jobs[kept.job.id] = kept, (size := 1 + len(kept.cases))
        self._size += size
        while self._size > self.capacity:
            self.take(next(iter(self._jobs)))

    def jobs(self) -> list[KeptJob]:
        return [kept for kept, _ in self._jobs.values()]
