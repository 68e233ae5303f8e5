"""Reading people, their credentials and the audit log."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from sqlalchemy import ColumnElement, Connection, bindparam, select

from casework.ledger.queries.common import AnyRow, Window, as_record, found, matching, mentions, page, value
from casework.ledger.rows import Credential
from casework.ledger.tables import audit, credentials, jobs, members, missions, people, schedules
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


def can_answer(db: Connection, mission_id: str, email: str, role: Role = Role.REVIEWER) -> bool:
    return (
        db.scalar(select(people.c.id).where(_has_role(mission_id, role), people.c.email == email)) is not None
    )


def to_notify(db: Connection, mission_id: str, assignee: str | None, role: Role = Role.REVIEWER) -> list[str]:
    """Return the addresses of those who are to hear of something that takes `role` to deal with.

    That is the assignee, or else the mission's members, or else the admins. The next of these groups is added
    as long as nobody so far has both joined and left mail turned on.
    """
    able = select(people).where(_has_role(mission_id, role), people.c.notify).order_by(people.c.email)
    addresses: dict[str, None] = {}
    for group in (people.c.email == assignee, _is_member(mission_id), people.c.role == Role.ADMIN):
        rows = db.execute(able.where(group)).all()
        addresses |= {row.email: None for row in rows}
        if any(row.password_hash or row.identity for row in rows):
            break
    return list(addresses)


def tokens(db: Connection, person_id: str, owner_proof: str | None, window: Window) -> Page[TokenRecord]:
    """Return a person's API tokens, without those of the owner that a new workspace token has ended."""
    works = credentials.c.owner_proof.is_(None) | (credentials.c.owner_proof == owner_proof)
    query = select(credentials).filter_by(kind="token", person_id=person_id).where(works)
    return page(db, query, credentials.c.id, window, _token, descending=True)


def has_unbound_tokens(db: Connection, owner_id: str) -> bool:
    unbound = select(credentials.c.id).filter_by(person_id=owner_id, kind="token", owner_proof=None)
    return db.scalar(unbound.limit(1)) is not None


def token(db: Connection, token_id: str) -> TokenRecord | None:
    row = db.execute(select(credentials).filter_by(id=token_id, kind="token")).first()
    return _token(row) if row else None


def audit_log(
    db: Connection, wanted: AuditFilter, window: Window, by_words: bool = False
) -> Page[AuditRecord]:
    """With `by_words`, the filter's texts need only occur, and they also find people by their names."""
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

    return page(db, query, audit.c.id, window, entry, descending=True)


def names_of(db: Connection, some_ids: Sequence[str]) -> dict[str, str]:
    """Return a name for each id that is of a person, a mission, a job or a schedule."""
    names: dict[str, str] = {}
    for column in (people.c.email, missions.c.name, jobs.c.title, schedules.c.title):
        names.update(
            db.execute(select(column.table.c.id, column).where(column.table.c.id.in_(some_ids))).all()
        )
    return names


def _is_member(mission_id: str) -> ColumnElement[bool]:
    return people.c.id.in_(select(members.c.person_id).where(members.c.mission_id == mission_id))


def _sees(mission_id: str) -> ColumnElement[bool]:
    return ~people.c.disabled & ((people.c.role == Role.ADMIN) | _is_member(mission_id))


def _has_role(mission_id: str, role: Role) -> ColumnElement[bool]:
    return _sees(mission_id) & people.c.role.in_([it for it in Role if it.covers(role)])


def _records(db: Connection, rows: Sequence[AnyRow]) -> list[PersonRecord]:
    mission_ids = defaultdict(list)
    for person_id, mission_id in db.execute(_MEMBERSHIPS, {"ids": [row.id for row in rows]}):
        mission_ids[person_id].append(mission_id)
    return [
        PersonRecord(
            **row._asdict(),
            status="disabled"
            if row.disabled
            else "active"
            if row.password_hash or row.identity
            else "invited",
            mission_ids=sorted(mission_ids[row.id]),
        )
        for row in rows
    ]


def _token(row: AnyRow) -> TokenRecord:
    return as_record(TokenRecord, row)
