"""Keep the outbox: turn new questions and warnings into messages, and count the attempts to send them."""

import json
from collections import defaultdict
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any, NamedTuple

from sqlalchemy import Connection, delete, func, insert, select, update

from casework.core.ledger.change_sets import NEWS_FOR_PEOPLE
from casework.core.ledger.queries.common import AnySelect, PageRequest, as_record, page
from casework.core.ledger.tables import jobs, questions
from casework.core.ledger.unit_of_work import UnitOfWork
from casework.core.model import ids, json_text
from casework.core.model.clock import SECOND
from casework.core.model.records import Page, QuestionRecord, Terms
from casework.core.model.roles import Role
from casework.core.model.text import clean_title
from casework.features.approvals import store as approvals
from casework.features.budgets import store as budget_store
from casework.features.budgets.tables import budgets
from casework.features.budgets.tracker import BudgetTracker
from casework.features.inbox.store import IN_CONTEXT, LEAST_ROLE, record
from casework.features.notifications.channel import OUTSIDE, Channel
from casework.features.notifications.models import NotificationRecord
from casework.features.notifications.tables import MessageRow, messages, notices
from casework.features.people import store as people_store

GATHER = 3 * SECOND
"""This says how long a new question waits for others to share its message."""
LISTED = 20
_EMAIL, _DIGEST = "email", "questions.waiting"
_LEASE = 120 * SECOND
"""This says when an attempt that a crash cut off is made again."""
_UNTOLD = questions.c.untold_since.is_not(None)
_SHOWN = {
    "step_id",
    "case_id",
    "job_id",
    "mission_id",
    "title",
    "case_title",
    "job_title",
    "assignee",
    "due_at",
    "kind",
    "least_role",
    "reminders",
}


_OPEN = IN_CONTEXT.where(questions.c.closed_at.is_(None))


Channels = Collection[Channel[Any]]


class Audience(NamedTuple):
    """This says who can deal with something, and so who is told of it."""

    mission_id: str
    assignee: str | None
    role: Role
    terms: str | None = None


def gather(uow: UnitOfWork, channels: Channels, gap: int) -> int | None:
    """Turn the new questions into one message for each recipient, at most once in `gap`.

    Gives the time at which to do so, if that has not come.
    """
    _warn(uow, channels)
    _mail_links(uow, channels)
    _queue_notices(uow, channels)
    if (oldest := uow.db.scalar(select(func.min(questions.c.untold_since)).where(_UNTOLD))) is None:
        return None
    last = (
        uow.db.scalar(select(func.max(messages.c.created_at)).where(messages.c.type == _DIGEST))
        if channels
        else None
    )
    due_at: int = max(oldest + GATHER, 0 if last is None else last + gap)
    if due_at > uow.now:
        return due_at
    for (channel, recipient), (count, listed) in _digests(uow, channels).items():
        shown = [
            it.model_dump(mode="json", include=_SHOWN | {"notice"} if it.kind == "budget" else _SHOWN)
            for it in listed
        ]
        post(uow, channel, recipient, _DIGEST, {"count": count, "questions": shown})
    uow.db.execute(update(questions).where(_UNTOLD).values(untold_since=None))
    return None


@contextmanager
def notifying_new_recipients(uow: UnitOfWork) -> Iterator[None]:
    """Wrap a change to people. If open questions then fall to somebody else, notify of them again."""
    uow.flush()
    groups = [(it, theirs, set(_addresses_of(uow, it))) for it, _, theirs in _by_audience(uow, _OPEN)]
    yield
    for audience, theirs, before in groups:
        after = set(_addresses_of(uow, audience))
        if after - before and (before - after or not before):
            _tell_again(uow, theirs)


def notify_of_everything_open(uow: UnitOfWork) -> None:
    """Tell a new channel of the open questions, and of the budgets that are nearly spent."""
    _tell_again(uow, _OPEN)
    for budget in BudgetTracker.of(uow).budgets.several(uow.db.scalars(select(budgets.c.id)).all()):
        budget.untold = BudgetTracker.of(uow).renewed(budget).nearly_spent and not budget.id.startswith(
            "jobs/"
        )


def announce(uow: UnitOfWork, type: str, mission_id: str | None, subject: str, text: str, path: str) -> None:
    """Tell a mission's operators of something, or without a mission the admins. `path` is its page."""
    data = {"mission_id": mission_id, "subject": clean_title(subject), "text": text, "path": path}
    uow.db.execute(insert(notices).values(id=ids.new_id(), type=type, data=json_text.dump(data)))
    uow.changes.topics.add(NEWS_FOR_PEOPLE)


