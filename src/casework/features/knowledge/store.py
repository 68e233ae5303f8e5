"""Add, replace and delete documents, and record the progress of their indexing."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from sqlalchemy import Connection, delete, func, insert, select, update

from casework.core.ledger.changes import files as file_changes
from casework.core.ledger.queries.common import AnyRow
from casework.core.ledger.rows import FileRow
from casework.core.ledger.tables import file_uses, files
from casework.core.ledger.unit_of_work import UnitOfWork
from casework.core.model import ids, limits
from casework.core.model.clock import SECOND
from casework.core.model.errors import Conflict, TooLarge
from casework.features.knowledge import queries
from casework.features.knowledge.tables import PROJECT, discarded, documents, passages, vectors

TOPIC = "knowledge"
HOLD_SECONDS = 10
"""If a process has not renewed its hold on a document for this long, another takes it up."""
_DELETED_AT_ONCE = 200


class Hold(NamedTuple):
    document_id: str
    holder: str


class HoldLost(Conflict):
    pass


def put(
    uow: UnitOfWork, mission_id: str, name: str, file: FileRow, by: str, is_page: bool, seen: int | None
) -> str:
    """Add a document, or replace the one with its name.

    Return its id. `seen` is the version that it must have.
    """
    uow.lock_ledger()
    named = select(documents, files.c.blob).join(files, files.c.id == documents.c.file_id)
    old = uow.db.execute(named.where(documents.c.mission_id == mission_id, documents.c.name == name)).first()
    if old is not None and old.blob == file.blob and old.status != "failed":
        return str(old.id)
    if seen is not None and seen != (old.version if old else 0):
        raise Conflict(
            f"{name!r} has been saved or deleted by somebody else meanwhile. Open it again, or choose "
            "another `name`."
        )
    values = {
        "file_id": file.id,
        "is_page": is_page,
        "updated_at": uow.now,
        "updated_by": by,
        "status": "waiting",
        "problem": None,
        "holder": None,
        "held_until": 0,
        "crashes": 0,
    }
    if old is None:
        count = uow.db.scalar(select(func.count()).where(documents.c.mission_id == mission_id)) or 0
        if count >= limits.KNOWLEDGE_DOCUMENTS:
            raise TooLarge(
                f"A mission has at most {limits.KNOWLEDGE_DOCUMENTS:,} documents. Delete some, or join them."
            )
        new = {"id": (document_id := ids.new_id()), "mission_id": mission_id, "name": name, "version": 1}
        uow.db.execute(insert(documents).values(values | new | {"passages": 0, "terms": 0, "embedded": 0}))
    else:
        _change(uow, old, version=old.version + 1, **values)
        uow.db.execute(delete(file_uses).filter_by(holder_id=(document_id := old.id)))
    file_changes.add_for_job(uow, file, document_id, mission_id)
    _announce(uow, mission_id)
    return document_id


def remove(uow: UnitOfWork, mission_id: str, name: str) -> None:
    uow.lock_ledger()
    if row := uow.db.execute(select(documents).filter_by(mission_id=mission_id, name=name)).first():
        _discard(uow, row.edition, row.next_edition)
        uow.db.execute(delete(file_uses).filter_by(holder_id=row.id))
        uow.db.execute(delete(documents).filter_by(id=row.id))
        _announce(uow, mission_id)


def purge(uow: UnitOfWork, row: AnyRow) -> None:
    """Delete a document, or the one that a passage is of, and every discarded passage at once."""
    is_it = (
        documents.c.id == row.id
        if "name" in row._fields
        else (documents.c.edition == row.edition) | (documents.c.next_edition == row.edition)
    )
    for it in uow.db.execute(select(documents).where(is_it)).all():
        remove(uow, it.mission_id, it.name)
    while sweep(uow):
        pass


def name_if_in_project(db: Connection, row: AnyRow) -> str | None:
    """Name the file in the project's folder that a document or a passage comes from, if it does."""
    name = db.scalar(select(documents.c.name).filter_by(mission_id=PROJECT, edition=row.edition))
    return name and f"The project's file knowledge/{name}"


