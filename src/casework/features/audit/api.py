"""The route that lists the audit log."""

from typing import Annotated

from fastapi import Depends

from casework.core.model.records import Page
from casework.features.audit import service
from casework.features.audit.models import AuditRecord
from casework.features.audit.store import AuditFilter
from casework.web.api_routing import Paging, api_router
from casework.web.dependencies import CurrentActor

router = api_router("people")


@router.get("/audit")
async def list_audit(
    me: CurrentActor, paging: Paging, wanted: Annotated[AuditFilter, Depends()]
) -> Page[AuditRecord]:
    """Newest first."""
    return await service.audit_log(me, wanted, paging)
