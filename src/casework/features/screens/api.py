"""Routes for an agent's dashboards, datasets and actions."""

from typing import Annotated, Any

from fastapi import Body, Request

from casework.core.model.blocks import Surface
from casework.core.model.records import Page
from casework.features.screens import actions, service
from casework.web.api_routing import IdempotencyKey, Paging, api_router, page_of
from casework.web.dependencies import CurrentActor

router = api_router("surfaces")
Values = Annotated[Any, Body(description="The values of the action's form, if it has one.")]


@router.get("/missions/{mission_id}/agents/{slug}/dashboards/{dashboard}")
async def get_dashboard(
    actor: CurrentActor,
    request: Request,
    mission_id: str,
    slug: str,
    dashboard: str,
    job_id: str | None = None,
) -> Surface:
    return await service.dashboard(actor, mission_id, slug, dashboard, job_id, request.query_params)


@router.get("/missions/{mission_id}/agents/{slug}/datasets/{dataset}")
async def get_dataset(
    actor: CurrentActor, mission_id: str, slug: str, dataset: str, paging: Paging, job_id: str | None = None
) -> Page[dict[str, Any]]:
    rows = await service.dataset(actor, mission_id, slug, dataset, job_id)
    return page_of({f"{number:06}": row for number, row in enumerate(rows)}, paging)


@router.post("/jobs/{job_id}/actions/{action}")
async def run_job_action(
    actor: CurrentActor,
    job_id: str,
    action: str,
    values: Values = None,
    idempotency_key: IdempotencyKey = None,
) -> actions.Acted:
    return await actions.act(actor, "job", job_id, action, values or {}, idempotency_key)


@router.post("/cases/{case_id}/actions/{action}")
async def run_case_action(
    actor: CurrentActor,
    case_id: str,
    action: str,
    values: Values = None,
    idempotency_key: IdempotencyKey = None,
) -> actions.Acted:
    return await actions.act(actor, "case", case_id, action, values or {}, idempotency_key)
