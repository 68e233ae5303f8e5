"""Stop and erase what has been found, in one commit."""

import contextlib
import json
import re
from collections.abc import Collection, Iterator, Sequence
from typing import Any

from sqlalchemy import ColumnElement, Connection, delete, func, select, update

from casework.core.ledger.changes import deleting
from casework.core.ledger.changes.cancelling import cancel_cases
from casework.core.ledger.columns import within
from casework.core.ledger.queries.common import AnyRow, in_parts
from casework.core.ledger.tables import audit, cases, file_uses, files, outputs
from casework.core.ledger.unit_of_work import UnitOfWork
from casework.core.model import ids, json_text
from casework.core.model.errors import Conflict
from casework.core.model.failure import Failure
from casework.core.model.status import OPEN, Status
from casework.core.runtime.values.digests import digest
from casework.features.people.tables import people
from casework.features.privacy import finding
from casework.features.privacy.finding import Findings
from casework.features.privacy.holding import Holding
from casework.features.privacy.identifier import Identifier
from casework.features.resources.tables import resource_rows
from casework.features.search import store as search_store

ERASED_FAILURE = Failure(type="Erased", message="The data of this case was erased.").to_json()
_ID = re.compile(r"\b[0-9A-Z]{26}\b(?!-)")


def stop(uow: UnitOfWork, case_ids: Collection[str]) -> None:
    """Stop cases. A root case stands for its whole job."""
    error = Failure(type="Stopped", message="It was stopped for an erasure.").to_json()
    for case_id in sorted(case_ids):
        if uow.jobs.get(job_id := ids.job_of(case_id)) is not None:
            cancel_cases(uow, job_id, error, None if ids.is_root(case_id) else cases.c.id == case_id)
            uow.wake(uow.cases[ids.root_id(job_id)])


def exists(db: Connection, case_id: str) -> bool:
    return db.scalar(select(cases.c.id).filter_by(id=case_id)) is not None


def accounts(db: Connection) -> Sequence[AnyRow]:
    return db.execute(select(people.c.email, people.c.name, people.c.disabled)).all()


def any_open(db: Connection, case_ids: Collection[str]) -> bool:
    still_open = select(cases.c.id).where(cases.c.status.in_(OPEN)).limit(1)
    return any(db.scalar(still_open.where(cases.c.id.in_(it))) for it in in_parts(sorted(case_ids)))


def erase(uow: UnitOfWork, found: Findings, person: Identifier | None) -> set[str]:
    """Erase what was found, and return the blobs that may now be unused. Without `person`, only cases are."""
    uow.flush()
    db, holdings = uow.db, uow.extensions.all(Holding)
    if any_open(db, found.case_ids | set(map(ids.root_id, found.thread_ids))):
        raise Conflict("Some of this work is open again, so nothing was erased. Try once more.")
    in_use, blobs = set(db.scalars(select(file_uses.c.file_id))), set[str]()
    for thread_id in found.thread_ids:
        blobs |= deleting.delete_job(uow, thread_id).blobs
    doomed = found.files.file_ids | _own_files(db, holdings, found.case_ids)
    for chosen in (
        *(within(outputs.c.id, it) for it in found.case_ids),
        *(outputs.c.id == it for it in found.files.output_ids),
    ):
        blobs.update(db.scalars(delete(outputs).where(chosen).returning(outputs.c.blob)))
    for case_id in found.case_ids:
        _erase_case(uow, holdings, case_id)
    job_ids = {it for it in found.job_ids | set(map(ids.job_of, found.case_ids)) if uow.jobs.get(it)}
    if person is not None:
        for holding in holdings:
            for row in _rows_to_change(db, holding, found, person, job_ids):
                blobs.add(getattr(row, "blob", None) or "")
                doomed |= _unshared(db, _ids_in(holding, row)) if holding.deletes else set()
                _change(uow, holding, row, person)
    doomed |= in_use - set(db.scalars(select(file_uses.c.file_id)))
    for part in in_parts(sorted(doomed)):
        db.execute(delete(file_uses).where(file_uses.c.file_id.in_(part)))
        blobs.update(db.scalars(delete(files).where(files.c.id.in_(part)).returning(files.c.blob)))
    for job_id in job_ids:
        _start_afresh(uow, job_id)
    _index_again(uow, found, job_ids)
    return set(filter(None, blobs))


