"""Read and store people, their missions and their credentials."""

from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Connection, bindparam, delete, insert, select, update

from casework.core.ledger.queries.common import AnyRow, PageRequest, as_record, found, page
from casework.core.ledger.unit_of_work import UnitOfWork
from casework.core.model.errors import Conflict, Unidentified
from casework.core.model.records import Page
from casework.core.model.roles import Role
from casework.features.people.models import PersonRecord, TokenRecord
from casework.features.people.tables import Credential, credentials, members, people

_BY_DIGEST = select(*(credentials.c[name] for name in Credential._fields)).where(
    credentials.c.digest == bindparam("digest")
)
_ONE = select(people).where(people.c.id == bindparam("id"))
_MEMBERSHIPS = select(members).where(members.c.person_id.in_(bindparam("ids", expanding=True)))


class Account(NamedTuple):
    person: PersonRecord
    password_hash: str | None
    identity: str | None


def one(db: Connection, person_id: str) -> PersonRecord:
    return _records(db, [found(db.execute(_ONE, {"id": person_id}).first(), "person", person_id)])[0]


def many(db: Connection, mission_id: str | None, paging: PageRequest) -> Page[PersonRecord]:
    """Return a page of all the people, or of those who can see a mission."""
    query = select(people) if mission_id is None else select(people).where(_sees(mission_id))
    rows = page(db, query, people.c.id, paging, lambda row: row, by=people.c.email)
    return Page(items=_records(db, rows.items), next=rows.next)


def account(db: Connection, email: str, identity: str | None = None) -> Account | None:
    """Return the account that is linked to `identity`, or else the one with `email`."""
    linked = identity and db.execute(select(people).where(people.c.identity == identity)).first()
    row = linked or db.execute(select(people).where(people.c.email == email)).first()
    return Account(_records(db, [row])[0], row.password_hash, row.identity) if row else None


def holder(db: Connection, digest: str) -> tuple[Credential, PersonRecord | None] | None:
    """Return the credential with this digest, and its person unless that is the owner."""
    if (row := db.execute(_BY_DIGEST, {"digest": digest}).first()) is None:
        return None
    return Credential(*row), next(iter(_records(db, db.execute(_ONE, {"id": row.person_id}).all())), None)


def can_answer(db: Connection, mission_id: str, email: str, role: Role = Role.REVIEWER) -> bool:
    return (
        db.scalar(select(people.c.id).where(_has_role(mission_id, role), people.c.email == email)) is not None
    )


def able_to_answer(db: Connection, mission_id: str, *, wanting_mail: bool = False) -> set[str]:
    """Return the addresses of those who can answer in a mission."""
    able = select(people.c.email).where(_has_role(mission_id, Role.REVIEWER))
    return set(db.scalars(able.where(people.c.notify) if wanting_mail else able))


def wanting_messages(db: Connection, mission_id: str, role: Role) -> Sequence[AnyRow]:
    """Return the id, address and role of everybody who has at least this role there and has left
    messages on.
    """
    chosen = select(people.c.id, people.c.email, people.c.role).where(
        _has_role(mission_id, role), people.c.notify
    )
    return db.execute(chosen.order_by(people.c.email)).all()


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


def tokens(db: Connection, person_id: str, owner_proof: str | None, paging: PageRequest) -> Page[TokenRecord]:
    """Return a person's API tokens, without those of the owner that a new workspace token has ended."""
    works = credentials.c.owner_proof.is_(None) | (credentials.c.owner_proof == owner_proof)
    query = select(credentials).filter_by(kind="token", person_id=person_id).where(works)
    return page(db, query, credentials.c.id, paging, _token, descending=True)


def has_unbound_tokens(db: Connection, owner_id: str) -> bool:
    unbound = select(credentials.c.id).filter_by(person_id=owner_id, kind="token", owner_proof=None)
    return db.scalar(unbound.limit(1)) is not None


def token(db: Connection, token_id: str) -> TokenRecord | None:
    row = db.execute(select(credentials).filter_by(id=token_id, kind="token")).first()
    return _token(row) if row else None


class AccessListener(ABC):
    """Something that depends on who may see and answer what."""

    @abstractmethod
    def around_change(self, uow: UnitOfWork) -> AbstractContextManager[None]:
        """Return a context manager inside which people, their roles or their missions are changed."""


