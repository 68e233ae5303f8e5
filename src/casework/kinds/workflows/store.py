"""Read and store the versions and the drafts of workflows."""

import hashlib
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from sqlalchemy import Connection, delete, func, insert, select, update

from casework.core.ledger.changes import audit, missions
from casework.core.ledger.queries.common import AnyRow, PageRequest, as_record, found, moment
from casework.core.ledger.unit_of_work import UnitOfWork
from casework.core.model import ids, json_text
from casework.core.model.clock import to_datetime
from casework.core.model.errors import Conflict
from casework.core.model.records import Page
from casework.features.schedules import store as schedule_store
from casework.features.schedules.tables import ScheduleRow, schedules
from casework.kinds.workflows.models import Draft, DraftRecord, Version, VersionRecord, WorkflowRecord
from casework.kinds.workflows.tables import workflow_drafts as drafts
from casework.kinds.workflows.tables import workflow_versions as versions
from casework.kinds.workflows.tables import workflows

_VERSIONS = select(*(column for column in versions.c if column.name != "source"))
_DRAFTS = select(*(column for column in drafts.c if column.name != "source")).order_by(drafts.c.author)
_IS_CURRENT = (workflows.c.name == versions.c.name) & (workflows.c.version == versions.c.number)


class CronTrigger(NamedTuple):
    cron: str
    timezone: str
    mission: str | None
    input: str


class NewWorkflowVersion(NamedTuple):
    """What is to be published."""

    name: str
    title: str
    source: str
    timers: Sequence[CronTrigger]


def publish(
    uow: UnitOfWork,
    new: NewWorkflowVersion,
    base: int | None,
    by: str,
    restores: int | None,
    own_draft: int | None = None,
) -> int:
    """Make the next version, if `base` is the one in force.

    `own_draft` is the revision of the publisher's draft that this text is an edit of. That draft is removed,
    and so is every draft with this very text.
    """
    current = uow.db.scalar(select(workflows.c.version).filter_by(name=new.name))
    if current != base:
        now = "it has been withdrawn" if current is None else f"version {current} has been published"
        raise Conflict(
            f"Since you began, {now}, so nothing was changed. Look at what differs, and publish again."
        )
    number = _add_version(uow, new, None, by, restores)
    if restores is None:
        uow.db.execute(delete(drafts).filter_by(name=new.name, author=by, revision=own_draft or 0))
        uow.db.execute(delete(drafts).filter_by(name=new.name, source=new.source))
    return number


def withdraw(uow: UnitOfWork, name: str) -> None:
    uow.changes.agents = True
    uow.db.execute(update(workflows).filter_by(name=name).values(version=None))
    _set_timers(uow, NewWorkflowVersion(name, "", "", []))


def take_files(uow: UnitOfWork, sound: Mapping[str, NewWorkflowVersion], unsound: Collection[str]) -> None:
    """Publish each file that has changed, and withdraw what came from a file that is gone.

    Both are by the file's path. What came from an unsound one stays as it is.
    """
    known = {row.name: row for row in uow.db.execute(select(workflows))}
    for file, new in sound.items():
        old, digest = known.pop(new.name, None), hashlib.sha256(new.source.encode()).hexdigest()
        if old is None or old.file_digest != digest:
            _add_version(uow, new, file, file, None)
        if old is None or (old.file, old.file_digest) != (file, digest):
            uow.db.execute(update(workflows).filter_by(name=new.name).values(file=file, file_digest=digest))
    for name, old in known.items():
        if old.file is not None and old.file not in unsound:
            uow.db.execute(update(workflows).filter_by(name=name).values(file=None, file_digest=None))
            if uow.db.scalar(select(versions.c.file).filter_by(name=name, number=old.version or 0)):
                withdraw(uow, name)
                audit.record(uow, audit.AuditEntry(old.file, "workflow.withdraw", name, None, {}))


def save_draft(
    uow: UnitOfWork, name: str, author: str, source: str, base: int | None, revision: int | None
) -> Draft:
    """Store a draft.

    `revision` is the one that this is an edit of: 0 for a first draft, and None for whichever.
    """
    old = select(drafts.c.revision, drafts.c.began_at).filter_by(name=name, author=author)
    stored, began_at = uow.db.execute(old).first() or (0, uow.now)
    if revision is not None and stored not in (0, revision):
        raise Conflict(
            f"You have saved another draft of {name!r} elsewhere, so nothing was changed. "
            "Look at that one, or save again to replace it."
        )
    discard_draft(uow, name, author)
    columns = {"name": name, "author": author, "base": base, "revision": stored + 1, "source": source}
    uow.db.execute(insert(drafts).values(**columns, saved_at=uow.now, began_at=began_at))
    return Draft.model_validate(columns | {"saved_at": to_datetime(uow.now), "began_at": moment(began_at)})