def _erase_case(uow: UnitOfWork, holdings: Sequence[Holding], case_id: str) -> None:
    """Leave only a case's status, times and costs, and those of its steps."""
    if (case := uow.cases.get(case_id)) is None:
        return
    item, erased = uow.db.execute(select(cases.c.input, cases.c.erased).filter_by(id=case_id)).one()
    may_come_again = case.batch_id is not None and not uow.batches[case.batch_id].sealed
    own = {
        "erased": erased or (digest(item) if may_come_again else ""),
        "error": None if case.status == Status.COMPLETED else ERASED_FAILURE,
    }
    for holding in holdings:
        if holding.belongs_by and holding.with_case != {}:
            chosen = _part_of(holding, case_id)
            change = (
                delete(holding.table)
                if holding.with_case is None
                else update(holding.table).values(holding.with_case)
            )
            uow.db.execute(change.where(chosen))
    uow.db.execute(update(cases).filter_by(id=case_id).values(own))


def _part_of(holding: Holding, case_id: str) -> ColumnElement[bool]:
    """Match the rows of a case. Those of a job itself belong to its root case."""
    column = holding.table.c[holding.belongs_by or ""]
    own_ids = [case_id, *[ids.job_of(case_id)] * ids.is_root(case_id)]
    return column.in_(own_ids) | within(column, case_id)


def _rows_to_change(
    db: Connection, holding: Holding, found: Findings, person: Identifier, job_ids: set[str]
) -> Iterator[AnyRow]:
    """Read the rows again as they are now, with those that the jobs' own functions have written since."""
    chosen = [finding.with_key(holding, it) for it in found.rows.get(holding, ())]
    chosen += [[_part_of(holding, ids.root_id(it))] for it in job_ids if holding.belongs_by]
    for conditions in chosen:
        yield from list(finding.rows_with(db, holding, person, found.files, *conditions))


def _change(uow: UnitOfWork, holding: Holding, row: AnyRow, person: Identifier) -> None:
    if holding.before:
        holding.before(uow, row)
    chosen = finding.with_key(holding, finding.key_of(holding, row))
    if holding.deletes:
        uow.db.execute(delete(holding.table).where(*chosen))
        return
    values: dict[str, Any] = dict.fromkeys(holding.typed_copies)
    for name in (it for it in holding.columns if it not in values and person.is_in(getattr(row, it))):
        stored = getattr(row, name)
        if name in holding.unique:
            values[name] = f"erased-{ids.new_id().lower()}"
        elif name in holding.data:
            values[name] = json_text.dump(person.replaced_in(person.without_entries(json.loads(stored))))
        else:
            values[name] = _replaced(stored, person)
    with _allowing_updates(uow.db) if holding.table is audit else contextlib.nullcontext():
        uow.db.execute(update(holding.table).where(*chosen).values(values))


def _replaced(stored: str, person: Identifier) -> str:
    """Replace the text in a column that may be JSON, which it then stays."""
    if stored.startswith(("{", "[")):
        with contextlib.suppress(ValueError):
            return json_text.dump(person.replaced_in(json.loads(stored)))
    return str(person.replaced_in(stored))


@contextlib.contextmanager
def _allowing_updates(db: Connection) -> Iterator[None]:
    """Lift the audit log's protection inside this transaction, so that no other one ever sees it lifted."""
    if db.dialect.name == "sqlite":
        lift = "DROP TRIGGER audit_no_update"
        restore = db.exec_driver_sql(
            "SELECT sql FROM sqlite_master WHERE name = 'audit_no_update'"
        ).scalar_one()
    else:
        lift, restore = (f"ALTER TABLE audit {it} TRIGGER audit_sealed" for it in ("DISABLE", "ENABLE"))
    db.exec_driver_sql(lift)
    yield
    db.exec_driver_sql(restore)


