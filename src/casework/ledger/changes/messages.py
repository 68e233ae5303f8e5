"""The outbox: from new questions and warnings to messages, and from messages to attempts."""

from collections import defaultdict
from collections.abc import Collection
from typing import Any

from sqlalchemy import func, insert, select, update

from casework.ledger.books import Books
from casework.ledger.queries import budgets as budget_queries
from casework.ledger.queries import people
from casework.ledger.queries.questions import IN_CONTEXT, record
from casework.ledger.rows import MessageRow
from casework.ledger.tables import budgets, jobs, messages, questions
from casework.model import ids, json_text
from casework.model.clock import SECOND
from casework.model.records import QuestionRecord

GATHER = 3 * SECOND
"""How long a new question waits for others to share its message."""
LISTED = 20
_LEASE = 120 * SECOND
"""When an attempt that a crash cut off is made again."""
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
}


def gather(books: Books, channels: Collection[str], gap: int) -> int | None:
    """Turn the new questions into one message for each recipient, at most once in `gap`.

    Gives the time at which to do so, if that has not come.
    """
    _warn(books, channels)
    if (oldest := books.db.scalar(select(func.min(questions.c.untold_since)).where(_UNTOLD))) is None:
        return None
    last = books.db.scalar(select(func.max(messages.c.created_at))) if channels else None
    due_at: int = max(oldest + GATHER, 0 if last is None else last + gap)
    if due_at > books.now:
        return due_at
    for (channel, recipient), (count, listed) in _digests(books, channels).items():
        shown = [question.model_dump(mode="json", include=_SHOWN) for question in listed]
        _post(books, channel, recipient, "questions.waiting", {"count": count, "questions": shown})
    books.db.execute(update(questions).where(_UNTOLD).values(untold_since=None))
    return None


def _warn(books: Books, channels: Collection[str]) -> None:
    """Tell the people of each budget that has come near its limit. This does not wait for others."""
    books.flush()
    for budget in books.purse.budgets.several(
        books.db.scalars(select(budgets.c.id).where(budgets.c.untold)).all()
    ):
        budget.untold = False
        [shown] = budget_queries.among_scopes(books.db, [budget.id], books.now)
        for channel, recipient in _recipients(books, channels, budget.mission_id or "", None):
            _post(books, channel, recipient, "budget.warning", shown.model_dump(mode="json"))


def _post(books: Books, channel: str, recipient: str, type: str, data: dict[str, Any]) -> None:
    message = MessageRow(ids.new_id(), channel, recipient, json_text.dump([type, data]), 0)
    books.db.execute(insert(messages).values(**message._asdict(), due_at=books.now, created_at=books.now))


def _recipients(
    books: Books, channels: Collection[str], mission_id: str, assignee: str | None
) -> list[tuple[str, str]]:
    everybody = [
        *(("email", it) for it in people.to_notify(books.db, mission_id, assignee)),
        ("webhook", "webhook"),
    ]
    return [(channel, recipient) for channel, recipient in everybody if channel in channels]


def _digests(
    books: Books, channels: Collection[str]
) -> dict[tuple[str, str], tuple[int, list[QuestionRecord]]]:
    digests: defaultdict[tuple[str, str], tuple[int, list[QuestionRecord]]] = defaultdict(lambda: (0, []))
    news = IN_CONTEXT.where(_UNTOLD, questions.c.closed_at.is_(None))
    group = (jobs.c.mission_id, questions.c.assignee)
    groups = news.with_only_columns(*group, func.count()).group_by(*group)
    for mission_id, assignee, number in books.db.execute(groups).all() if channels else ():
        some = news.where(jobs.c.mission_id == mission_id, questions.c.assignee == assignee)
        first = [record(row) for row in books.db.execute(some.order_by(questions.c.step_id).limit(LISTED))]
        for recipient in _recipients(books, channels, mission_id, assignee):
            count, listed = digests[recipient]
            digests[recipient] = count + number, [*listed, *first][:LISTED]
    return digests


def take_due(books: Books, most: int) -> list[MessageRow]:
    """Count an attempt of each before it is made."""
    due = select(*(messages.c[name] for name in MessageRow._fields)).where(messages.c.due_at <= books.now)
    rows = [MessageRow(*row) for row in books.db.execute(due.order_by(messages.c.due_at).limit(most))]
    for row in rows:
        books.patch(messages, row.id, attempts=row.attempts + 1, due_at=books.now + _LEASE)
    books.flush()
    return rows


def conclude(books: Books, message_id: str, error: str | None, again_in: int | None) -> None:
    outcome: dict[str, Any] = {"error": error, "sent_at": None if error else books.now}
    then = {"due_at": None, "body": None} if again_in is None else {"due_at": books.now + again_in}
    books.patch(messages, message_id, **outcome, **then)