def take(uow: UnitOfWork, holder: str, language: str, model: str | None) -> AnyRow | None:
    """Take up a document that needs work and that nobody holds.

    Those whose text is not indexed come first.
    """
    uow.lock_ledger()
    free = select(documents).where(queries.needs_work(language, model), documents.c.held_until <= uow.now)
    if (
        row := uow.db.execute(free.order_by(documents.c.status != "waiting", documents.c.id).limit(1)).first()
    ) is None:
        return None
    if (crashes := row.crashes + (row.holder is not None)) >= limits.CRASHES:
        _fail(uow, row, f"The process died {crashes} times while it indexed this. Upload it in parts.")
        return None
    _discard(uow, row.next_edition)
    edition = None if row.edition_of == f"{row.version} {language}" else ids.new_id()
    _change(
        uow,
        row,
        status="indexing",
        next_edition=edition,
        holder=holder,
        held_until=uow.now + HOLD_SECONDS * SECOND,
        crashes=crashes,
    )
    return queries.document(uow.db, [row.mission_id], row.id)


def renew(uow: UnitOfWork, hold: Hold) -> None:
    _change(uow, _held(uow, hold), held_until=uow.now + HOLD_SECONDS * SECOND)


def add_passages(uow: UnitOfWork, hold: Hold, rows: Sequence[dict[str, Any]]) -> None:
    edition, last = _held(uow, hold).next_edition, uow.db.scalar(select(func.max(passages.c.id))) or 0
    uow.db.execute(
        insert(passages),
        [it | {"id": last + number, "edition": edition} for number, it in enumerate(rows, 1)],
    )


def publish(uow: UnitOfWork, hold: Hold, language: str, count: int, terms: int) -> None:
    """Let searches find the new edition in place of the old one."""
    row = _held(uow, hold)
    _discard(uow, row.edition)
    _change(
        uow,
        row,
        edition=row.next_edition,
        next_edition=None,
        edition_of=f"{row.version} {language}",
        passages=count,
        terms=terms,
        embedding_model=None,
        embedded=0,
    )
    _announce(uow, row.mission_id)


def add_vectors(uow: UnitOfWork, hold: Hold, model: str, first: int, count: int, content: bytes) -> None:
    row = _held(uow, hold)
    uow.db.execute(delete(vectors).where(vectors.c.edition == row.edition, vectors.c.first >= first))
    uow.db.execute(insert(vectors).values(edition=row.edition, first=first, content=content))
    _change(uow, row, embedding_model=model, embedded=first + count, crashes=0, problem=None)


def let_go(uow: UnitOfWork, hold: Hold, is_ready: bool, problem: str | None = None, pause: float = 0) -> None:
    row, status = _held(uow, hold), "ready" if is_ready else "indexing"
    _change(
        uow,
        row,
        status=status,
        problem=problem,
        holder=None,
        held_until=uow.now + round(pause * SECOND),
        crashes=0,
    )
    _announce(uow, row.mission_id)


def fail(uow: UnitOfWork, hold: Hold, problem: str) -> None:
    _fail(uow, _held(uow, hold), problem)


def sweep(uow: UnitOfWork) -> bool:
    """Delete some passages of editions that are no longer used. Return whether there may be more."""
    uow.lock_ledger()
    if (edition := uow.db.scalar(select(discarded.c.edition).limit(1))) is None:
        return False
    some = select(passages.c.id).filter_by(edition=edition).limit(_DELETED_AT_ONCE)
    if uow.db.execute(delete(passages).where(passages.c.id.in_(some))).rowcount < _DELETED_AT_ONCE:
        for table in (vectors, discarded):
            uow.db.execute(delete(table).filter_by(edition=edition))
    return True


def _fail(uow: UnitOfWork, row: AnyRow, problem: str) -> None:
    """Give up on a document. Its earlier version is no longer found either, since it has been replaced."""
    _discard(uow, row.edition, row.next_edition)
    nothing = dict.fromkeys(("edition", "next_edition", "edition_of", "embedding_model", "holder"))
    _change(uow, row, status="failed", problem=problem, passages=0, terms=0, embedded=0, **nothing)
    _announce(uow, row.mission_id)


def _held(uow: UnitOfWork, hold: Hold) -> AnyRow:
    uow.lock_ledger()
    if (
        row := uow.db.execute(select(documents).filter_by(id=hold.document_id, holder=hold.holder)).first()
    ) is None:
        raise HoldLost("The document has been replaced or deleted, or another process has taken it up.")
    return row


def _change(uow: UnitOfWork, row: AnyRow, **values: Any) -> None:
    uow.db.execute(update(documents).filter_by(id=row.id).values(values))
    uow.changes.missions.update({row.mission_id} - {PROJECT})


def _discard(uow: UnitOfWork, *editions: str | None) -> None:
    for edition in filter(None, editions):
        uow.db.execute(insert(discarded).values(edition=edition))


def _announce(uow: UnitOfWork, mission_id: str) -> None:
    uow.changes.topics.add(TOPIC)
    uow.changes.missions.update({mission_id} - {PROJECT})
