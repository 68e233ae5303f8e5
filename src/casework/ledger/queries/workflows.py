"""Reading workflows, their versions and their drafts."""

from collections import defaultdict

from sqlalchemy import Connection, select

from casework.ledger.queries.common import Window, as_record, found
from casework.ledger.tables import workflow_drafts as drafts
from casework.ledger.tables import workflow_versions as versions
from casework.ledger.tables import workflows
from casework.model.records import Page
from casework.model.workflows import Draft, DraftRecord, Version, VersionRecord, WorkflowRecord

_VERSIONS = select(*(column for column in versions.c if column.name != "source"))
_DRAFTS = select(*(column for column in drafts.c if column.name != "source")).order_by(drafts.c.author)
_IS_CURRENT = (workflows.c.name == versions.c.name) & (workflows.c.version == versions.c.number)


def in_force(db: Connection) -> dict[str, Version]:
    rows = db.execute(select(versions).join(workflows, _IS_CURRENT))
    return {row.name: as_record(Version, row) for row in rows}


def everything(db: Connection, author: str | None) -> dict[str, WorkflowRecord]:
    """With the drafts of `author`, or of everybody."""
    current = {row.name: row for row in db.execute(_VERSIONS.join(workflows, _IS_CURRENT))}
    files = dict(db.execute(select(workflows.c.name, workflows.c.file)).all())
    written = defaultdict(list)
    for row in db.execute(_DRAFTS if author is None else _DRAFTS.filter_by(author=author)):
        written[row.name].append(as_record(DraftRecord, row))
    return {
        name: WorkflowRecord(
            name=name,
            current=as_record(VersionRecord, current[name]) if name in current else None,
            file=files.get(name),
            drafts=written[name],
        )
        for name in sorted({*files, *written})
    }


def version(db: Connection, name: str, number: int) -> Version:
    row = db.execute(select(versions).filter_by(name=name, number=number)).first()
    return as_record(Version, found(row, f"version of {name!r} numbered", str(number)))


def history(db: Connection, name: str, window: Window) -> Page[VersionRecord]:
    """Newest first."""
    query = _VERSIONS.where(versions.c.name == name).order_by(versions.c.number.desc())
    if window.after and window.after.isdecimal():
        query = query.where(versions.c.number < int(window.after[:9]))
    rows = db.execute(query.limit(window.limit + 1)).all()
    items = [as_record(VersionRecord, row) for row in rows[: window.limit]]
    return Page(items=items, next=str(items[-1].number) if len(rows) > window.limit else None)


def draft(db: Connection, name: str, author: str) -> Draft | None:
    row = db.execute(select(drafts).filter_by(name=name, author=author)).first()
    return None if row is None else as_record(Draft, row)
