"""The pages of a mission's schedules."""

from typing import Any

from fastapi import Request, Response

from casework.core.ledger.queries.common import PageRequest
from casework.core.model.roles import Role
from casework.core.runtime.values.forms import checked
from casework.features.schedules import service
from casework.web.dependencies import CurrentActor
from casework.web.dialogs import GET_AND_POST, dialog, schema_of
from casework.web.forms import BoundForm
from casework.web.frames import mission_frame, trail_to
from casework.web.page_routing import page_router
from casework.web.rendering import page, redirect_to

router = page_router()


@router.get("/missions/{mission_id}/schedules")
async def schedules_page(actor: CurrentActor, mission_id: str, after: str | None = None) -> Response:
    frame = mission_frame(actor, await actor.mission(mission_id), "/schedules")
    return await page(
        actor,
        "schedules.html",
        **frame,
        schedules=await service.listing(actor, mission_id, PageRequest(after)),
    )


@router.api_route("/schedules/{schedule_id}", methods=GET_AND_POST)
async def schedule_page(actor: CurrentActor, request: Request, schedule_id: str) -> Response:
    schedule = await service.get(actor, schedule_id)
    mission = await actor.mission(schedule.mission_id, Role.OPERATOR)
    back = f"/missions/{mission.id}/schedules"

    async def submit(values: Any, _: BoundForm) -> Response:
        await service.edit(actor, schedule_id, checked(service.ScheduleEdit, values))
        return redirect_to(back)

    schema = schema_of(
        ("cron", "timezone", "enabled"),
        cron={
            "type": "string",
            "description": "Minute, hour, day, month and weekday: 0 7 * * 1-5 is 07:00 on weekdays.",
        },
        timezone={"type": "string", "title": "Time zone"},
        enabled={"type": "boolean"},
    )
    values = schedule.model_dump(include={"cron", "timezone"}) | {"enabled": schedule.next_at is not None}
    removal = {"action": f"/schedules/{schedule_id}/delete", "label": "Delete schedule"}
    about: dict[str, Any] = {
        "title": schedule.title,
        "back": back,
        "trail": trail_to(mission),
        "removal": removal,
        "schedule": schedule,
        "launch_input": await service.input_of(actor, schedule_id),
    }
    if schedule.is_trigger:
        schema, values = schema_of(("enabled",), enabled={"type": "boolean"}), {"enabled": values["enabled"]}
        about |= {
            "removal": None,
            "intro": f"It runs at {schedule.cron} ({schedule.timezone}). "
            f"It is a trigger of the workflow {schedule.agent_slug}, and its times are changed there.",
        }
    return await dialog(actor, request, schema, submit, values, "schedule.html", button="Save", **about)


@router.post("/schedules/{schedule_id}/delete")
async def remove_schedule(actor: CurrentActor, schedule_id: str) -> Response:
    return redirect_to(f"/missions/{(await service.delete(actor, schedule_id)).mission_id}/schedules")
