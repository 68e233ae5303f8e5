"""Find the rows and the files that have a text. This reads every one of them, and uses no index."""

import contextlib
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from sqlalchemy import ColumnElement, Connection, or_, select, true

from casework.core.ledger.blobs import BlobStore
from casework.core.ledger.columns import within
from casework.core.ledger.queries.common import AnyRow, in_parts, mentions, value
from casework.core.ledger.queries.jobs import with_delegated_jobs
from casework.core.ledger.tables import cases, file_uses, files, jobs, outputs, questions, steps
from casework.core.model import ids, json_text
from casework.core.model.errors import UnreadableFile
from casework.core.model.status import OPEN
from casework.documents.formats import format_of
from casework.documents.text import typed_text_of
from casework.features.privacy.holding import Holding
from casework.features.privacy.identifier import Identifier

Key = tuple[Any, ...]
_STREAMED = {"yield_per": 200}


@dataclass
class FoundFiles:
    file_ids: set[str] = field(default_factory=set)
    output_ids: set[str] = field(default_factory=set)
    unread: int = 0


@dataclass
class Findings:
    files: FoundFiles = field(default_factory=FoundFiles)
    rows: defaultdict[Holding, list[Key]] = field(default_factory=lambda: defaultdict(list))
    case_ids: set[str] = field(default_factory=set)
    """These cases are erased whole. Those of the jobs that they delegated are among them."""
    job_ids: set[str] = field(default_factory=set)
    thread_ids: set[str] = field(default_factory=set)
    open_case_ids: set[str] = field(default_factory=set)
    """These have to end first. A root case stands for its whole job."""
    counts: Counter[str] = field(default_factory=Counter)
    kept: set[str] = field(default_factory=set)


def find_files(db: Connection, blobs: BlobStore, person: Identifier) -> FoundFiles:
    """Look into every file and output, as its bytes and, if it is a document, as its text."""
    found, verdicts = FoundFiles(), dict[str, bool]()

    def has_it(content: bytes, name: str) -> bool:
        if person.is_in_bytes(content):
            return True
        try:
            return format_of(content, name) != "text" and person.is_in(typed_text_of(content, name))
        except UnreadableFile:
            found.unread += 1
            return False

    def blob_has_it(blob: str, name: str) -> bool:
        if blob not in verdicts:
            with contextlib.suppress(FileNotFoundError):  # Its job has been deleted meanwhile.
                verdicts[blob] = has_it(blobs.path(blob).read_bytes(), name)
        return verdicts.get(blob, False)

    for file in db.execute(select(files), execution_options=_STREAMED):
        if person.is_in(file.name) or blob_has_it(file.blob, file.name):
            found.file_ids.add(file.id)
    for it in db.execute(select(outputs), execution_options=_STREAMED):
        if (
            blob_has_it(it.blob, it.filename or "")
            if it.blob
            else has_it(it.content or b"", it.filename or "")
        ):
            found.output_ids.add(it.id)
    return found


def find(
    db: Connection, holdings: Sequence[Holding], person: Identifier, found_files: FoundFiles, names_only: bool
) -> Findings:
    """Find the rows. With `names_only` the text is a colleague's address, which makes no case one
    about them.
    """
    found, to_stop = Findings(found_files), set[str]()
    holders = {ids.case_of(it) for it in found_files.output_ids} | _only_users(db, found_files.file_ids)
    for holding in holdings:
        for row in rows_with(db, holding, person, found_files):
            if holding.kept_as and (name := holding.kept_as(db, row)):
                found.kept.add(name)
                continue
            found.rows[holding].append(key_of(holding, row))
            owner_id = holding.belongs_by and getattr(row, holding.belongs_by)
            if owner_id and any(
                person.is_in(getattr(row, it)) for it in holding.columns if it not in holding.names
            ):
                holders.add(
                    case_id := ids.case_of(owner_id)
                    if owner_id[ids.JOB_ID_LENGTH :]
                    else ids.root_id(owner_id)
                )
                to_stop.update([case_id] * _cannot_go_on(holding, row, person))
            elif not owner_id or holding.counted_as != "other":
                found.counts[holding.counted_as] += 1
    if names_only:
        holders = {ids.root_id(ids.job_of(it)) for it in holders}
    _sort_by_kind(db, found, holders, set() if names_only else to_stop, erases_threads=not names_only)
    return found


