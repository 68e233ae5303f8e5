"""Delete what is older than the workspace keeps."""

import asyncio
import contextlib
from dataclasses import replace
from typing import Annotated

from pydantic import BaseModel, Field

from casework.core.ledger.changes import deleting
from casework.core.ledger.queries.jobs import ended_before
from casework.core.model import limits
from casework.core.model.clock import DAY
from casework.core.model.errors import Conflict, NotFound
from casework.core.runtime.values.settings import workspace_form
from casework.core.workspace.actor import Actor
from casework.core.workspace.periodic import PeriodicTask
from casework.core.workspace.principal import OWNER
from casework.core.workspace.workspace import Workspace
from casework.features.jobs import service as jobs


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
                with contextlib.suppress(Conflict, NotFound):  # It has open work again, or is already gone.
                    await jobs.delete(actor, place.job_id)
        await ledger.write(deleting.delete_expired)
        # Also content whose row never came, because of a crash.
        stored = set(await asyncio.to_thread(ledger.blobs.names))
        await jobs.discard_unused(ledger, deleting.OrphanedBlobs(stored, now - DAY))
