"""Ask the questions of reported steps.

A controller's question has an outbox item, which lasts until its step ends.
"""

from collections.abc import Container
from typing import NamedTuple

from sqlalchemy import delete, select, update

from casework.core.ledger.changes import attempts
from casework.core.ledger.changes import questions as question_changes
from casework.core.ledger.rows import OutputRow, QuestionRow, StepRow
from casework.core.ledger.tables import outputs, questions
from casework.core.ledger.unit_of_work import UnitOfWork
from casework.core.model import ids, json_text
from casework.core.model.status import Status
from casework.kinds.controllers.contract_fields import ContractModel, schema_of
from casework.kinds.controllers.report_models import Awaiting
from casework.kinds.controllers.store import mirrors
from casework.kinds.controllers.store.commit_state import RemoteJobs
from casework.kinds.controllers.store.mirrors import QUESTION, CaseMirror, KnownStep
from casework.kinds.controllers.tables import OutboxRow, outbox


class Asked(ContractModel):
    """The detail of a question's outbox item."""

    case_id: str
    step_id: str
    surface: str
    action: str
    awaiting: Awaiting


class Wording(NamedTuple):
    schema: str
    show: str | None
    notice: str | None = None
    document: OutputRow | None = None


RESEND = "x-resend"
"""In the schema of a question that can be reopened, this says where a changed answer goes."""


def _resendable(wording: Wording, asked: Asked) -> Wording:
    if not asked.awaiting.reopenable:
        return wording
    where = asked.model_dump(include={"surface", "action", "step_id"})
    return wording._replace(schema=json_text.dump(json_text.parse("", wording.schema) | {RESEND: where}))


def wording_of(awaiting: Awaiting) -> Wording:
    is_sentence = " " in awaiting.reason  # A reason can also be a code, such as `human_input`.
    show = awaiting.reason if awaiting.show is None and is_sentence else awaiting.show
    return Wording(json_text.dump(schema_of(awaiting.fields)), None if show is None else json_text.dump(show))


def begin(
    mirror: CaseMirror, row: StepRow, their_id: str, awaiting: Awaiting, surfaces: Container[str] | None
) -> StepRow:
    """Ask at once, unless the form has to be fetched first."""
    uow, has_surface = mirror.uow, surfaces is not None and awaiting.surface in surfaces
    wording = wording_of(awaiting)
    if surfaces is not None:
        asked = Asked(
            case_id=mirror.their_id,
            step_id=their_id,
            surface=awaiting.surface,
            action=awaiting.action,
            awaiting=awaiting,
        )
        wording = _resendable(wording, asked)
        kind = "surface" if has_surface else "answer"
        uow.put(outbox, OutboxRow(f"{row.id}-{QUESTION}", kind, asked.model_dump_json(exclude_defaults=True)))
    if not has_surface:
        return _ask(mirror, row, wording)
    if row.status == Status.AWAITING:
        uow.flush()
        attempts.stop_waiting(uow, row.id)
    RemoteJobs.of(uow).to_sync.add(mirror.case.job_id)
    return mirror.put(row._replace(status=Status.ACTIVE, ended_at=None))


def ask_with(uow: UnitOfWork, outbox_item: OutboxRow, asked: Asked, wording: Wording) -> None:
    """Ask a question whose form has just been fetched from the controller."""
    if (found := _still_asking(uow, outbox_item)) is not None:
        mirror, known, row = found
        if wording.document is not None:
            known.outputs.append("")  # No output of the controller's has an empty id.
            document = wording.document._replace(id=ids.output_id(row.id, len(known.outputs)))
            uow.put(outputs, document)
            wording = wording._replace(document=document)
        uow.put(
            outbox, outbox_item._replace(kind="answer", detail=asked.model_dump_json(exclude_defaults=True))
        )
        _ask(mirror, row, _resendable(wording, asked))
        mirror.keep_open()
        mirror.save()


def ask_again(uow: UnitOfWork, outbox_item: OutboxRow, notice: str) -> None:
    """Open a question again, if the controller still waits for its answer."""
    if (found := _still_asking(uow, outbox_item)) is not None and found[1].status == Status.AWAITING:
        mirror, _, row = found
        old = QuestionRow(*uow.db.execute(select(questions).filter_by(step_id=row.id)).one())
        anew = old._replace(asked_at=uow.now, closed_at=None, answer=None, answered_by=None)
        if old.answer is not None:  # The earlier answer is kept, so that nobody has to write it again.
            shown = {
                "question": json_text.parse("", old.show or "null"),
                "the_last_answer": json_text.parse("", old.answer),
            }
            anew = anew._replace(show=json_text.dump({k: v for k, v in shown.items() if v is not None}))
        _put(mirror, row, anew._replace(notice=notice))
        uow.db.execute(update(outbox).filter_by(id=outbox_item.id).values(sent_at=None, notice=None))
        mirror.keep_open()
        mirror.save()


def _still_asking(uow: UnitOfWork, outbox_item: OutboxRow) -> tuple[CaseMirror, KnownStep, StepRow] | None:
    uow.flush()
    stored = uow.db.execute(
        select(outbox.c.kind, outbox.c.detail, outbox.c.sent_at).filter_by(id=outbox_item.id)
    ).first()
    if stored is None or tuple(stored) != (outbox_item.kind, outbox_item.detail, outbox_item.sent_at):
        return None
    if (mirror := mirrors.of_cases(uow, [ids.case_of(outbox_item.id)])[0]).is_over:
        uow.db.execute(delete(outbox).filter_by(id=outbox_item.id))
        return None
    return mirror, *mirror.step(Asked.model_validate_json(outbox_item.detail).step_id)


def _ask(mirror: CaseMirror, row: StepRow, wording: Wording) -> StepRow:
    question = QuestionRow(
        row.id, "question", wording.schema, "", wording.show, wording.notice, None, mirror.uow.now
    )
    return _put(mirror, row, question._replace(document_id=wording.document and wording.document.id))


def _put(mirror: CaseMirror, row: StepRow, question: QuestionRow) -> StepRow:
    row = mirror.put(row._replace(status=Status.AWAITING, result=None, error=None, ended_at=None))
    with mirror.leased() as lease:
        question_changes.ask(mirror.uow, lease, row, question)
    return row
