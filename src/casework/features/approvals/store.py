"""Check and apply the terms of questions."""

from collections.abc import Iterable
from itertools import chain

from sqlalchemy import Connection, func, select, update

from casework.core.ledger.change_sets import NEWS_FOR_PEOPLE
from casework.core.ledger.changes.questions import already_closed
from casework.core.ledger.tables import questions
from casework.core.ledger.unit_of_work import UnitOfWork
from casework.core.model import ids
from casework.core.model.errors import AgentError, Conflict, Forbidden
from casework.core.model.records import Terms
from casework.core.model.text import suggest
from casework.features.groups import store as groups
from casework.features.people import store as people

_OPEN = questions.c.closed_at.is_(None)


def check_names(db: Connection, names: Iterable[str]) -> None:
    """Refuse a group that does not exist, since a misspelt one would exclude nobody."""
    known = groups.names(db)
    for name in names:
        if "@" not in name and name != "owner" and name not in known:
            advice = suggest(name, known) if known else "An admin makes groups under People."
            raise AgentError(f"{name!r} is neither an email address nor a group. {advice}")


def check_answerable(db: Connection, mission_id: str, title: str, terms: Terms) -> None:
    check_names(db, [*chain(*terms.by), *terms.exclude, *terms.escalate_to])
    able = allowed_among(db, terms, {"owner", *people.able_to_answer(db, mission_id)})
    if len(able) < terms.approvals:
        lack = f"needs {terms.approvals} approvals, and only {', '.join(sorted(able))} may give one"
        raise AgentError(
            f"{title!r} {lack if able else 'cannot be answered by anybody'}. Check `by` and `exclude`, and "
            "that those people are reviewers in this mission."
        )


def allowed_among(db: Connection, terms: Terms, addresses: set[str]) -> set[str]:
    """Return those of the addresses that may answer now."""
    added = terms.escalate_to if terms.escalated else []
    for names in terms.by:
        addresses = addresses & groups.addresses_in(db, [*names, *added])
    return addresses - groups.addresses_in(db, terms.exclude) - set(terms.approved_by)


def why_not_allowed(db: Connection, terms: Terms, address: str) -> str | None:
    if allowed_among(db, terms, {address}):
        return None
    if address in terms.approved_by:
        return "You have already approved this. The other approvals must come from other people."
    if address in groups.addresses_in(db, terms.exclude):
        return "You are excluded from answering this, so somebody else has to."
    added = terms.escalate_to if terms.escalated else []
    return f"Only {' and also '.join(' or '.join([*names, *added]) for names in terms.by)} may answer this."


def to_notify(
    db: Connection, mission_id: str, assignee: str | None, terms: Terms, usual: Iterable[str]
) -> list[str]:
    """Return who is to hear of a question with terms. `usual` are those who would hear of one without."""
    allowed = allowed_among(db, terms, people.able_to_answer(db, mission_id, wanting_mail=True))
    told = allowed if terms.by and assignee not in allowed else allowed & set(usual) or allowed
    return sorted(told | (allowed & groups.addresses_in(db, terms.escalate_to) if terms.escalated else set()))


def take_answer(uow: UnitOfWork, step_id: str, by: str, approval: str | None) -> Terms:
    """Check that a person may answer an open question, and return its terms.

    `approval` is the note of an answer that approves, and None for any other. An approval is counted in the
    terms. If it is not the last that they need, it is stored and the question stays open.
    """
    uow.flush()
    db, this = uow.db_of(step_id), questions.c.step_id == step_id
    row = db.execute(
        select(questions.c.terms, questions.c.closed_at, questions.c.answered_by).where(this)
    ).one()
    if row.closed_at is not None:
        raise already_closed(row.answered_by)
    terms = Terms.model_validate_json(row.terms or "{}")
    if row.terms and (why := why_not_allowed(db, terms, by)):
        raise (Conflict if by in terms.approved_by else Forbidden)(f"{why} Your answer was not used.")
    if approval is not None:
        terms.approved_by, terms.notes = [*terms.approved_by, by], [*terms.notes, approval]
        if terms.approvals > 1:
            db.execute(update(questions).where(this).values(terms=terms.to_json()))
            db.execute(update(questions).where(this, questions.c.assignee == by).values(assignee=None))
            uow.changes.changed.add(job_id := ids.job_of(step_id))
            uow.changes.missions.add(uow.jobs[job_id].mission_id)
    return terms


def next_follow_up(db: Connection) -> int | None:
    times = (
        db.scalar(select(func.min(column)).where(column.is_not(None), _OPEN))
        for column in (questions.c.remind_at, questions.c.escalate_at)
    )
    return min(filter(None, times), default=None)


def follow_up(uow: UnitOfWork) -> None:
    """Escalate the open questions whose time has come, and have people told of those and of reminders."""
    due = _OPEN & questions.c.escalate_at.is_not(None) & (questions.c.escalate_at <= uow.now)
    for step_id, stored in uow.db.execute(select(questions.c.step_id, questions.c.terms).where(due)).all():
        terms = Terms.model_validate_json(stored).model_copy(update={"escalated": True}).to_json()
        escalated = {"terms": terms, "escalate_at": None, "untold_since": uow.now}
        uow.db.execute(update(questions).filter_by(step_id=step_id).values(escalated))
        uow.changes.changed.add(ids.job_of(step_id))
    due = _OPEN & questions.c.remind_at.is_not(None) & (questions.c.remind_at <= uow.now)
    again = {"remind_at": uow.now + questions.c.remind_every, "reminders": questions.c.reminders + 1}
    uow.db.execute(update(questions).where(due).values(**again, untold_since=uow.now))
    uow.changes.topics.add(NEWS_FOR_PEOPLE)
