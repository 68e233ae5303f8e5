"""Routes for erasing a person's data, or that of one case."""

from fastapi import Response

from casework.features.privacy import service
from casework.features.privacy.models import Erasure, ErasureRequest, Subject
from casework.web.api_routing import api_router
from casework.web.dependencies import CurrentActor
from casework.web.downloads import ANY_CONTENT, serve_export

router = api_router("privacy")


@router.post("/erasures")
async def erase(actor: CurrentActor, request: ErasureRequest) -> Erasure:
    """It answers once all is erased, which takes longer the more the ledger holds. It cannot be
    taken back.
    """
    return await service.erase(actor, request)


@router.post("/erasures/export", **ANY_CONTENT)
async def export_personal_data(actor: CurrentActor, subject: Subject) -> Response:
    """A ZIP file. The text is in the body, so that no proxy logs it."""
    return serve_export(await service.export_of(actor, subject))


@router.delete("/cases/{case_id}", status_code=204)
async def delete_case(actor: CurrentActor, case_id: str) -> None:
    """Its status, times and costs stay, so that the totals still add up."""
    await service.erase_case(actor, case_id)