@contextmanager
def telling_listeners(uow: UnitOfWork) -> Iterator[None]:
    with ExitStack() as stack:
        for listener in uow.extensions.all(AccessListener):
            stack.enter_context(listener.around_change(uow))
        yield


def invite(
    uow: UnitOfWork, columns: Mapping[str, Any], mission_ids: Collection[str], invitation: Credential
) -> None:
    if uow.db.scalar(select(people.c.id).where(people.c.email == columns["email"])):
        raise Conflict(f"{columns['email']} already has an account. Edit it, or make them a new link.")
    with telling_listeners(uow):
        _set_missions(uow, invitation.person_id, mission_ids)
        uow.db.execute(insert(people).values(id=invitation.person_id, disabled=False, notify=True, **columns))
    issue(uow, invitation)


def edit(
    uow: UnitOfWork, person_id: str, columns: Mapping[str, Any], mission_ids: Collection[str] | None
) -> None:
    _check_exists(uow, person_id)
    with telling_listeners(uow):
        if mission_ids is not None:
            _set_missions(uow, person_id, mission_ids)
        if columns:
            uow.db.execute(update(people).where(people.c.id == person_id).values(**columns))
    if columns.get("disabled"):
        uow.db.execute(delete(credentials).where(credentials.c.person_id == person_id))


def set_member(uow: UnitOfWork, mission_id: str, person_id: str, is_member: bool) -> None:
    _check_exists(uow, person_id)
    with telling_listeners(uow):
        uow.db.execute(delete(members).filter_by(mission_id=mission_id, person_id=person_id))
        if is_member:
            uow.db.execute(insert(members).values(mission_id=mission_id, person_id=person_id))


def issue(uow: UnitOfWork, credential: Credential) -> None:
    """Store a credential. A new invitation takes the place of the one before."""
    if credential.kind == "invitation":
        uow.db.execute(delete(credentials).filter_by(person_id=credential.person_id, kind="invitation"))
    uow.db.execute(insert(credentials).values(**credential._asdict(), created_at=uow.now))


def bind_owner_tokens(uow: UnitOfWork, owner_id: str, proof: str) -> None:
    """Tie the owner's API tokens that an older release made to the workspace's present token."""
    unbound = update(credentials).filter_by(person_id=owner_id, kind="token", owner_proof=None)
    uow.db.execute(unbound.values(owner_proof=proof))


def revoke(uow: UnitOfWork, credential_id: str) -> bool:
    return bool(uow.db.execute(delete(credentials).where(credentials.c.id == credential_id)).rowcount)


def set_password(uow: UnitOfWork, person_id: str, password_hash: str, kept_session: str | None) -> None:
    """Store a new password. Every other session of the person ends, and so does an open invitation."""
    uow.db.execute(update(people).where(people.c.id == person_id).values(password_hash=password_hash))
    others = (credentials.c.kind != "token") & (credentials.c.id != (kept_session or ""))
    uow.db.execute(delete(credentials).where(credentials.c.person_id == person_id, others))


def accept(uow: UnitOfWork, invitation_id: str, password_hash: str, session: Credential) -> None:
    if not revoke(uow, invitation_id):
        raise Unidentified("This link has just been used. Ask an admin for a new one.")
    set_password(uow, session.person_id, password_hash, None)
    issue(uow, session)


def link(uow: UnitOfWork, identity: str, session: Credential) -> None:
    """Sign in through the OpenID provider, which makes an open invitation needless."""
    uow.db.execute(update(people).where(people.c.id == session.person_id).values(identity=identity))
    uow.db.execute(delete(credentials).filter_by(person_id=session.person_id, kind="invitation"))
    issue(uow, session)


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


def _check_exists(uow: UnitOfWork, person_id: str) -> None:
    found(uow.db.scalar(select(people.c.id).where(people.c.id == person_id)), "person", person_id)


def _set_missions(uow: UnitOfWork, person_id: str, mission_ids: Collection[str]) -> None:
    rows = [{"person_id": person_id, "mission_id": uow.missions[each].id} for each in set(mission_ids)]
    uow.db.execute(delete(members).where(members.c.person_id == person_id))
    if rows:
        uow.db.execute(insert(members), rows)
