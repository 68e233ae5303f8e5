"""Queue cases for the index, and write their entries."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from sqlalchemy import Connection, delete, func, select, update

from casework.core.ledger import bulk
from casework.core.ledger.columns import within
from casework.core.ledger.queries.common import AnyRow, in_parts, without_snapshot
from casework.core.ledger.unit_of_work import UnitOfWork
from casework.core.model import ids, limits
from casework.features.search import texts
from casework.features.search.tables import entries, queue, turns
from casework.features.search.terms import label, words_of

_CASES_AT_ONCE = 200


class Entry(NamedTuple):
    number: int
    case_id: str
    at: int
    words: str


class Batch(NamedTuple):
    """The oldest rows of the queue, and the entries that change because of them."""

    turn: int
    queue_ids: list[str]
    entries: list[Entry]


def enqueue(uow: UnitOfWork, case_ids: Iterable[str]) -> None:
    ordered = sorted(case_ids)
    for start in range(0, len(ordered), _CASES_AT_ONCE):
        row = (f"t{uow.now:017}{uow.changes.id}{start:08}", " ".join(ordered[start : start + _CASES_AT_ONCE]))
        bulk.upsert(uow.transaction, queue, ("id", "case_ids"), [row])


@without_snapshot
def newest_queued(db: Connection) -> str | None:
    newest: str | None = db.scalar(select(func.max(queue.c.id)))
    return newest


def next_batch(db: Connection) -> Batch | None:
    queue_ids, case_ids = [], set[str]()
    for queue_id, listed in db.execute(select(queue).order_by(queue.c.id).limit(_CASES_AT_ONCE)).all():
        queue_ids.append(queue_id)
        case_ids.update(listed.split())
        if len(case_ids) >= _CASES_AT_ONCE:
            break
    if not queue_ids:
        return None
    return Batch(db.scalar(select(turns.c.turn)) or 0, queue_ids, _changed_entries(db, sorted(case_ids)))


def save(uow: UnitOfWork, batch: Batch) -> None:
    """Write a batch, unless the entries have changed since it was read. This does not lock the ledger."""
    db = _with_turn(uow)
    if db.execute(update(turns).filter_by(turn=batch.turn).values(turn=batch.turn + 1)).rowcount:
        bulk.delete_by_id(uow.transaction, queue, batch.queue_ids)
        if batch.entries:
            bulk.upsert(uow.transaction, entries, Entry._fields, list(batch.entries))


def forget_job(uow: UnitOfWork, job_id: str) -> None:
    _take_turn(uow).execute(delete(entries).where(within(entries.c.case_id, job_id)))


def empty(uow: UnitOfWork, case_ids: Sequence[str]) -> None:
    """Take all the words out of these cases' entries at once, and queue the cases to be indexed again."""
    db = _take_turn(uow)
    for part in in_parts(case_ids):
        db.execute(update(entries).where(entries.c.case_id.in_(part)).values(words="f"))
    uow.cases_written_in_bulk += case_ids


def _take_turn(uow: UnitOfWork) -> Connection:
    (db := _with_turn(uow)).execute(update(turns).values(turn=turns.c.turn + 1))
    return db


def _with_turn(uow: UnitOfWork) -> Connection:
    uow.transaction.write("INSERT INTO search_turns VALUES ('', 0) ON CONFLICT DO NOTHING", ())
    return uow.transaction.connection()


def _changed_entries(db: Connection, case_ids: list[str]) -> list[Entry]:
    stored = {
        it.case_id: Entry(*it) for it in db.execute(select(entries).where(entries.c.case_id.in_(case_ids)))
    }
    words, asked = defaultdict[str, dict[str, None]](dict), defaultdict[str, list[str]](list)
    for it in texts.texts_of(db, case_ids):
        if it.text and len(words[it.case_id]) < limits.SEARCHED_CASE_CHARS // 2:
            words[it.case_id] |= dict.fromkeys(words_of(it.text))
        if it.is_open_question:
            asked[it.case_id].append(it.place)
    last, changed = db.scalar(select(func.max(entries.c.number))) or 0, []
    for case in texts.descriptions_of(db, case_ids):
        old = stored.get(case.id)
        number = old.number if old else (last := last + 1)
        if (new := Entry(number, case.id, case.at, _terms_of(case, words[case.id], asked[case.id]))) != old:
            changed.append(new)
    return changed


def _terms_of(case: AnyRow, words: Iterable[str], questions: list[str]) -> str:
    terms = [
        label("level", "job" if ids.is_root(case.id) else "case"),
        label("mission", case.mission_id),
        label("agent", case.agent),
        label("status", case.status),
        label("owner", case.owner),
    ]
    if questions:
        titles = dict.fromkeys(words_of(" ".join([case.job_title, case.title, *questions])))
        terms += [f"q{it}" for it in titles]
    return " w".join([" ".join(terms), *words])[: limits.SEARCHED_CASE_CHARS].rstrip()
