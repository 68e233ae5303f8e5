"""Show an agent's previews, datasets and dashboards."""

import json
from collections.abc import Mapping
from typing import Any

from casework.core.model.blocks import Block, Metric, Surface, Table
from casework.core.model.errors import NotFound
from casework.core.model.text import clean_title, label
from casework.core.runtime.api.views import SurfaceContext
from casework.core.workspace import launch, missions
from casework.core.workspace.actor import Actor
from casework.core.workspace.launch import Plan

_PREVIEWED_ROWS = 20


async def preview(actor: Actor, plan: Plan) -> Surface:
    """Check a launch as a start would, and show what it holds. Nothing is started."""
    mission_id, agent = (
        await missions.to_work_in(actor, plan.mission_id),
        await missions.agent(actor, plan.agent),
    )
    stored = await launch.checked_input(
        surface_context := await actor.surface_context(agent, mission_id), plan.input
    )
    if agent.preview is None:
        return Surface(title="Preview", blocks=_as_blocks(json.loads(stored)))
    return await surface_context.surface(agent.preview, agent.job.form.load("The input", stored))


async def dashboard(
    actor: Actor,
    mission_id: str,
    slug: str,
    name: str,
    job_id: str | None,
    query: Mapping[str, str] | None = None,
) -> Surface:
    """Return a dashboard. The names in `query` that begin with `filter.` set its filters."""
    surface_context = await _surface_context_of(actor, mission_id, slug, job_id)
    filters = {
        key.removeprefix("filter."): clean_title(value)
        for key, value in (query or {}).items()
        if key.startswith("filter.")
    }
    return await surface_context.dashboard(
        surface_context.agent.find("dashboard", name, surface_context.agent.dashboards), filters
    )


async def dataset(
    actor: Actor, mission_id: str, slug: str, name: str, job_id: str | None
) -> list[dict[str, Any]]:
    surface_context = await _surface_context_of(actor, mission_id, slug, job_id)
    return await surface_context.dataset(
        surface_context.agent.find("dataset", name, surface_context.agent.datasets)
    )


async def _surface_context_of(actor: Actor, mission_id: str, slug: str, job_id: str | None) -> SurfaceContext:
    mission, agent = await actor.mission(mission_id), await missions.agent(actor, slug)
    if job_id is not None:
        if (await actor.find_job("job", job_id))[1:3] != (mission_id, slug):
            raise NotFound(f"Job {job_id} is not one of {slug!r} in this mission. Check the ids.")
    elif agent not in missions.agents_in(actor, mission):
        raise NotFound(f"The agent {slug!r} is not one of this mission's. Choose another.")
    return await actor.surface_context(agent, mission_id, job_id)


def _as_blocks(values: Any) -> list[Block]:
    fields = values if isinstance(values, dict) else {"input": values}
    lists = {label(name): value for name, value in fields.items() if isinstance(value, list)}
    rest = [
        {"field": label(name), "value": value} for name, value in fields.items() if label(name) not in lists
    ]
    blocks: list[Block] = [Metric(title, len(items)) for title, items in lists.items()]
    for title, items in lists.items():
        rows = [item if isinstance(item, dict) else {"item": item} for item in items[:_PREVIEWED_ROWS]]
        if rows:
            blocks.append(
                Table(title if len(items) == len(rows) else f"{title}: the first {len(rows)}", rows)
            )
    return [*blocks, Table("Values", rest)] if rest else blocks