def take_due(uow: UnitOfWork, most: int) -> list[MessageRow]:
    """Count an attempt of each before it is made."""
    due = select(*(messages.c[name] for name in MessageRow._fields)).where(messages.c.due_at <= uow.now)
    rows = [MessageRow(*row) for row in uow.db.execute(due.order_by(messages.c.due_at).limit(most))]
    for row in rows:
        uow.patch(messages, row.id, attempts=row.attempts + 1, due_at=uow.now + _LEASE)
    allowed = {row.id: _as_they_may_see_it(uow, row) for row in rows}
    uow.flush()
    for message_id in (it for it, row in allowed.items() if row is None):
        conclude(uow, message_id, "Its recipient may no longer see this.", None)
    return [row for row in allowed.values() if row is not None]


def conclude(uow: UnitOfWork, message_id: str, error: str | None, again_in: int | None) -> None:
    outcome: dict[str, Any] = {"error": error, "sent_at": None if error else uow.now}
    then = {"due_at": None, "body": None} if again_in is None else {"due_at": uow.now + again_in}
    uow.patch(messages, message_id, **outcome, **then)


def listing(db: Connection, paging: PageRequest) -> Page[NotificationRecord]:
    return page(
        db, select(messages), messages.c.id, paging, partial(as_record, NotificationRecord), descending=True
    )


def next_due(db: Connection) -> int | None:
    due_at: int | None = db.scalar(select(func.min(messages.c.due_at)).where(messages.c.due_at.is_not(None)))
    return due_at


def _warn(uow: UnitOfWork, channels: Channels) -> None:
    """Tell the people of each budget that has come near its limit. This does not wait for others."""
    uow.flush()
    for budget in BudgetTracker.of(uow).budgets.several(
        uow.db.scalars(select(budgets.c.id).where(budgets.c.untold)).all()
    ):
        budget.untold = False
        [shown] = budget_store.among_scopes(uow.db, [budget.id], uow.now)
        for channel, recipient in _recipients(uow, channels, _audience_of(budget.mission_id)):
            post(uow, channel, recipient, "budget.warning", shown.model_dump(mode="json"))


def _queue_notices(uow: UnitOfWork, channels: Channels) -> None:
    for notice in uow.db.execute(select(notices).order_by(notices.c.id)).all():
        data = json.loads(notice.data)
        for channel, recipient in _recipients(uow, channels, _audience_of(data["mission_id"])):
            post(uow, channel, recipient, notice.type, data)
        uow.db.execute(delete(notices).filter_by(id=notice.id))


def _mail_links(uow: UnitOfWork, channels: Channels) -> None:
    """Mail each new link and reminder to its outsider.

    The mission's people hear of such a question only once its link no longer works or it has been escalated.
    """
    if not any(it.name == _EMAIL for it in channels):
        return
    for row in uow.db.execute(_OPEN.where(_UNTOLD, questions.c.link_expires_at > uow.now)).all():
        if row.link_mailed != row.reminders:
            data = {"step_id": row.step_id, "title": row.title, "reminders": row.reminders}
            post(uow, _EMAIL, row.outside, OUTSIDE, data)
            uow.changes.changed.add(ids.job_of(row.step_id))
        untold = row.untold_since if Terms.model_validate_json(row.terms or "{}").escalated else None
        uow.db.execute(
            update(questions)
            .filter_by(step_id=row.step_id)
            .values(link_mailed=row.reminders, untold_since=untold)
        )


def _with_link(uow: UnitOfWork, message: MessageRow, data: dict[str, Any]) -> MessageRow | None:
    """Put the question's link into a message to an outsider, unless it no longer works."""
    row = uow.db.execute(
        _OPEN.where(questions.c.step_id == data["step_id"], questions.c.link_expires_at > uow.now)
    ).first()
    if row is None or row.outside != message.recipient:
        return None
    return message._replace(
        body=json_text.dump([OUTSIDE, data | {"token": row.link_token, "expires_at": row.link_expires_at}])
    )