def files_of(db: Connection, holdings: Sequence[Holding], case_ids: Collection[str]) -> set[str]:
    """Return the ids of the files that these cases have made or refer to."""
    mentioned = {
        it
        for holding in holdings
        if holding.belongs_by
        for case_id in case_ids
        for row in db.execute(select(holding.table).where(_part_of(holding, case_id)))
        for it in _ids_in(holding, row)
    }
    made = (
        db.scalars(select(files.c.id).where(files.c.person_id.in_(it))) for it in in_parts(sorted(case_ids))
    )
    return _existing(db, mentioned).union(*made)


def _own_files(db: Connection, holdings: Sequence[Holding], case_ids: set[str]) -> set[str]:
    """Return the files of these cases that no other case, resource, schedule or document uses."""
    job_ids = set(map(ids.job_of, case_ids))
    return {
        it
        for it in files_of(db, holdings, case_ids)
        if finding.users_of(db, it) <= case_ids and finding.holders_of(db, it) <= job_ids
    }


def _unshared(db: Connection, mentioned: set[str]) -> set[str]:
    """Return the files among these ids that only one row of a resource uses."""

    def is_unshared(file_id: str) -> bool:
        uses = db.execute(select(file_uses).filter_by(file_id=file_id))
        rows = select(func.count()).where(resource_rows.c.data.contains(file_id))
        return all(it.holder_id == it.mission_id for it in uses) and db.scalar(rows) == 1

    return set(filter(is_unshared, _existing(db, mentioned)))


def _existing(db: Connection, some_ids: set[str]) -> set[str]:
    return {
        it
        for part in in_parts(sorted(some_ids))
        for it in db.scalars(select(files.c.id).where(files.c.id.in_(part)))
    }


def _ids_in(holding: Holding, row: AnyRow) -> set[str]:
    return {it for name in holding.columns for it in _ID.findall(getattr(row, name) or "")}


def _start_afresh(uow: UnitOfWork, job_id: str) -> None:
    """Drop what runners have of a job's function in memory, or it could write the erased data again."""
    uow.flush()
    uow.job_rows.reload_cases(job_id)
    uow.jobs.reload(job_id)
    uow.job_rows.kept(job_id).input = ""
    uow.jobs_to_update.add(job_id)
    root = uow.cases[ids.root_id(job_id)]
    if root.status in (Status.ACTIVE, Status.AWAITING) and not uow.driver_of(root):
        root.epoch, root.holder = root.epoch + 1, None
        uow.changes.interrupted.add(job_id)
        uow.wake(root)


def _index_again(uow: UnitOfWork, found: Findings, job_ids: set[str]) -> None:
    owners = {
        ids.case_of(key[0])
        for holding, keys in found.rows.items()
        for key in keys
        if holding.belongs_by and len(key[0]) >= ids.CASE_ID_LENGTH
    }
    changed = found.case_ids | owners | set(map(ids.root_id, job_ids))
    # The entry of an open question has the title of its job.
    for job_id in found.job_ids:
        changed.update(
            uow.db.scalars(select(cases.c.id).where(within(cases.c.id, job_id), cases.c.status.in_(OPEN)))
        )
    search_store.empty(uow, sorted(changed))


def compact(db: Connection) -> bool:
    """Rewrite a SQLite ledger without what was deleted from it, and return whether its log could be
    emptied.
    """
    if db.dialect.name != "sqlite":
        return True
    for index in ("search_index", "passage_index"):
        db.exec_driver_sql(f"INSERT INTO {index} ({index}) VALUES ('optimize')")
    db.exec_driver_sql("VACUUM")
    return not db.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)").one()[0]