def begin(uow: UnitOfWork, name: str, author: str, source: str, agents: Collection[str]) -> Draft:
    """Make the first draft of a workflow, unless the name is taken in any letter case."""
    for other in (*agents, *uow.db.scalars(select(workflows.c.name))):
        if other.lower() == name.lower():
            raise Conflict(f"There is a workflow or an agent called {other!r} already. Choose another name.")
    alike = select(drafts.c.name, drafts.c.author).where(func.lower(drafts.c.name) == name.lower())
    if (draft := uow.db.execute(alike).first()) is not None:
        raise Conflict(f"{draft.author} has a draft called {draft.name!r} already. Choose another name.")
    return save_draft(uow, name, author, source, None, 0)


def discard_draft(uow: UnitOfWork, name: str, author: str) -> None:
    uow.db.execute(delete(drafts).filter_by(name=name, author=author))


def in_force(db: Connection) -> dict[str, Version]:
    rows = db.execute(select(versions).join(workflows, _IS_CURRENT))
    return {row.name: as_record(Version, row) for row in rows}


def everything(db: Connection, author: str | None) -> dict[str, WorkflowRecord]:
    """Return all the workflows, with the drafts of `author` or of everybody."""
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


def name_if_in_force(db: Connection, version: AnyRow) -> str | None:
    name = db.scalar(select(workflows.c.name).filter_by(name=version.name, version=version.number))
    return name and f"The workflow {name}"


def history(db: Connection, name: str, paging: PageRequest) -> Page[VersionRecord]:
    """Return a page of a workflow's versions, newest first."""
    query = _VERSIONS.where(versions.c.name == name).order_by(versions.c.number.desc())
    if paging.after and paging.after.isdecimal():
        query = query.where(versions.c.number < int(paging.after[:9]))
    rows = db.execute(query.limit(paging.limit + 1)).all()
    items = [as_record(VersionRecord, row) for row in rows[: paging.limit]]
    return Page(items=items, next=str(items[-1].number) if len(rows) > paging.limit else None)


def draft(db: Connection, name: str, author: str) -> Draft | None:
    row = db.execute(select(drafts).filter_by(name=name, author=author)).first()
    return None if row is None else as_record(Draft, row)


def _add_version(
    uow: UnitOfWork, new: NewWorkflowVersion, file: str | None, by: str, restores: int | None
) -> int:
    uow.changes.agents = True
    number: int = (uow.db.scalar(select(func.max(versions.c.number)).filter_by(name=new.name)) or 0) + 1
    columns = {"file": file, "restores": restores, "published_by": by, "published_at": uow.now}
    uow.db.execute(insert(versions).values(name=new.name, number=number, source=new.source, **columns))
    if number == 1:
        uow.db.execute(insert(workflows).values(name=new.name))
    uow.db.execute(update(workflows).filter_by(name=new.name).values(version=number))
    _set_timers(uow, new)
    detail = {"version": number} | ({"restores": restores} if restores else {})
    audit.record(uow, audit.AuditEntry(by, "workflow.publish", new.name, None, detail))
    return number


def _set_timers(uow: UnitOfWork, new: NewWorkflowVersion) -> None:
    """Bring a workflow's schedules in line with its cron triggers.

    A trigger that stays the same keeps its schedule, and so stays turned off if it is.
    """
    ours = (schedules.c.agent == new.name) & schedules.c.trigger.is_not(None)
    existing = dict(uow.db.execute(select(schedules.c.trigger, schedules.c.id).where(ours)).all())
    wanted = {hashlib.sha256(json_text.dump(it).encode()).hexdigest()[:16]: it for it in new.timers}
    for trigger in existing.keys() - wanted.keys():
        schedule_store.remove(uow, existing[trigger])
    uow.db.execute(update(schedules).where(ours).values(title=new.title))
    for trigger in wanted.keys() - existing.keys():
        cron, timezone, mission, input = wanted[trigger]
        place = ids.new_id(), missions.ensure_named(uow, mission), new.name, new.title
        schedule_store.add(uow, ScheduleRow(*place, cron, timezone, f"workflow {new.name}", input, trigger))
