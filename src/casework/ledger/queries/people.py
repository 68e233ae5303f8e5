"""Reading people, their credentials and the audit log."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from sqlalchemy import ColumnElement, Connection, bindparam, select

from casework.ledger.queries.common import AnyRow, Window, as_record, found, matching, page, value
from casework.ledger.rows import Credential
from casework.ledger.tables import audit, credentials, members, people
from casework.model.people import AuditRecord, PersonRecord, Role, TokenRecord
from casework.model.records import Page

_BY_DIGEST = select(*(credentials.c[name] for name in Credential._fields)).where(
    credentials.c.digest == bindparam("digest")
)
_ONE = select(people).where(people.c.id == bindparam("id"))
_MEMBERSHIPS = select(members).where(members.c.person_id.in_(bindparam("ids", expanding=True)))


class Account(NamedTuple):
    person: PersonRecord
    password_hash: str | None
    identity: str | None


class AuditFilter(NamedTuple):
    actor: str | None = None
    action: str | None = None
    subject: str | None = None
    """An id. A job's takes in its cases and steps."""
    mission_id: str | None = None


def one(db: Connection, person_id: str) -> PersonRecord:
    return _records(db, [found(db.execute(_ONE, {"id": person_id}).first(), "person", person_id)])[0]


def many(db: Connection, mission_id: str | None, window: Window) -> Page[PersonRecord]:
    """Everybody, or those who can see a mission."""
    query = select(people) if mission_id is None else select(people).where(_sees(mission_id))
    rows = page(db, query, people.c.id, window, lambda row: row, by=people.c.email)
    return Page(items=_records(db, rows.items), next=rows.next)


def account(db: Connection, email: str, identity: str | None = None) -> Account | None:
    """The one that is linked to `identity`, or else the one with `email`."""
    linked = identity and db.execute(select(people).where(people.c.identity == identity)).first()
    row = linked or db.execute(select(people).where(people.c.email == email)).first()
    return Account(_records(db, [row])[0], row.password_hash, row.identity) if row else None


def holder(db: Connection, digest: str) -> tuple[Credential, PersonRecord | None] | None:
    """A credential, and its person unless that is the owner."""
    if (row := db.execute(_BY_DIGEST, {"digest": digest}).first()) is None:
        return None
    return Credential(*row), next(iter(_records(db, db.execute(_ONE, {"id": row.person_id}).all())), None)


def to_notify(db: Connection, mission_id: str, assignee: str | None) -> list[str]:
    """The assignee if they can answer, or else the mission's people who can, or else the admins."""
    able = select(people).where(_sees(mission_id), people.c.role != Role.VIEWER)
    for narrower in (people.c.email == assignee, _is_member(mission_id), people.c.role == Role.ADMIN):
        if rows := db.execute(able.where(narrower)).all():
            return [row.email for row in rows if row.notify]
    return []


def tokens(db: Connection, person_id: str | None, window: Window) -> Page[TokenRecord]:
    query = matching(select(credentials), {credentials.c.kind: "token", credentials.c.person_id: person_id})
    return page(db, query, credentials.c.id, window, _token, descending=True)


def token(db: Connection, token_id: str) -> TokenRecord | None:
    row = db.execute(select(credentials).filter_by(id=token_id, kind="token")).first()
    return _token(row) if row else None


def audit_log(db: Connection, wanted: AuditFilter, window: Window) -> Page[AuditRecord]:
    exact = {
        audit.c.actor: wanted.actor,
        audit.c.action: wanted.action,
        audit.c.mission_id: wanted.mission_id,
    }
    query = matching(select(audit), exact)
    if wanted.subject is not None:
        query = query.where(audit.c.subject.startswith(wanted.subject, autoescape=True))

    def entry(row: AnyRow) -> AuditRecord:
        return as_record(AuditRecord, row, detail=value(row.detail))

    return page(db, query, audit.c.id, window, entry, descending=True)


def _is_member(mission_id: str) -> ColumnElement[bool]:
    return people.c.id.in_(select(members.c.person_id).where(members.c.mission_id == mission_id))


def _sees(mission_id: str) -> ColumnElement[bool]:
    return ~people.c.disabled & ((people.c.role == Role.ADMIN) | _is_member(mission_id))


def _records(db: Connection, rows: Sequence[AnyRow]) -> list[PersonRecord]:
    missions = defaultdict(list)
    for person_id, mission_id in db.execute(_MEMBERSHIPS, {"ids": [row.id for row in rows]}):
        missions[person_id].append(mission_id)
    return [
        PersonRecord(
            **row._asdict(),
            status="disabled"
            if row.disabled
            else "active"
            if row.password_hash or row.identity
            else "invited",
            mission_ids=sorted(missions[row.id]),
        )
        for row in rows
    ]


def _token(row: AnyRow) -> TokenRecord:
    return as_record(TokenRecord, row)
