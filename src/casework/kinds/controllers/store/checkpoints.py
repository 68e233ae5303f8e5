"""A reported step at the gate: finding where it stands, and taking it through."""

from typing import NamedTuple

from sqlalchemy import select

from casework.core.ledger import bulk
from casework.core.ledger.changes import attempts
from casework.core.ledger.changes.attempts import RulesChanged
from casework.core.ledger.hooks import GateRequest
from casework.core.ledger.rows import NewCase, StepRow
from casework.core.ledger.tables import cases, questions
from casework.core.ledger.unit_of_work import UnitOfWork
from casework.core.model import ids, json_text
from casework.core.model.errors import Conflict
from casework.core.model.failure import Failure
from casework.core.model.status import OPEN, Status
from casework.features.budgets.tables import holds
from casework.features.budgets.tracker import BudgetTracker
from casework.kinds.controllers.report_models import Checkpoint, Verdict
from casework.kinds.controllers.store import mirrors
from casework.kinds.controllers.store.commit_state import RemoteJobs
from casework.kinds.controllers.store.mirrors import CaseMirror, Crossed, KnownStep
from casework.kinds.controllers.store.reports import count_costs
from casework.kinds.controllers.tables import OutboxRow, outbox


class CheckpointRequest(NamedTuple):
    checkpoint: Checkpoint
    digest: str
    """This is a fingerprint of all that the checkpoint brings."""
    outbox_item: str | None
    """For a controller, this holds what it takes to tell it later how a pause has ended."""


class StepAtGate(NamedTuple):
    """A reported step that is about to be judged, with what the rules can read of it."""

    step: StepRow
    cost: int
    case_cost: int
    context: tuple[str, ...]
    """These are the step's job and case, as `RuleContext` takes them."""


def arrive(uow: UnitOfWork, job_id: str, arrival: CheckpointRequest, insist: bool) -> Verdict | StepAtGate:
    """Record that a step has come to the gate, and return its verdict if that is settled.

    With `insist`, a step behind others' reservations is judged again although nothing has woken it.
    """
    asked = arrival.checkpoint
    mirror = _mirror_of(uow, job_id, asked.case_id)
    known, row = _step_of(mirror, asked)
    if is_new := asked.phase not in known.gate:
        if known.is_at_gate:
            raise Conflict(
                f"The step {asked.step_id!r} has not yet been allowed before its effect. Wait for that."
            )
        known.gate[asked.phase] = Crossed(digest=arrival.digest)
        row = _describe(mirror, known, row, asked)
    elif known.gate[asked.phase].digest != arrival.digest:
        raise Conflict(
            f"The step {asked.step_id!r} came to the gate with other values before. "
            "Give each time its own occurrence_id."
        )
    if (verdict := _settled(mirror, known, row, asked, is_new=is_new, insist=insist)) is not None:
        if is_new:
            _note(mirror, verdict, arrival)
        return verdict
    mirror.save()
    uow.flush()
    job, case = uow.jobs[job_id], mirror.case
    title, metadata = bulk.select_by_id(uow.db, cases, ("title", "metadata"), [case.id])[0]
    context = job.title, job.agent, job.started_by, case.id, title, case.lane, metadata, "null"
    return StepAtGate(row, known.cost, case.cost, context)


def cross(
    uow: UnitOfWork, job_id: str, arrival: CheckpointRequest, arguments: str, gate_request: GateRequest
) -> Verdict | RulesChanged:
    asked = arrival.checkpoint
    mirror = _mirror_of(uow, job_id, asked.case_id)
    known, row = _step_of(mirror, asked)
    if (verdict := _settled(mirror, known, row, asked, is_new=False, insist=True)) is not None:
        return verdict
    if (rules_revision := uow.missions[uow.jobs[job_id].mission_id].policy) != gate_request.rules_revision:
        return RulesChanged(rules_revision)
    mirror.move(Status.ACTIVE)
    was, row = row.status, row._replace(attempts=1, started_at=row.started_at or uow.now, wake_at=None)
    with mirror.leased() as lease:
        if asked.phase == "before":
            row = row._replace(status=Status.ACTIVE, arguments=arguments, estimate=gate_request.max_cost.cost)
            recorded = attempts.begin(uow, lease, row, gate_request._replace(was=was))
        else:
            row = row._replace(status=Status.COMPLETED, arguments=arguments, ended_at=uow.now)
            recorded = attempts.end(uow, lease, row, None, gate_request.ruling)
    assert isinstance(recorded, StepRow)
    mirror.rows[row.id], known.gate[asked.phase].allowed = recorded, recorded is row
    if recorded is row and asked.phase == "before":
        known.reserved = gate_request.max_cost.reserves
    elif asked.cost is not None and known.reserved:
        known.reserved = False
        BudgetTracker.of(uow).release(job_id, ids.attempt_id(row.id, 1))
    if recorded is row and asked.phase == "after" and known.status == Status.PENDING:
        # A pending step has not been in any report yet.
        known.status = Status.COMPLETED
    verdict = _settled(mirror, known, recorded, asked, is_new=False, insist=False)
    assert verdict is not None
    _note(mirror, verdict, arrival)
    return verdict


