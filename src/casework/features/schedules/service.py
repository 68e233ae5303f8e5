"""Make, edit and delete schedules. A schedule starts a job of one agent with one input, again and again."""

from typing import Any

from pydantic import BaseModel, ConfigDict, Field

from casework.core.ledger.changes.audit import with_old_values
from casework.core.ledger.queries.common import PageRequest
from casework.core.model import ids
from casework.core.model.errors import Conflict
from casework.core.model.records import Line, Page
from casework.core.model.roles import Role
from casework.core.workspace import launch, missions, uploads
from casework.core.workspace.actor import Actor
from casework.core.workspace.launch import Plan
from casework.features.schedules import store
from casework.features.schedules.models import ScheduleRecord
from casework.features.schedules.tables import ScheduleRow


class NewSchedule(Plan):
    cron: Line = Field(examples=["0 7 * * 1-5"])
    timezone: Line = Field(default="UTC", examples=["Europe/Paris"])


class ScheduleEdit(BaseModel):
    """What is left out stays as it is."""

    model_config = ConfigDict(extra="forbid")

    cron: Line | None = None
    timezone: Line | None = None
    enabled: bool | None = None


async def create(actor: Actor, new: NewSchedule, draft: tuple[str, int] | None = None) -> ScheduleRecord:
    """Make a schedule. `draft` is the id and the revision of a draft that it takes the place of."""
    mission_id, agent = (
        await missions.to_work_in(actor, new.mission_id),
        await missions.agent(actor, new.agent),
    )
    stored, title = (
        await launch.checked_input(await actor.surface_context(agent, mission_id), new.input),
        new.title or agent.title,
    )
    row = ScheduleRow(
        ids.new_id(), mission_id, agent.slug, title, new.cron, new.timezone, actor.who.email, stored
    )
    audit_entry = actor.audit_entry(
        "schedule.create", row.id, mission_id, agent=agent.slug, cron=new.cron, timezone=new.timezone
    )
    file_ids = await uploads.named_in(actor, agent.job.form.schema, stored)
    if draft is None:
        await actor.write(audit_entry, store.create, row, file_ids)
    else:
        await actor.find_job("job", draft[0], Role.OPERATOR)
        await actor.write(audit_entry, store.create_from_draft, row, file_ids, *draft)
    return await get(actor, row.id)


async def edit(actor: Actor, schedule_id: str, change: ScheduleEdit) -> ScheduleRecord:
    old = await get(actor, schedule_id)
    actor.who.require(Role.OPERATOR)
    if (change.cron or old.cron, change.timezone or old.timezone) != (old.cron, old.timezone):
        _check_own(old)
    enabled = old.next_at is not None if change.enabled is None else change.enabled
    before = {"cron": old.cron, "timezone": old.timezone, "enabled": old.next_at is not None}
    detail = with_old_values(change.model_dump(exclude_none=True), before)
    audit_entry = actor.audit_entry("schedule.edit", old.id, old.mission_id, **detail)
    await actor.write(
        audit_entry, store.retime, old.id, change.cron or old.cron, change.timezone or old.timezone, enabled
    )
    return await get(actor, schedule_id)


async def delete(actor: Actor, schedule_id: str) -> ScheduleRecord:
    old = await get(actor, schedule_id)
    actor.who.require(Role.OPERATOR)
    _check_own(old)
    await actor.write(actor.audit_entry("schedule.delete", old.id, old.mission_id), store.remove, old.id)
    return old


async def get(actor: Actor, schedule_id: str) -> ScheduleRecord:
    return await actor.ledger.read(store.one, schedule_id, actor.missions)


async def input_of(actor: Actor, schedule_id: str) -> Any:
    return await actor.ledger.read(store.input_of, (await get(actor, schedule_id)).id)


async def listing(actor: Actor, mission_id: str | None, paging: PageRequest) -> Page[ScheduleRecord]:
    among = actor.missions if mission_id is None else frozenset(filter(actor.who.sees, [mission_id]))
    return await actor.ledger.read(store.many, among, paging)


def _check_own(schedule: ScheduleRecord) -> None:
    if schedule.is_trigger:
        raise Conflict(
            f"This schedule is a trigger of the workflow {schedule.agent_slug!r}. "
            "Turn it off here, or change it in the workflow."
        )
