"""Search the audit log, and find the names behind the ids in it."""

from collections.abc import Sequence
from typing import NamedTuple

from sqlalchemy import Connection, select

from casework.core.ledger.queries.common import (
    AnyRow,
    PageRequest,
    as_record,
    matching,
    mentions,
    page,
    value,
)
from casework.core.ledger.tables import audit, jobs, missions
from casework.core.model.records import Page
from casework.features.audit.models import AuditRecord
from casework.features.people.tables import people
from casework.features.schedules.tables import schedules


class AuditFilter(NamedTuple):
    actor: str | None = None
    action: str | None = None
    subject: str | None = None
    """This is an id. The id of a job also finds the entries about its cases and steps."""
    mission_id: str | None = None


def audit_log(
    db: Connection, wanted: AuditFilter, paging: PageRequest, by_words: bool = False
) -> Page[AuditRecord]:
    """Return the entries that match, newest first.

    With `by_words`, the filter's texts need only occur, and they also find people by their names.
    """
    query = matching(select(audit), {audit.c.mission_id: wanted.mission_id})
    if by_words:
        query = query.where(mentions([audit.c.action], wanted.action or ""))
        for text, columns, theirs in (
            (wanted.actor, [audit.c.actor], people.c.email),
            (wanted.subject, [audit.c.subject, audit.c.detail], people.c.id),
        ):
            if text:
                named = select(theirs).where(mentions([people.c.name, people.c.email], text))
                query = query.where(mentions(columns, text) | columns[0].in_(named))
    else:
        query = matching(query, {audit.c.actor: wanted.actor, audit.c.action: wanted.action})
        if wanted.subject is not None:
            query = query.where(audit.c.subject.startswith(wanted.subject, autoescape=True))

    def entry(row: AnyRow) -> AuditRecord:
        return as_record(AuditRecord, row, detail=value(row.detail))

    return page(db, query, audit.c.id, paging, entry, descending=True)


def names_of(db: Connection, some_ids: Sequence[str]) -> dict[str, str]:
    """Return a name for each id that is of a person, a mission, a job or a schedule."""
    names: dict[str, str] = {}
    for column in (people.c.email, missions.c.name, jobs.c.title, schedules.c.title):
        names.update(
            db.execute(select(column.table.c.id, column).where(column.table.c.id.in_(some_ids))).all()
        )
    return names
