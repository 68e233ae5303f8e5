"""Keep track of the messages that have buttons."""

from sqlalchemy import Connection, delete, select

from casework.core.ledger.tables import questions
from casework.core.ledger.unit_of_work import UnitOfWork
from casework.core.model.records import QuestionRecord
from casework.features.inbox.store import IN_CONTEXT, record
from casework.features.slack.tables import SlackMessage, slack_messages

CHANGED = "slack"
_AT_ONCE = 20


def posted_for(db: Connection, notification_id: str) -> set[str]:
    """Return the questions that an earlier attempt of a notification has posted."""
    return set(db.scalars(select(slack_messages.c.step_id).filter_by(notification_id=notification_id)))


def one(db: Connection, channel: str, ts: str) -> SlackMessage | None:
    row = db.execute(select(slack_messages).filter_by(channel=channel, ts=ts)).first()
    return SlackMessage(*row) if row else None


def question(db: Connection, step_id: str) -> QuestionRecord | None:
    row = db.execute(IN_CONTEXT.where(questions.c.step_id == step_id)).first()
    return record(row) if row else None


def outdated(db: Connection) -> list[SlackMessage] | None:
    """Return some of the messages whose question has changed or gone, or None if there are no messages."""
    if db.scalar(select(slack_messages.c.ts).limit(1)) is None:
        return None
    has_changed = (
        questions.c.closed_at.is_not(None)
        | questions.c.asked_at.is_distinct_from(slack_messages.c.asked_at)
        | questions.c.terms.is_distinct_from(slack_messages.c.terms)
    )
    joined = select(slack_messages).outerjoin(questions, questions.c.step_id == slack_messages.c.step_id)
    return [SlackMessage(*row) for row in db.execute(joined.where(has_changed).limit(_AT_ONCE))]


def save(uow: UnitOfWork, message: SlackMessage) -> None:
    uow.put(slack_messages, message)
    uow.changes.topics.add(CHANGED)


def remove(uow: UnitOfWork, message: SlackMessage) -> None:
    uow.db.execute(delete(slack_messages).filter_by(channel=message.channel, ts=message.ts))


def announce_change(uow: UnitOfWork) -> None:
    """Have the messages updated now, and not at the next look."""
    uow.changes.topics.add(CHANGED)
