"""Keep the policies and their evidence, and answer a question under one."""

import random
from collections.abc import Mapping
from typing import Any, NamedTuple

from sqlalchemy import Connection, delete, insert, select, update

from casework.core.ledger.changes import audit
from casework.core.ledger.changes import questions as question_changes
from casework.core.ledger.queries.common import AnyRow, without_snapshot
from casework.core.ledger.rows import Lease, QuestionRow, StepRow
from casework.core.ledger.tables import jobs, questions, steps
from casework.core.ledger.unit_of_work import UnitOfWork
from casework.core.model import ids, limits
from casework.core.model.errors import Conflict
from casework.core.model.records import AUTONOMY
from casework.core.model.text import percent
from casework.features.autonomy import conditions
from casework.features.autonomy.evidence import Evidence
from casework.features.autonomy.history import History, PastAnswer
from casework.features.autonomy.models import AutonomyPolicy
from casework.features.autonomy.tables import evidence, policies
from casework.features.inbox.deputy import Asking
from casework.features.inbox.store import BY_JOB
from casework.features.notifications.store import announce

_chance = random.SystemRandom()  # An agent's code may seed the usual generator.


class Subject(NamedTuple):
    """This says what a policy is for."""

    mission_id: str
    agent: str
    question: str


@without_snapshot
def policy_for(db: Connection, subject: Subject) -> AutonomyPolicy | None:
    row = db.execute(select(policies).filter_by(**subject._asdict())).first()
    return _policy(row) if row else None


def policies_of(db: Connection, mission_id: str) -> list[AutonomyPolicy]:
    listed = select(policies).filter_by(mission_id=mission_id).order_by(policies.c.agent, policies.c.question)
    return list(map(_policy, db.execute(listed)))


def evidence_for(db: Connection, subject: Subject) -> dict[str, Evidence]:
    """Return the evidence of each version, the oldest first."""
    rows = db.execute(select(evidence).filter_by(**subject._asdict()).order_by(evidence.c.seen_at))
    return {it.version: Evidence(it.answered, it.corrected, it.alarm) for it in rows}


def automatic_versions(db: Connection) -> list[tuple[Subject, str]]:
    same = [policies.c[it] == evidence.c[it] for it in Subject._fields]
    rows = db.execute(select(evidence, policies.c.max_error).where(*same))
    return [
        (Subject(*it[:3]), it.version)
        for it in rows
        if Evidence(it.answered, it.corrected).shows_rate_below(it.max_error)
    ]


def past_answers(db: Connection, subject: Subject) -> list[PastAnswer]:
    """Return the latest answers that the mission's people gave to suggestions, in the order of giving."""
    own = questions.c
    query = (
        select(own.step_id, own.version, own.form_schema, own.initial, own.changed != "[]", own.asked_at)
        .select_from(BY_JOB.join(steps, steps.c.id == own.step_id))
        .where(jobs.c.mission_id == subject.mission_id, jobs.c.agent == subject.agent)
        .where(steps.c.title == subject.question, own.kind == "question", own.outside.is_(None))
        .where(own.changed.is_not(None), own.initial.is_not(None), own.version.is_not(None))
    )
    rows = db.execute(
        query.order_by(own.closed_at.desc(), own.step_id.desc()).limit(limits.AGREEMENT_ANSWERS)
    )
    return [PastAnswer(*it) for it in reversed(rows.all())]


def check_unchanged(uow: UnitOfWork, seen: Mapping[Subject, AutonomyPolicy | None]) -> None:
    for subject, was in seen.items():
        if policy_for(uow.db, subject) != was:
            raise Conflict(f"The policy for {subject.question!r} is no longer what you saw. Open it again.")


def save(uow: UnitOfWork, subject: Subject, policy: AutonomyPolicy | None, history: History | None) -> None:
    """Store a policy, or with None remove it. Without `history`, its evidence stays."""
    key = subject._asdict()
    uow.db.execute(delete(policies).filter_by(**key))
    if policy is not None:
        values = {"max_error": policy.max_error, "sample": policy.sample, "condition": policy.when}
        uow.db.execute(insert(policies).values(key | values))
    if policy is None or history is not None:
        uow.db.execute(delete(evidence).filter_by(**key))
    if history is not None:
        for version, known in history.versions.items():
            seen = {"version": version, "seen_at": history.seen_at[version]}
            uow.db.execute(insert(evidence).values(key | vars(known) | seen))
    uow.changes.missions.add(subject.mission_id)


