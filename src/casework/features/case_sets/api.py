"""Routes for pinned sets of cases."""

from typing import Annotated

from fastapi import Path, Response

from casework.core.model import json_text
from casework.core.model.records import Page
from casework.features.case_sets import service
from casework.features.case_sets.models import CaseChoice, CaseSetRecord, SetName
from casework.web.api_routing import api_router
from casework.web.dependencies import CurrentActor
from casework.web.downloads import ANY_CONTENT, serve

router = api_router("quality")


@router.get("/missions/{mission_id}/case-sets")
async def list_case_sets(actor: CurrentActor, mission_id: str) -> Page[CaseSetRecord]:
    return Page(items=await service.listing(actor, mission_id), next=None)


@router.put("/missions/{mission_id}/case-sets/{name}")
async def pin_case_set(
    actor: CurrentActor, mission_id: str, name: Annotated[SetName, Path()], choice: CaseChoice
) -> CaseSetRecord:
    """Pins the cases that meet the choice now. Their jobs are kept until the set is removed."""
    return await service.pin(actor, mission_id, name, choice)


@router.delete("/missions/{mission_id}/case-sets/{name}", status_code=204)
async def unpin_case_set(actor: CurrentActor, mission_id: str, name: str) -> None:
    await service.unpin(actor, mission_id, name)


@router.get("/missions/{mission_id}/case-sets/{name}/export", **ANY_CONTENT)
async def export_case_set(
    actor: CurrentActor, mission_id: str, name: str, question: str | None = None
) -> Response:
    """A JSON file for `Dataset.from_file` of pydantic-evals."""
    dataset = await service.export(actor, mission_id, name, question)
    return serve(json_text.dump(dataset).encode(), f"{name}.json", "application/json", download=True)
