"""Routes for schedules."""

from casework.core.model.records import Page
from casework.features.schedules import service
from casework.features.schedules.models import ScheduleRecord
from casework.web.api_routing import Paging, api_router
from casework.web.dependencies import CurrentActor

router = api_router("launching")


@router.post("/schedules", status_code=201)
async def create_schedule(actor: CurrentActor, new: service.NewSchedule) -> ScheduleRecord:
    return await service.create(actor, new)


@router.get("/schedules")
async def list_schedules(
    actor: CurrentActor, paging: Paging, mission_id: str | None = None
) -> Page[ScheduleRecord]:
    return await service.listing(actor, mission_id, paging)


@router.patch("/schedules/{schedule_id}")
async def edit_schedule(
    actor: CurrentActor, schedule_id: str, change: service.ScheduleEdit
) -> ScheduleRecord:
    return await service.edit(actor, schedule_id, change)


@router.delete("/schedules/{schedule_id}", status_code=204)
async def delete_schedule(actor: CurrentActor, schedule_id: str) -> None:
    await service.delete(actor, schedule_id)
