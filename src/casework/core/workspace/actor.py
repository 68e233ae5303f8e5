"""A person in a workspace. Every operation takes one, and checks through it what they may do."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeVar, TypeVarTuple

from casework.core.ledger.changes.audit import Deed, audited
from casework.core.ledger.ledger import Ledger
from casework.core.ledger.queries import jobs, missions
from casework.core.ledger.queries.common import Missions, found
from casework.core.ledger.queries.jobs import Place
from casework.core.ledger.unit_of_work import Books
from casework.core.model import ids
from casework.core.model.records import JobRecord, MissionRecord
from casework.core.model.roles import Role
from casework.core.runtime.api.views import Stage
from casework.core.runtime.project.definition import Definition
from casework.core.workspace.principal import Principal
from casework.core.workspace.workspace import Workspace

T = TypeVar("T")
Args = TypeVarTuple("Args")


@dataclass(frozen=True)
class Actor:
    """What is in a mission that they do not see is not found, so its existence does not show either."""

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
        place, job = await self.ledger.read(jobs.with_place, job_id)
        self.admit("job", job_id, place)
        return job

    async def place(
        self, noun: str, inner_id: str, role: Role = Role.VIEWER, *, unread: bool = False
    ) -> Place:
        """The job that is or holds `inner_id`. Another's thread is found only for what leaves it `unread`."""
        place = await self.ledger.read(jobs.place_of, inner_id if noun == "job" else ids.job_of(inner_id))
        return self.admit(noun, inner_id, place, role, unread=unread)

    def admit(
        self, noun: str, inner_id: str, place: Place | None, role: Role = Role.VIEWER, *, unread: bool = False
    ) -> Place:
        """The same, for a place that has been read."""
        is_open = place and self.who.sees(place.mission_id) and (unread or place.owner in (None, self.who.id))
        place = found(place if is_open else None, noun, inner_id)
        self.who.require(role)
        return place

    async def look(self, noun: str, inner_id: str) -> None:
        """Check that they may read something in a job."""
        await self.place(noun, inner_id)

    async def stage(self, agent: Definition, mission_id: str, inner_id: str | None = None) -> Stage:
        """For the mission, or for one of its jobs or cases."""
        return await self.workspace.stage(agent, self.who.email, mission_id, inner_id)

    def deed(self, action: str, subject: str, mission_id: str | None = None, /, **detail: Any) -> Deed:
        return Deed(self.who.email, action, subject, mission_id, detail)

    def do(self, deed: Deed, change: Callable[[Books, *Args], T], *args: *Args) -> asyncio.Future[T]:
        """Make a change, with its entry in the audit log."""
        return self.ledger.write(audited, deed, change, args)
