"""Deleting what is older than the workspace keeps."""

import asyncio
import contextlib
from dataclasses import replace
from typing import Annotated

from pydantic import BaseModel, Field

from casework.chores.rounds import PeriodicTask
from casework.governance.permissions import OWNER
from casework.ledger.changes import deleting
from casework.ledger.queries.jobs import ended_before
from casework.model import limits
from casework.model.clock import DAY
from casework.model.errors import Conflict, NotFound
from casework.operations import jobs
from casework.operations.actor import Actor
from casework.operations.workspace import Workspace
from casework.runtime.settings import workspace_form


class RetentionSettings(BaseModel):
    retention_days: Annotated[int, Field(ge=1, le=limits.WAIT_DAYS)] | None = Field(
        default=None,
        title="Days to keep jobs",
        description="After it ends, a job is deleted with all its data.",
    )


class DeleteOldData(PeriodicTask):
    """Deletes the jobs that ended too long ago, the rows that have expired, and unused content."""

    every_seconds = 3_600

    async def run(self, workspace: Workspace) -> None:
        ledger, now = workspace.ledger, workspace.ledger.clock.now()
        if days := (await workspace.settings(workspace_form(RetentionSettings))).values.get("retention_days"):
            actor = Actor(workspace, replace(OWNER, email="retention"))
            for place in await ledger.read(ended_before, now - int(days) * DAY):
                with contextlib.suppress(Conflict, NotFound):  # it has open work again, or is already gone
                    await jobs.delete(actor, place.job_id)
        await ledger.write(deleting.tidy)
        # Also content whose row never came, because of a crash.
        stored = set(await asyncio.to_thread(ledger.blobs.names))
        await jobs.discard_unused(ledger, deleting.Leavings(stored, now - DAY))
