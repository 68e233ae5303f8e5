"""The questions of reported steps. A controller's has an errand, which lasts until its step ends."""

from collections.abc import Container
from typing import NamedTuple

from sqlalchemy import delete, select, update

from casework.core.ledger.changes import attempts
from casework.core.ledger.changes import questions as question_changes
from casework.core.ledger.rows import OutputRow, QuestionRow, StepRow
from casework.core.ledger.tables import outputs, questions
from casework.core.ledger.unit_of_work import Books
from casework.core.model import ids, json_text
from casework.core.model.status import Status
from casework.kinds.controllers.contract_fields import Theirs, schema_of
from casework.kinds.controllers.report_models import Awaiting
from casework.kinds.controllers.store import mirrors
from casework.kinds.controllers.store.commit_state import RemoteJobs
from casework.kinds.controllers.store.mirrors import QUESTION, KnownStep, Mirror
from casework.kinds.controllers.tables import ErrandRow, errands


class Asked(Theirs):
    """The detail of a question's errand."""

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
    is_sentence = " " in awaiting.reason  # and not a code, such as human_input
    show = awaiting.reason if awaiting.show is None and is_sentence else awaiting.show
    return Wording(json_text.dump(schema_of(awaiting.fields)), None if show is None else json_text.dump(show))


def begin(
    mirror: Mirror, row: StepRow, their_id: str, awaiting: Awaiting, surfaces: Container[str] | None
) -> StepRow:
    """Ask at once, unless the form has to be fetched first."""
    books, has_surface = mirror.books, surfaces is not None and awaiting.surface in surfaces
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
        books.put(
            errands, ErrandRow(f"{row.id}-{QUESTION}", kind, asked.model_dump_json(exclude_defaults=True))
        )
    if not has_surface:
        return _ask(mirror, row, wording)
    if row.status == Status.AWAITING:
        books.flush()
        attempts.stop_waiting(books, row.id)
    RemoteJobs.of(books).to_sync.add(mirror.case.job_id)
    return mirror.put(row._replace(status=Status.ACTIVE, ended_at=None))


def ask_with(books: Books, errand: ErrandRow, asked: Asked, wording: Wording) -> None:
    """For an errand that has fetched its form."""
    if (found := _still_asking(books, errand)) is not None:
        mirror, known, row = found
        if wording.document is not None:
            known.outputs.append("")  # the id of none of theirs
            document = wording.document._replace(id=ids.output_id(row.id, len(known.outputs)))
            books.put(outputs, document)
            wording = wording._replace(document=document)
        books.put(
            errands, errand._replace(kind="answer", detail=asked.model_dump_json(exclude_defaults=True))
        )
        _ask(mirror, row, _resendable(wording, asked))
        mirror.keep_open()
        mirror.save()


def ask_again(books: Books, errand: ErrandRow, notice: str) -> None:
    """If the controller still waits for it."""
    if (found := _still_asking(books, errand)) is not None and found[1].status == Status.AWAITING:
        mirror, _, row = found
        old = QuestionRow(*books.db.execute(select(questions).filter_by(step_id=row.id)).one())
        anew = old._replace(asked_at=books.now, closed_at=None, answer=None, answered_by=None)
        if old.answer is not None:  # so that nobody has to write it again
            shown = {
                "question": json_text.parse("", old.show or "null"),
                "the_last_answer": json_text.parse("", old.answer),
            }
            anew = anew._replace(show=json_text.dump({k: v for k, v in shown.items() if v is not None}))
        _put(mirror, row, anew._replace(notice=notice))
        books.db.execute(update(errands).filter_by(id=errand.id).values(sent_at=None, notice=None))
        mirror.keep_open()
        mirror.save()


def _still_asking(books: Books, errand: ErrandRow) -> tuple[Mirror, KnownStep, StepRow] | None:
    books.flush()
    stored = books.db.execute(
        select(errands.c.kind, errands.c.detail, errands.c.sent_at).filter_by(id=errand.id)
    ).first()
    if stored is None or tuple(stored) != (errand.kind, errand.detail, errand.sent_at):
        return None
    if (mirror := mirrors.of_cases(books, [ids.case_of(errand.id)])[0]).is_over:
        books.db.execute(delete(errands).filter_by(id=errand.id))
        return None
    return mirror, *mirror.step(Asked.model_validate_json(errand.detail).step_id)


def _ask(mirror: Mirror, row: StepRow, wording: Wording) -> StepRow:
    question = QuestionRow(
        row.id, "question", wording.schema, "", wording.show, wording.notice, None, mirror.books.now
    )
    return _put(mirror, row, question._replace(document_id=wording.document and wording.document.id))


def _put(mirror: Mirror, row: StepRow, question: QuestionRow) -> StepRow:
    row = mirror.put(row._replace(status=Status.AWAITING, result=None, error=None, ended_at=None))
    with mirror.leased() as lease:
        question_changes.ask(mirror.books, lease, row, question)
    return row
