"""Let admins read the audit log."""

from casework.core.ledger.queries.common import PageRequest
from casework.core.model import ids, json_text, limits
from casework.core.model.records import Page
from casework.core.model.roles import Role
from casework.core.workspace.actor import Actor
from casework.features.audit import store
from casework.features.audit.models import AuditRecord
from casework.features.audit.store import AuditFilter


async def audit_log(
    actor: Actor, wanted: AuditFilter, paging: PageRequest, by_words: bool = False
) -> Page[AuditRecord]:
    actor.who.require(Role.ADMIN)
    return await actor.ledger.read(store.audit_log, wanted, paging, by_words)


async def names_in(actor: Actor, entries: list[AuditRecord]) -> dict[str, str]:
    """Return the names of the people, missions, jobs and schedules that these entries refer to by id."""
    actor.who.require(Role.ADMIN)
    texts = {text for it in entries for text in (ids.job_of(it.subject), *json_text.leaves(it.detail))}
    some_ids = [it for it in texts if len(it) == ids.JOB_ID_LENGTH]
    return await actor.ledger.read(store.names_of, some_ids[: limits.SELECTION])
