"""A person in a workspace. Every operation takes one, and checks through it what they may do."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeVar, TypeVarTuple

from casework.core.ledger.changes.audit import AuditEntry, audited
from casework.core.ledger.ledger import Ledger
from casework.core.ledger.queries import jobs, missions
from casework.core.ledger.queries.common import Missions, found
from casework.core.ledger.queries.jobs import JobOwnership
from casework.core.ledger.unit_of_work import UnitOfWork
from casework.core.model import ids
from casework.core.model.records import JobRecord, MissionRecord
from casework.core.model.roles import Role
from casework.core.runtime.api.views import SurfaceContext
from casework.core.runtime.project.definition import AgentDefinition
from casework.core.workspace.principal import Principal
from casework.core.workspace.workspace import Workspace

T = TypeVar("T")
Args = TypeVarTuple("Args")


@dataclass(frozen=True)
class Actor:
    """A person who acts in a workspace.

    Whatever is in a mission that they do not see is "not found", so that its existence does not show.
    """

    workspace: Workspace
    who: Principal
    session_id: str | None = None

    @property
    def ledger(self) -> Ledger:
        return self.workspace.ledger

    @property
    def missions(self) -> Missions:
        return self.who.missions

    def can(self, role: str) -> bool:
        return self.who.role.covers(role)

    async def mission(self, mission_id: str, role: Role = Role.VIEWER) -> MissionRecord:
        found(mission_id if self.who.sees(mission_id) else None, "mission", mission_id)
        mission = await self.ledger.read(missions.one, mission_id)
        self.who.require(role)
        return mission

    async def job(self, job_id: str) -> JobRecord:
        ownership, job = await self.ledger.read(jobs.with_ownership, job_id)
        self.admit("job", job_id, ownership)
        return job

    async def find_job(
        self, noun: str, inner_id: str, role: Role = Role.VIEWER, *, unread: bool = False
    ) -> JobOwnership:
        """Check the person's access to the job that is or holds `inner_id`, and return whose job it is.

        Another person's private job is found only with `unread`, for an operation that shows nothing of it.
        """
        ownership = await self.ledger.read(
            jobs.ownership_of, inner_id if noun == "job" else ids.job_of(inner_id)
        )
        return self.admit(noun, inner_id, ownership, role, unread=unread)

    def admit(
        self,
        noun: str,
        inner_id: str,
        ownership: JobOwnership | None,
        role: Role = Role.VIEWER,
        *,
        unread: bool = False,
    ) -> JobOwnership:
        """Check the person's access as `find_job` does, for a job that has already been read."""
        is_open = (
            ownership
            and self.who.sees(ownership.mission_id)
            and (unread or ownership.owner in (None, self.who.id))
        )
        ownership = found(ownership if is_open else None, noun, inner_id)
        self.who.require(role)
        return ownership

    async def check_can_see(self, noun: str, inner_id: str) -> None:
        """Check that they may read something in a job."""
        await self.find_job(noun, inner_id)

    async def surface_context(
        self, agent: AgentDefinition, mission_id: str, inner_id: str | None = None
    ) -> SurfaceContext:
        """Return the context of an agent's screens in a mission, or in one of its jobs or cases."""
        return await self.workspace.surface_context(agent, self.who.email, mission_id, inner_id)

    def audit_entry(
        self, action: str, subject: str, mission_id: str | None = None, /, **detail: Any
    ) -> AuditEntry:
        return AuditEntry(self.who.email, action, subject, mission_id, detail)

    def write(
        self, audit_entry: AuditEntry, change: Callable[[UnitOfWork, *Args], T], *args: *Args
    ) -> asyncio.Future[T]:
        """Make a change, with its entry in the audit log."""
        return self.ledger.write(audited, audit_entry, change, args)
