"""The pages of all missions and of one."""

from typing import Any, Literal

from fastapi import Request, Response

from casework.core.ledger.queries.common import FULL_PAGE, PageRequest
from casework.core.ledger.queries.jobs import JobFilter
from casework.core.model.roles import Role
from casework.core.model.status import Status
from casework.core.model.text import clean_title
from casework.core.runtime.values.forms import checked
from casework.core.workspace import missions
from casework.features.budgets import service as budgets
from casework.features.jobs import service as jobs
from casework.features.missions import service
from casework.features.missions.service import MissionEdit, NewMission
from casework.features.people import service as people
from casework.features.settings import service as settings
from casework.web.dependencies import CurrentActor
from casework.web.dialogs import GET_AND_POST, any_of, dialog, schema_of
from casework.web.forms import BoundForm
from casework.web.frames import mission_frame, trail_to
from casework.web.page_routing import page_router
from casework.web.rendering import page, redirect_to

router = page_router()


@router.get("/")
async def missions_page(actor: CurrentActor, after: str | None = None) -> Response:
    listed = await missions.listing(actor, PageRequest(after, 48))
    return await page(
        actor,
        "missions.html",
        missions=listed,
        counts=await jobs.counts_with_paused(actor, listed.items),
        jobs=await jobs.listing(actor, JobFilter(), PageRequest(limit=8)),
        warnings=[it for it in (await budgets.listing(actor, FULL_PAGE)).items if it.warning or it.waiting],
    )


@router.post("/missions")
async def new_mission(actor: CurrentActor, request: Request) -> Response:
    new = checked(NewMission, {"name": (await request.form(max_files=0)).get("name", "")})
    return redirect_to(f"/missions/{(await service.create(actor, new)).id}")


@router.get("/missions/{mission_id}")
async def mission_page(
    actor: CurrentActor,
    mission_id: str,
    status: Status | Literal["paused"] | None = None,
    after: str | None = None,
) -> Response:
    mission = await actor.mission(mission_id)
    if status == "paused":
        wanted = JobFilter(mission_id, paused=True)
    else:
        wanted = JobFilter(mission_id, status=status, paused=None if status is None else False)
    return await page(
        actor,
        "mission.html",
        counts=(await jobs.counts_with_paused(actor, [mission]))[mission_id],
        **mission_frame(actor, mission),
        agents=[agent.record() for agent in missions.agents_in(actor, mission)],
        jobs=await jobs.listing(actor, wanted, PageRequest(after, 50)),
        status=status,
    )


@router.get("/missions/{mission_id}/about")
async def about_page(actor: CurrentActor, mission_id: str) -> Response:
    mission, is_admin = await actor.mission(mission_id), actor.can(Role.ADMIN)
    members = (await people.of_mission(actor, mission_id, FULL_PAGE)).items
    others = (await people.listing(actor, FULL_PAGE)).items if is_admin else []
    agents = [
        (agent, await settings.get(actor, agent.slug, mission_id) if agent.settings and is_admin else None)
        for agent in missions.agents_in(actor, mission)
    ]
    return await page(
        actor,
        "about.html",
        **mission_frame(actor, mission, "/about"),
        members=members,
        others=[person for person in others if person not in members and person.status != "disabled"],
        agents=agents,
    )


@router.api_route("/missions/{mission_id}/edit", methods=GET_AND_POST)
async def edit_page(actor: CurrentActor, request: Request, mission_id: str) -> Response:
    mission, back = await actor.mission(mission_id, Role.ADMIN), f"/missions/{mission_id}/about"

    async def submit(values: Any, _: BoundForm) -> Response:
        await service.edit(actor, mission_id, checked(MissionEdit, {"agents": None, "metadata": {}} | values))
        return redirect_to(back)

    titles = {agent.slug: agent.title for agent in await missions.agents(actor)}
    schema = schema_of(
        ("name",),
        name={"type": "string"},
        agents=any_of(titles, description="With none chosen, every agent may work on it."),
        metadata={"type": "object", "description": 'Labels that agents can read, such as {"region": "EU"}.'},
    )
    values = mission.model_dump(include={"name", "agents", "metadata"})
    return await dialog(
        actor,
        request,
        schema,
        submit,
        values,
        title="Edit mission",
        button="Save",
        back=back,
        trail=trail_to(mission),
    )


@router.post("/missions/{mission_id}/people")
async def change_members(actor: CurrentActor, request: Request, mission_id: str) -> Response:
    sent = await request.form(max_files=0)
    await people.set_member(
        actor, mission_id, clean_title(sent.get("remove") or sent.get("add")), "remove" not in sent
    )
    return redirect_to(f"/missions/{mission_id}/about")
