"""Routes for the link of a question to somebody outside."""

from casework.core.model.records import QuestionRecord
from casework.features.outside import service
from casework.web.api_routing import api_router
from casework.web.dependencies import CurrentActor

router = api_router("inbox")


@router.post("/steps/{step_id}/link")
async def resend_link(actor: CurrentActor, step_id: str) -> QuestionRecord:
    """Mails it again and gives it more time. One that was revoked or has run out is replaced."""
    return await service.resend(actor, step_id)


@router.delete("/steps/{step_id}/link")
async def revoke_link(actor: CurrentActor, step_id: str) -> QuestionRecord:
    """The question stays open in the inbox."""
    return await service.revoke(actor, step_id)