def _mirror_of(uow: UnitOfWork, job_id: str, their_id: str) -> CaseMirror:
    if stored := mirrors.stored_cases(uow, job_id, [their_id]):
        return mirrors.load(uow, [stored[their_id]])[their_id]
    return mirrors.add(uow, job_id, {their_id: NewCase("work", their_id, "", "{}", "null")})[their_id]


def _step_of(mirror: CaseMirror, asked: Checkpoint) -> tuple[KnownStep, StepRow]:
    """Return the step of a checkpoint.

    Its first occurrence is the reported step itself, and any other is a step of its own.
    """
    name, occurrence, first = asked.step_id, asked.occurrence_id or "", mirror.known.steps.get(asked.step_id)
    is_used = first and (first.gate or first.asked or (asked.phase == "before" and first.status not in OPEN))
    if first is not None and first.occurrence != occurrence and is_used:
        name = f"{name}\n{occurrence}"
    mirror.check_room([name])
    known, row = mirror.step(name)
    known.occurrence = occurrence
    return known, row if row.id in mirror.rows or first is None else row._replace(
        title=mirror.step(asked.step_id)[1].title
    )


def _describe(mirror: CaseMirror, known: KnownStep, row: StepRow, asked: Checkpoint) -> StepRow:
    row = row._replace(
        title=asked.title or row.title, effect=asked.effect or row.effect, error=None, ended_at=None
    )
    if asked.phase == "before":
        row = mirror.put(row._replace(status=Status.PENDING))
    else:
        row = mirror.put(row._replace(status=Status.ACTIVE, result=json_text.dump(asked.result)))
    uow = mirror.uow
    count_costs(uow, RemoteJobs.of(uow).reported[mirror.case.job_id], mirror.charge(known, row, asked.cost))
    return row


def _settled(
    mirror: CaseMirror, known: KnownStep, row: StepRow, asked: Checkpoint, *, is_new: bool, insist: bool
) -> Verdict | None:
    """Return the verdict if it is settled already, or None if the rules and the budgets have to decide."""
    uow = mirror.uow
    if known.gate[asked.phase].allowed:
        return Verdict(decision="allow", reason=None, step_id=row.id)
    if mirror.is_over or row.status not in OPEN:
        if is_new:
            mirror.end(known, row, Status.CANCELLED)
        return Verdict(decision="stop", reason=_why_over(mirror), step_id=row.id)
    uow.flush()
    reason = None
    if row.status == Status.AWAITING and (row.wake_at is None or uow.now < row.wake_at):
        reason = uow.db.scalar(select(questions.c.notice).filter_by(step_id=row.id))
    elif uow.jobs[mirror.case.job_id].paused and asked.phase == "before":
        reason = "The job is paused."
    elif not insist and uow.db.execute(select(holds).filter_by(step_id=row.id)).first():
        reason = "Other steps have reserved what is left of a budget."
    return None if reason is None else Verdict(decision="pause", reason=reason, step_id=row.id)


def _why_over(mirror: CaseMirror) -> str:
    mirror.uow.flush()
    for case_id in (mirror.case.id, ids.root_id(mirror.case.job_id)):
        if error := mirror.uow.db.scalar(select(cases.c.error).filter_by(id=case_id)):
            return Failure.model_validate_json(error).message
    return "Its case has ended."


def _note(mirror: CaseMirror, verdict: Verdict, arrival: CheckpointRequest) -> None:
    uow, job = mirror.uow, RemoteJobs.of(mirror.uow).next_calls[mirror.case.job_id]
    if not mirror.is_over:
        mirror.keep_open()
    elif mirror.case.status in OPEN:
        mirror.close(Status.CANCELLED, None)
    if verdict.decision == "pause" and arrival.outbox_item is not None:
        uow.put(
            outbox, OutboxRow(f"{verdict.step_id}-{arrival.checkpoint.phase}", "gate", arrival.outbox_item)
        )
        job.follow_at = job.follow_at or uow.now
    mirror.save()
