"""Carry out what the rules decide, and take people's approvals."""

from sqlalchemy import ColumnElement, select, update

from casework.core.ledger.changes import questions, steps, warnings
from casework.core.ledger.changes.cancelling import cancel_case
from casework.core.ledger.columns import within
from casework.core.ledger.rows import Lease, QuestionRow, StepRow
from casework.core.ledger.tables import questions as questions_table
from casework.core.ledger.tables import steps as steps_table
from casework.core.ledger.unit_of_work import UnitOfWork
from casework.core.model import ids, json_text
from casework.core.model.errors import AgentError
from casework.core.model.failure import Failure
from casework.core.model.records import Terms
from casework.core.model.status import Status
from casework.features.approvals import store as approvals
from casework.features.rules.models import Match, Ruling
from casework.features.rules.tables import DecisionRow, decisions

_APPROVAL = json_text.dump(
    {
        "type": "object",
        "properties": {
            "approved": {"type": "boolean", "description": "A refusal ends the case."},
            "note": {"type": "string", "maxLength": 2_000},
        },
        "required": ["approved"],
    }
)


def passes(uow: UnitOfWork, step_id: str, ruling: Ruling) -> bool:
    """Return whether the step may go on: the rules allow it, or a person has approved exactly this."""
    if ruling.decision == "allow":
        _record(uow, step_id, ruling)
        return True
    return ruling.decision == "pause" and any(
        approved and covers == ruling.covers for approved, covers in _standing(uow, step_id, ruling.phase)
    )


def enforce(uow: UnitOfWork, lease: Lease, step: StepRow, ruling: Ruling) -> StepRow:
    """Put the step in the inbox, or end its case. A result that it already has is kept."""
    if ruling.decision == "stop":
        _record(uow, step.id, ruling)
        moment = "before it ran" if ruling.phase == "before" else "after it had run"
        why = f"{_names(ruling.matches)} stopped {step.title!r} {moment}."
        error = Failure(type="Stopped", message=why[0].upper() + why[1:]).to_json()
        step = step._replace(status=Status.CANCELLED, error=error, ended_at=uow.now)
        steps.save(uow, lease, step)
        cancel_case(uow, uow.require_lease(lease), error)
        return step
    notices, terms = [_notice(match) for match in ruling.matches], _terms(uow, step.id, ruling)
    if ruling.phase == "after":
        # The step has had its effect, so it waits for an admin's help rather than fail.
        try:
            check_answerable(uow, step, ruling)
        except AgentError as error:
            notices.append(str(error))
            warnings.add(uow, lease, str(error))
    if _standing(uow, step.id, ruling.phase):
        notices.insert(0, "The arguments are no longer those that were approved.")
        uow.db_of(step.id).execute(update(decisions).where(_of(step.id, ruling.phase)).values(covers=None))
    if ruling.phase == "after":
        notices.append("The step has already run. The case gets its result only if you approve.")
    _record(uow, step.id, ruling)
    step = step._replace(status=Status.AWAITING, ended_at=None)
    question = QuestionRow(
        step.id, "rule", _APPROVAL, "", ruling.show, " ".join(notices), None, uow.now, terms=terms.to_json()
    )
    questions.ask(uow, lease, step, question)
    return step


def answer(
    uow: UnitOfWork, step_id: str, asked_at: int, values: str, by: str, approved: bool, note: str
) -> None:
    uow.flush()
    if uow.db_of(step_id).scalar(select(questions_table.c.asked_at).filter_by(step_id=step_id)) != asked_at:
        raise questions.asked_anew()
    terms = approvals.take_answer(uow, step_id, by, note if approved else None)
    if approved and len(terms.approved_by) < terms.approvals:
        return
    questions.answer(uow, step_id, values, by, None, ())
    if approved:
        by, note = " and ".join(terms.approved_by), " ".join(filter(None, terms.notes))
    asked = within(decisions.c.id, step_id) & decisions.c.covers.is_not(None) & decisions.c.approved.is_(None)
    rules = uow.db_of(step_id).execute(select(decisions.c.rule, decisions.c.version).where(asked)).all()
    uow.db_of(step_id).execute(
        update(decisions).where(asked).values(approved=approved, answered_by=by, note=note or None)
    )
    if not approved:
        title = uow.db_of(step_id).scalar(select(steps_table.c.title).filter_by(id=step_id))
        named = " and ".join(_name(*rule) for rule in rules)
        error = Failure(type="Refused", message=f"{by} refused {title!r} under {named}. {note}".strip())
        uow.patch(steps_table, step_id, error=error.to_json())
        cancel_case(uow, uow.cases[ids.case_of(step_id)], error.to_json())


def check_answerable(uow: UnitOfWork, step: StepRow, ruling: Ruling) -> None:
    """Raise `AgentError` if a pause would ask for approvals that the mission's people cannot give."""
    if ruling.decision == "pause" and (terms := _terms(uow, step.id, ruling)) != Terms():
        mission_id = uow.jobs[ids.job_of(step.id)].mission_id
        approvals.check_answerable(uow.db_of(step.id), mission_id, f"The approval of {step.title}", terms)


def _terms(uow: UnitOfWork, step_id: str, ruling: Ruling) -> Terms:
    """Return terms that satisfy every rule that pauses the step."""
    rules, job = [match.rule for match in ruling.matches], uow.jobs[ids.job_of(step_id)]
    exclude = [name for rule in rules for name in rule.exclude]
    if any(rule.exclude_starter for rule in rules):
        starters = job.started_by, uow.jobs[job.top_job_id].started_by
        exclude += [it for it in starters if "@" in it or it == "owner"]
    return Terms(
        by=[rule.by for rule in rules if rule.by],
        exclude=list(dict.fromkeys(exclude)),
        approvals=max(rule.approvals for rule in rules),
    )


def _of(step_id: str, phase: str) -> ColumnElement[bool]:
    return within(decisions.c.id, step_id) & (decisions.c.phase == phase) & decisions.c.covers.is_not(None)


def _standing(uow: UnitOfWork, step_id: str, phase: str) -> list[tuple[bool | None, str]]:
    query = select(decisions.c.approved, decisions.c.covers).where(_of(step_id, phase))
    return [(approved, covers) for approved, covers in uow.db_of(step_id).execute(query)]


def _record(uow: UnitOfWork, step_id: str, ruling: Ruling) -> None:
    for scope, rule, error in ruling.matches:
        row = DecisionRow(
            f"{step_id}-{ids.new_id()}",
            uow.now,
            ruling.phase,
            ruling.decision,
            scope,
            rule.name,
            rule.version,
            rule.when,
            error,
            ruling.covers,
        )
        uow.put(decisions, row)


def _name(rule: str, version: int) -> str:
    return f"the rule {rule!r} (version {version})"


def _names(matches: list[Match]) -> str:
    return " and ".join(_name(match.rule.name, match.rule.version) for match in matches)


def _notice(match: Match) -> str:
    if match.error:
        return f"The rule {match.rule.name!r} could not be evaluated, so a person decides. {match.error}"
    return f"The rule {match.rule.name!r} asks for a person when {match.rule.when}."
