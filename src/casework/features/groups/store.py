"""Read and store groups."""

from collections.abc import Collection
from functools import partial

from sqlalchemy import Connection, delete, insert, select

from casework.core.ledger.queries.common import AnyRow, PageRequest, found, page
from casework.core.ledger.tables import questions
from casework.core.ledger.unit_of_work import UnitOfWork
from casework.core.model.errors import Conflict, Invalid
from casework.core.model.records import Page
from casework.features.groups.models import GroupEdit, GroupRecord
from casework.features.groups.tables import group_members, groups
from casework.features.people.store import telling_listeners
from casework.features.people.tables import people


def one(db: Connection, name: str) -> GroupRecord:
    return _record(db, found(db.execute(select(groups).filter_by(name=name)).first(), "group", name))


def many(db: Connection, paging: PageRequest) -> Page[GroupRecord]:
    return page(db, select(groups), groups.c.name, paging, partial(_record, db))


def names(db: Connection) -> set[str]:
    return set(db.scalars(select(groups.c.name)))


def addresses_in(db: Connection, names: Collection[str]) -> set[str]:
    """Return the addresses among these names, together with the members of the groups among them."""
    members = select(group_members.c.email).where(group_members.c.name.in_(names))
    return {*(it for it in names if "@" in it or it == "owner"), *db.scalars(members)}


def save(uow: UnitOfWork, name: str, edit: GroupEdit) -> GroupRecord:
    revision = uow.db.scalar(select(groups.c.revision).filter_by(name=name)) or 0
    if edit.revision not in (None, revision):
        what = (
            "There is a group of this name already"
            if edit.revision == 0
            else "Somebody has changed this group"
        )
        raise Conflict(f"{what}, so nothing was saved. Look at it, and send your change again.")
    known = set(uow.db.scalars(select(people.c.email).where(people.c.email.in_(edit.members))))
    if strangers := sorted(set(edit.members) - known):
        raise Invalid.at(
            "The group is not valid", [(["members"], f"{strangers[0]} has no account. Invite them first")]
        )
    with telling_listeners(uow):
        _delete(uow, name)
        uow.db.execute(insert(groups).values(name=name, revision=revision + 1))
        if known:
            uow.db.execute(insert(group_members), [{"name": name, "email": it} for it in known])
    return one(uow.db, name)


def remove(uow: UnitOfWork, name: str) -> None:
    one(uow.db, name)
    naming_it = select(questions.c.step_id).where(
        questions.c.closed_at.is_(None), questions.c.terms.contains(f'"{name}"', autoescape=True)
    )
    if step_id := uow.db.scalar(naming_it.limit(1)):
        raise Conflict(
            f"The open question of step {step_id} names this group. Delete it once that is answered."
        )
    _delete(uow, name)


def _delete(uow: UnitOfWork, name: str) -> None:
    for table in (group_members, groups):
        uow.db.execute(delete(table).filter_by(name=name))


def _record(db: Connection, row: AnyRow) -> GroupRecord:
    members = select(group_members.c.email).filter_by(name=row.name).order_by(group_members.c.email)
    return GroupRecord(name=row.name, members=list(db.scalars(members)), revision=row.revision)
