"""People, their missions and their credentials."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterator, Mapping
from contextlib import AbstractContextManager, ExitStack, contextmanager
from typing import Any

from sqlalchemy import delete, insert, select, update

from casework.ledger.books import Books
from casework.ledger.queries.common import found
from casework.ledger.rows import Credential
from casework.ledger.tables import credentials, members, people
from casework.model.errors import Conflict, Unidentified


class AccessListener(ABC):
    """Something that depends on who may see and answer what."""

    @abstractmethod
    def around_change(self, books: Books) -> AbstractContextManager[None]:
        """Return a context manager inside which people, their roles or their missions are changed."""


@contextmanager
def _telling_listeners(books: Books) -> Iterator[None]:
    with ExitStack() as stack:
        for listener in books.extensions.all(AccessListener):
            stack.enter_context(listener.around_change(books))
        yield


def invite(
    books: Books, columns: Mapping[str, Any], mission_ids: Collection[str], invitation: Credential
) -> None:
    if books.db.scalar(select(people.c.id).where(people.c.email == columns["email"])):
        raise Conflict(f"{columns['email']} already has an account. Edit it, or make them a new link.")
    with _telling_listeners(books):
        _set_missions(books, invitation.person_id, mission_ids)
        books.db.execute(
            insert(people).values(id=invitation.person_id, disabled=False, notify=True, **columns)
        )
    issue(books, invitation)


def edit(
    books: Books, person_id: str, columns: Mapping[str, Any], mission_ids: Collection[str] | None
) -> None:
    _check_exists(books, person_id)
    with _telling_listeners(books):
        if mission_ids is not None:
            _set_missions(books, person_id, mission_ids)
        if columns:
            books.db.execute(update(people).where(people.c.id == person_id).values(**columns))
    if columns.get("disabled"):
        books.db.execute(delete(credentials).where(credentials.c.person_id == person_id))


def set_member(books: Books, mission_id: str, person_id: str, is_member: bool) -> None:
    _check_exists(books, person_id)
    with _telling_listeners(books):
        books.db.execute(delete(members).filter_by(mission_id=mission_id, person_id=person_id))
        if is_member:
            books.db.execute(insert(members).values(mission_id=mission_id, person_id=person_id))


def issue(books: Books, credential: Credential) -> None:
    """A new invitation takes the place of the one before."""
    if credential.kind == "invitation":
        books.db.execute(delete(credentials).filter_by(person_id=credential.person_id, kind="invitation"))
    books.db.execute(insert(credentials).values(**credential._asdict(), created_at=books.now))


def bind_owner_tokens(books: Books, owner_id: str, proof: str) -> None:
    """Tie the owner's API tokens that an older release made to the workspace's present token."""
    unbound = update(credentials).filter_by(person_id=owner_id, kind="token", owner_proof=None)
    books.db.execute(unbound.values(owner_proof=proof))


def revoke(books: Books, credential_id: str) -> bool:
    return bool(books.db.execute(delete(credentials).where(credentials.c.id == credential_id)).rowcount)


def set_password(books: Books, person_id: str, password_hash: str, kept_session: str | None) -> None:
    """Every other session of the person ends, and so does an open invitation."""
    books.db.execute(update(people).where(people.c.id == person_id).values(password_hash=password_hash))
    others = (credentials.c.kind != "token") & (credentials.c.id != (kept_session or ""))
    books.db.execute(delete(credentials).where(credentials.c.person_id == person_id, others))


def accept(books: Books, invitation_id: str, password_hash: str, session: Credential) -> None:
    if not revoke(books, invitation_id):
        raise Unidentified("This link has just been used. Ask an admin for a new one.")
    set_password(books, session.person_id, password_hash, None)
    issue(books, session)


def link(books: Books, identity: str, session: Credential) -> None:
    """Sign in through the OpenID provider, which makes an open invitation needless."""
    books.db.execute(update(people).where(people.c.id == session.person_id).values(identity=identity))
    books.db.execute(delete(credentials).filter_by(person_id=session.person_id, kind="invitation"))
    issue(books, session)


def _check_exists(books: Books, person_id: str) -> None:
    found(books.db.scalar(select(people.c.id).where(people.c.id == person_id)), "person", person_id)


def _set_missions(books: Books, person_id: str, mission_ids: Collection[str]) -> None:
    rows = [{"person_id": person_id, "mission_id": books.missions[each].id} for each in set(mission_ids)]
    books.db.execute(delete(members).where(members.c.person_id == person_id))
    if rows:
        books.db.execute(insert(members), rows)