def ask_or_answer(
    usual: Asking,
    subject: Subject,
    policy: AutonomyPolicy,
    answer: str | None,
    uow: UnitOfWork,
    lease: Lease,
    step: StepRow,
    question: QuestionRow,
) -> None:
    """Record a question that a policy covers, and answer it if its version has earned that.

    `answer` is None if the suggestion is not one that could be accepted.
    """
    uow.require_lease(lease)
    uow.lock_ledger()
    usual(uow, lease, step, question)
    if policy_for(uow.db, subject) != policy or question.version is None:
        return
    known = _evidence_of(uow, subject, policy, question.version)
    if answer is None or not known.shows_rate_below(policy.max_error) or _chance.random() < policy.sample:
        return
    question_changes.change_open(uow, step.id, untold_since=None)
    question_changes.answer(uow, step.id, answer, AUTONOMY, answer, ())
    uow.flush()
    uow.patch(steps, step.id, answered_by=None)
    detail = {"title": subject.question, "version": question.version, "max_error": policy.max_error}
    audit.record(
        uow, audit.AuditEntry(AUTONOMY, "question.answer_automatically", step.id, subject.mission_id, detail)
    )


def count_answer(uow: UnitOfWork, step_id: str, is_corrected: bool) -> None:
    job, db = uow.jobs[ids.job_of(step_id)], uow.db_of(step_id)
    asked = select(questions, steps.c.title).join(steps, steps.c.id == questions.c.step_id)
    row = db.execute(asked.where(questions.c.step_id == step_id)).one()
    subject = Subject(job.mission_id, job.agent, row.title)
    if None in (row.initial, row.version) or row.outside or (policy := policy_for(db, subject)) is None:
        return
    if not conditions.is_met(policy.when, row.form_schema, row.initial):
        return
    before = _evidence_of(uow, subject, policy, row.version)
    after = before.after(is_corrected, policy.max_error)
    _put(uow, subject, row.version, vars(after))
    was_automatic, is_automatic = (it.shows_rate_below(policy.max_error) for it in (before, after))
    if is_automatic and not was_automatic:
        limit = percent(policy.max_error)
        shown = f"{after.answered:,} answers show that fewer than {limit} of its suggestions are wrong"
        _tell(
            uow,
            subject,
            row.version,
            "began",
            f"{shown}. People now get a sample of {percent(policy.sample)}.",
        )
    elif was_automatic and not is_automatic:
        _tell(uow, subject, row.version, "ended", "People have corrected too many of the samples.")


def end_for_new_version(uow: UnitOfWork, subject: Subject, version: str) -> None:
    """Drop the evidence of a version that is automatic, since the agent has another now."""
    policy, known = policy_for(uow.db, subject), evidence_for(uow.db, subject).get(version)
    if policy and known and known.shows_rate_below(policy.max_error):
        _put(uow, subject, version, vars(Evidence()))
        _tell(uow, subject, version, "ended", "The agent's code, model or instructions have changed.")


def _evidence_of(uow: UnitOfWork, subject: Subject, policy: AutonomyPolicy, version: str) -> Evidence:
    """Return a version's evidence. One that is seen for the first time ends the autonomy of the others."""
    key = subject._asdict() | {"version": version}
    if row := uow.db.execute(select(evidence).filter_by(**key)).first():
        return Evidence(row.answered, row.corrected, row.alarm)
    for other, known in evidence_for(uow.db, subject).items():
        if known.shows_rate_below(policy.max_error):
            end_for_new_version(uow, subject, other)
    uow.db.execute(insert(evidence).values(key | vars(Evidence()) | {"seen_at": uow.now}))
    return Evidence()


def _put(uow: UnitOfWork, subject: Subject, version: str, columns: Mapping[str, Any]) -> None:
    uow.db.execute(update(evidence).filter_by(**subject._asdict(), version=version).values(columns))


def _tell(uow: UnitOfWork, subject: Subject, version: str, what: str, why: str) -> None:
    mission_id, agent, question = subject
    detail = {"title": question, "version": version, "why": why}
    audit.record(uow, audit.AuditEntry(AUTONOMY, f"autonomy.{what}", agent, mission_id, detail))
    now = "is now answered automatically" if what == "began" else "goes to people again"
    announce(
        uow,
        f"autonomy.{what}",
        mission_id,
        f"{question!r} of {agent} {now}",
        why,
        f"/missions/{mission_id}/quality",
    )


def _policy(row: AnyRow) -> AutonomyPolicy:
    return AutonomyPolicy(
        agent=row.agent, question=row.question, max_error=row.max_error, sample=row.sample, when=row.condition
    )
