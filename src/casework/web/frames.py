"""Build the heading and the tabs that the pages of one mission or one job share."""

from typing import Any

from casework.core.model.records import JobRecord, MissionRecord
from casework.core.runtime.project.triggers import UNREADABLE_MAIL
from casework.core.workspace import missions
from casework.core.workspace.actor import Actor

Frame = dict[str, Any]


def trail_to(mission: MissionRecord, job: JobRecord | None = None) -> dict[str, str]:
    """Return the links above a heading."""
    trail = {"/": "Missions", f"/missions/{mission.id}": mission.name}
    return trail | {f"/jobs/{job.id}": job.title} if job else trail


def mission_frame(actor: Actor, mission: MissionRecord, tab: str = "") -> Frame:
    here = f"/missions/{mission.id}"
    tabs = {"": "Jobs", "/analytics": "Analytics"}
    for agent in missions.agents_in(actor, mission):
        tabs |= {
            f"/agents/{agent.slug}/dashboards/{name}": it.title
            for name, it in agent.dashboards.items()
            if not it.needs_job
        }
    tabs |= {
        f"/resources/{name}": shape.title for name, shape in missions.resources_in(actor, mission).items()
    }
    tabs |= {
        "/knowledge": "Knowledge",
        "/quality": "Quality",
        "/claims": "Claims",
        "/rules": "Rules",
        "/schedules": "Schedules",
        "/about": "About",
    }
    return {
        "frame": "in_mission.html",
        "mission": mission,
        "base": here,
        "tabs": tabs,
        "tab": tab,
        "here": here + tab,
    }


async def job_frame(actor: Actor, job: JobRecord, tab: str = "") -> Frame:
    mission, here = await actor.mission(job.mission_id), f"/jobs/{job.id}"
    agent = actor.workspace.registry.agents.get(job.agent_slug)
    tabs = {"": "Cases", "/analytics": "Analytics"}
    tabs |= {f"/dashboards/{name}": it.title for name, it in (agent.dashboards if agent else {}).items()}
    tabs |= {"/configure": "Configure"} if is_editable(actor, job) else {"/input": "Input"}
    return {
        "frame": "in_job.html",
        "job": job,
        "trail": trail_to(mission),
        "buttons": buttons(actor, job, None),
        "agent": agent,
        "base": here,
        "tabs": tabs,
        "tab": tab,
        "here": here + tab,
    }


def is_editable(actor: Actor, job: JobRecord) -> bool:
    return job.draft and job.status == "pending" and actor.can("operator")


def buttons(actor: Actor, job: JobRecord, function: str | None) -> dict[str, str]:
    """Return the titles of the actions that they may use on the job, or on a case of `function`."""
    agent = actor.workspace.registry.agents.get(job.agent_slug)
    return {
        name: action.title
        for name, action in (agent.actions if agent else {}).items()
        if action.is_listed
        and action.fits(function, job.draft)
        and not (function == UNREADABLE_MAIL or (function is None and job.holds_arrivals))
        and (actor.can("operator") or not action.mutating)
    }
