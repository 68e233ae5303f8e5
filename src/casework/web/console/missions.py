"""The pages of all missions and of one."""

from typing import Any, Literal

from fastapi import Request, Response

from casework.ledger.queries.common import FULL_PAGE, Window
from casework.ledger.queries.jobs import JobFilter
from casework.model.people import Role
from casework.model.status import Status
from casework.model.text import clean_title
from casework.operations import budgets, jobs, missions, people, settings
from casework.runtime.forms import checked
from casework.web.console.dialogs import BOTH, any_of, dialog, schema_of
from casework.web.console.drawing import go_to, page
from casework.web.console.forms import Filled
from casework.web.console.frames import mission_frame, trail_to
from casework.web.console.repeats import page_router
from casework.web.given import TheActor

router = page_router()


@router.get("/")
async def missions_page(actor: TheActor, after: str | None = None) -> Response:
    listed = await missions.listing(actor, Window(after, 48))
    return await page(
        actor,
        "missions.html",
        missions=listed,
        counts=await jobs.counts_with_paused(actor, listed.items),
        jobs=await jobs.listing(actor, JobFilter(), Window(limit=8)),
        warnings=[it for it in (await budgets.listing(actor, FULL_PAGE)).items if it.warning or it.waiting],
    )


@router.post("/missions")
async def new_mission(actor: TheActor, request: Request) -> Response:
    new = checked(missions.NewMission, {"name": (await request.form(max_files=0)).get("name", "")})
    return go_to(f"/missions/{(await missions.create(actor, new)).id}")


@router.get("/missions/{mission_id}")
async def mission_page(
    actor: TheActor,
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
        jobs=await jobs.listing(actor, wanted, Window(after, 50)),
        status=status,
    )


@router.get("/missions/{mission_id}/about")
async def about_page(actor: TheActor, mission_id: str) -> Response:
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


@router.api_route("/missions/{mission_id}/edit", methods=BOTH)
async def edit_page(actor: TheActor, request: Request, mission_id: str) -> Response:
    mission, back = await actor.mission(mission_id, Role.ADMIN), f"/missions/{mission_id}/about"

    async def submit(values: Any, _: Filled) -> Response:
        await missions.edit(
            actor, mission_id, checked(missions.MissionEdit, {"agents": None, "metadata": {}} | values)
        )
        return go_to(back)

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
async def change_members(actor: TheActor, request: Request, mission_id: str) -> Response:
    sent = await request.form(max_files=0)
    await people.set_member(
        actor, mission_id, clean_title(sent.get("remove") or sent.get("add")), "remove" not in sent
    )
    return go_to(f"/missions/{mission_id}/about")
