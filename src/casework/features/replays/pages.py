"""The form that starts a replay, and the page that compares its cases with their records."""

from typing import Any

from fastapi import Request, Response

from casework.core.ledger.queries.common import PageRequest
from casework.core.model.records import Line
from casework.core.model.roles import Role
from casework.core.runtime.values.digests import digest
from casework.core.runtime.values.forms import checked
from casework.core.workspace import missions
from casework.features.case_sets.pages import choice_fields
from casework.features.replays import service
from casework.features.replays.models import NewReplay, Outcome
from casework.web.dependencies import CurrentActor
from casework.web.dialogs import GET_AND_POST, dialog, schema_of
from casework.web.forms import BoundForm
from casework.web.frames import trail_to
from casework.web.page_routing import page_router
from casework.web.rendering import page, redirect_to

router = page_router()

_HOW: dict[str, Any] = {
    "model": {
        "type": "string",
        "title": "Another model",
        "description": "PROVIDER:MODEL. Every call then goes to this one.",
    },
    "rerun": {
        "type": "array",
        "items": {"type": "string"},
        "title": "Steps that run for real",
        "description": "The titles of those whose code you have changed. They must have no effect.",
    },
    "budget": {
        "type": "number",
        "title": "Budget, in dollars",
        "description": "By default it is twice the estimate, and at least $10.",
    },
}


@router.api_route("/replays/new", methods=GET_AND_POST)
async def new_replay_page(
    actor: CurrentActor,
    request: Request,
    mission_id: Line | None = None,
    job_id: Line | None = None,
    agent: Line | None = None,
    set: Line | None = None,
    draft: bool = False,
) -> Response:
    """Show the form. A replay starts only if it is sent with the values whose estimate it has shown."""
    fixed = {"mission_id": mission_id, "job_id": job_id, "set": set, "draft": draft}
    agents, trail, back = (
        list(actor.workspace.registry.agents.values()),
        {},
        f"/workflows/{agent}" if draft else "/",
    )
    if job_id is not None:
        job = await actor.job(job_id)
        mission_id, agent = job.mission_id, job.agent_slug
    if mission_id is not None:
        mission, back = await actor.mission(mission_id), f"/missions/{mission_id}/quality"
        agents, trail = missions.agents_in(actor, mission), trail_to(mission) | {back: "Quality"}
    actor.who.require(Role.OPERATOR)
    offered = {
        it.slug: it.title
        for it in agents
        if not (it.chats or it.surface_context) and (it.slug == agent or not (job_id or set or draft))
    }
    scope = [
        text
        for text, given in (
            ("your saved draft", draft),
            (f"the set {set}", set),
            ("the cases of one job", job_id),
        )
        if given
    ]
    about: dict[str, Any] = {
        "title": "Replay " + (" on ".join(scope) or "past cases"),
        "trail": trail,
        "back": back,
    }

    async def submit(values: Any, filled: BoundForm) -> Response:
        new = checked(NewReplay, values | fixed)
        if filled.text("previewed") != (described := digest(new.model_dump_json())):
            estimate = await service.estimate(actor, new)
            return await page(
                actor, "new_replay.html", filled=filled, estimate=estimate, previewed=described, **about
            )
        return redirect_to(f"/replays/{await service.start(actor, new)}")

    schema = schema_of(("agent",), **choice_fields(offered), **_HOW)
    shown = {"agent": agent or next(iter(offered), None)}
    return await dialog(actor, request, schema, submit, shown, "new_replay.html", **about)


@router.get("/replays/{replay_id}")
async def replay_page(
    actor: CurrentActor, replay_id: str, status: Outcome | None = None, after: str | None = None
) -> Response:
    replay = await service.get(actor, replay_id)
    mission = await actor.mission(replay.mission_ids[0])
    return await page(
        actor,
        "replay.html",
        replay=replay,
        chosen=status,
        cases=await service.cases(actor, replay_id, status, PageRequest(after, 50)),
        trail=trail_to(mission) | {f"/missions/{mission.id}/quality": "Quality"},
    )


@router.post("/replays/{replay_id}/stop")
async def stop(actor: CurrentActor, replay_id: str) -> Response:
    await service.stop(actor, replay_id)
    return redirect_to(f"/replays/{replay_id}")


@router.post("/replays/{replay_id}/delete")
async def delete(actor: CurrentActor, replay_id: str) -> Response:
    return redirect_to(f"/missions/{(await service.delete(actor, replay_id)).mission_ids[0]}/quality")