def post(
    uow: UnitOfWork, channel: str, recipient: str, type: str, data: dict[str, Any], *, apart: int = 0
) -> None:
    """Queue one message. With `apart`, it is due that long after the last one of its type."""
    message, due_at = MessageRow(ids.new_id(), channel, recipient, json_text.dump([type, data]), 0), uow.now
    if apart:
        last = (
            select(messages.c.due_at)
            .where(messages.c.due_at > uow.now - apart)
            .filter_by(type=type, attempts=0)
        )
        due_at = (uow.db.scalar(last.order_by(messages.c.due_at.desc()).limit(1)) or uow.now - apart) + apart
    uow.db.execute(insert(messages).values(**message._asdict(), type=type, due_at=due_at, created_at=uow.now))
    uow.changes.topics.add(NEWS_FOR_PEOPLE)


def _audience_of(mission_id: str | None) -> Audience:
    """Return who can change a budget of this mission, or without a mission one that spans them all."""
    return Audience(mission_id or "", None, Role.ADMIN if mission_id is None else Role.OPERATOR)


def _addresses_of(uow: UnitOfWork, audience: Audience) -> list[str]:
    mission_id, assignee, role, terms = audience
    usual = people_store.to_notify(uow.db, mission_id, assignee, role)
    if terms is None:
        return usual
    return approvals.to_notify(uow.db, mission_id, assignee, Terms.model_validate_json(terms), usual)


def _recipients(uow: UnitOfWork, channels: Channels, audience: Audience) -> list[tuple[str, str]]:
    """Return the name of a channel and a recipient for each message that the audience is to get."""
    addresses = _addresses_of(uow, audience)
    return [
        (it.name, recipient) for it in channels for recipient in (addresses if it.is_personal else [it.name])
    ]


def _by_audience(uow: UnitOfWork, chosen: AnySelect) -> Iterator[tuple[Audience, int, AnySelect]]:
    """Yield each audience of these questions, how many of them are for it, and a query for those."""
    each = chosen.with_only_columns(
        jobs.c.mission_id, questions.c.assignee, LEAST_ROLE, questions.c.terms
    ).subquery()
    for mission_id, assignee, role, terms, number in uow.db.execute(
        select(each, func.count()).group_by(*each.c)
    ).all():
        theirs = chosen.where(
            jobs.c.mission_id == mission_id,
            questions.c.assignee == assignee,
            LEAST_ROLE.in_([role]),
            questions.c.terms == terms,
        )
        yield Audience(mission_id, assignee, Role(role), terms), number, theirs


def _digests(uow: UnitOfWork, channels: Channels) -> dict[tuple[str, str], tuple[int, list[QuestionRecord]]]:
    digests: defaultdict[tuple[str, str], tuple[int, list[QuestionRecord]]] = defaultdict(lambda: (0, []))
    for audience, number, theirs in _by_audience(uow, _OPEN.where(_UNTOLD)) if channels else ():
        first = [record(row) for row in uow.db.execute(theirs.order_by(questions.c.step_id).limit(LISTED))]
        for recipient in _recipients(uow, channels, audience):
            count, listed = digests[recipient]
            digests[recipient] = count + number, [*listed, *first][:LISTED]
    return digests


def _tell_again(uow: UnitOfWork, chosen: AnySelect) -> None:
    step_ids = chosen.with_only_columns(questions.c.step_id).correlate(None)
    uow.db.execute(update(questions).where(questions.c.step_id.in_(step_ids)).values(untold_since=uow.now))
    uow.changes.topics.add(NEWS_FOR_PEOPLE)


def _as_they_may_see_it(uow: UnitOfWork, message: MessageRow) -> MessageRow | None:
    """Leave out of a queued email what its recipient has since lost the right to see."""
    if not any(it.name == message.channel and it.is_personal for it in uow.extensions.all(Channel)):
        return message
    type, data = json.loads(message.body)
    if type == OUTSIDE:
        return _with_link(uow, message, data)
    if "subject" in data:
        mission_id, _, role, _ = _audience_of(data["mission_id"])
        role = Role(data.get("least_role", role))
        return message if people_store.can_answer(uow.db, mission_id, message.recipient, role) else None
    if type == "budget.warning":
        budget = BudgetTracker.of(uow).budgets.get(data["scope"])
        mission_id, _, role, _ = _audience_of(budget.mission_id if budget else None)
        return message if people_store.can_answer(uow.db, mission_id, message.recipient, role) else None
    visible = [
        it
        for it in data["questions"]
        if people_store.can_answer(
            uow.db, it["mission_id"], message.recipient, it.get("least_role", Role.REVIEWER)
        )
    ]
    count = data["count"] - len(data["questions"]) + len(visible)
    return (
        message._replace(body=json_text.dump([type, {"count": count, "questions": visible}]))
        if visible
        else None
    )