def of_case(db: Connection, case_id: str) -> Findings:
    _sort_by_kind(db, found := Findings(), {case_id}, set(), erases_threads=False)
    return found


def rows_with(
    db: Connection, holding: Holding, person: Identifier, found_files: FoundFiles, *only: ColumnElement[bool]
) -> Iterator[AnyRow]:
    if not holding.columns:
        return
    table, by_file = holding.table, holding.file_column
    likely = mentions([table.c[it] for it in holding.columns], person.plain_part)
    query = select(table).where(*only, true() if by_file else likely)
    for row in db.execute(query, execution_options=_STREAMED):
        if any(person.is_in(getattr(row, it)) for it in holding.columns) or (
            by_file and getattr(row, by_file) in found_files.file_ids
        ):
            yield row


def key_of(holding: Holding, row: AnyRow) -> Key:
    return tuple(row._mapping[it] for it in holding.table.primary_key)


def with_key(holding: Holding, key: Key) -> list[ColumnElement[bool]]:
    return [column == it for column, it in zip(holding.table.primary_key, key, strict=True)]


def holders_of(db: Connection, file_id: str) -> set[str]:
    return set(db.scalars(select(file_uses.c.holder_id).filter_by(file_id=file_id)))


def users_of(db: Connection, file_id: str) -> set[str]:
    """Return the cases whose items, steps or answers refer to a file. Jobs' own functions are left out."""
    users: set[str] = set()
    for job_id in holders_of(db, file_id):
        for key, *columns in (
            (cases.c.id, cases.c.input),
            (steps.c.id, steps.c.result, steps.c.arguments),
            (questions.c.step_id, questions.c.answer, questions.c.document_id),
        ):
            refers = or_(*(it.contains(file_id) for it in columns))
            users.update(map(ids.case_of, db.scalars(select(key).where(within(key, job_id), refers))))
    return {it for it in users if not ids.is_root(it)}


def _only_users(db: Connection, file_ids: set[str]) -> set[str]:
    """Return the cases that have one of these files to themselves. A file that many share marks
    none of them.
    """
    return {it for file_id in file_ids if len(users := users_of(db, file_id)) == 1 for it in users}


def _cannot_go_on(holding: Holding, row: AnyRow, person: Identifier) -> bool:
    def rest_of(name: str) -> object:
        stored = getattr(row, name)
        return json_text.dump(person.without_entries(value(stored))) if name in holding.data else stored

    return any(person.is_in(rest_of(it)) for it in holding.needed)


def _sort_by_kind(
    db: Connection, found: Findings, holders: set[str], to_stop: set[str], *, erases_threads: bool
) -> None:
    private = select(jobs.c.id).where(jobs.c.owner.is_not(None))
    threads = {
        it
        for part in in_parts(sorted(set(map(ids.job_of, holders))))
        for it in db.scalars(private.where(jobs.c.id.in_(part)))
    }
    for case_id in holders:
        if erases_threads and (job_id := ids.job_of(case_id)) in threads:
            found.thread_ids.add(job_id)
        elif ids.is_root(case_id):
            found.job_ids.add(ids.job_of(case_id))
        else:
            found.case_ids.add(case_id)
            for job_id in with_delegated_jobs(db, case_id)[1:]:
                found.case_ids.update(db.scalars(select(cases.c.id).where(within(cases.c.id, job_id))))
    ending = found.case_ids | set(map(ids.root_id, found.thread_ids)) | set(filter(ids.is_root, to_stop))
    for part in in_parts(sorted(ending)):
        found.open_case_ids.update(
            db.scalars(select(cases.c.id).where(cases.c.id.in_(part), cases.c.status.in_(OPEN)))
        )
