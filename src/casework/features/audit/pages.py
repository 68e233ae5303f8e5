"""The page of the audit log."""

from typing import Annotated

from fastapi import Depends, Response

from casework.core.ledger.queries.common import PageRequest
from casework.core.workspace.missions import names_by_id
from casework.features.audit import service
from casework.features.audit.store import AuditFilter
from casework.web.dependencies import CurrentActor
from casework.web.page_routing import page_router
from casework.web.rendering import page

router = page_router()


@router.get("/audit")
async def audit_page(
    me: CurrentActor, wanted: Annotated[AuditFilter, Depends()], after: str | None = None
) -> Response:
    wanted = AuditFilter(*(text.strip() if text else None for text in wanted))
    entries = await service.audit_log(me, wanted, PageRequest(after), by_words=True)
    about = {"missions": await names_by_id(me), "names": await service.names_in(me, entries.items)}
    return await page(me, "audit.html", entries=entries, wanted=wanted, section="audit", **about)
