"""Read what a turn needs of its thread: its files, its past, and the time that it has waited for people."""

import json
from collections import defaultdict
from collections.abc import Iterator, Sequence

from sqlalchemy import Connection, func, select

from casework.core.ledger.columns import within
from casework.core.ledger.queries.common import AnyRow
from casework.core.ledger.queries.conversations import results_of_last
from casework.core.ledger.tables import cases, exchanges, outputs, questions, steps
from casework.core.model import conversation, ids, limits
from casework.core.model.conversation import LlmRequest, Message, Reply
from casework.core.model.failure import Failure
from casework.core.model.files import is_picture_or_pdf, name_and_type
from casework.core.model.records import SentFile
from casework.kinds.chat.models import CONVERSATION_KEY, TURNS, WORKERS, ChatSettings, Governance, ThreadFile
from casework.kinds.chat.tables import chat_agents, governance
from casework.kinds.chat.tables import thread_messages as messages

UPLOADED = "\n\n(Uploaded: "

_TURNS_AT_ONCE = 100
_STEP_OF_OUTPUT = steps.c.id == func.substr(outputs.c.id, 1, ids.STEP_ID_LENGTH)
_FILES = select(outputs.c.id, outputs.c.filename, outputs.c.size).where(outputs.c.filename.is_not(None))
_SAID = (
    select(exchanges.c.step_id, exchanges.c.messages)
    .join(steps, steps.c.id == exchanges.c.step_id)
    .where(steps.c.key.startswith(CONVERSATION_KEY))
    .order_by(exchanges.c.step_id)
)


def uploads_of(job_id: str) -> str:
    """Return what takes the place of a step's id in the ids of a thread's uploads."""
    return ids.step_id(ids.root_id(job_id), 0)


def files_within(db: Connection, outer_id: str) -> list[ThreadFile]:
    """Return the files of a thread or case: the uploads first, and then the rest in the order in which they
    were written.
    """
    query = _FILES.outerjoin(steps, _STEP_OF_OUTPUT).where(within(outputs.c.id, outer_id))
    rows = db.execute(query.order_by(func.coalesce(steps.c.ended_at, 0), outputs.c.id))
    return [ThreadFile(id=row.id, name=row.filename, size=row.size) for row in rows]


def files(db: Connection, job_id: str) -> dict[str, ThreadFile]:
    """Return the latest file of each name in a thread."""
    return {file.name: file for file in files_within(db, job_id)}


def upload_names(db: Connection, job_id: str) -> set[str]:
    return {file.name for file in files_within(db, uploads_of(job_id))}


def as_sent(db: Connection, message_id: str) -> str:
    """Return a message as the model gets it, with the names of the files that were uploaded since the message
    before.
    """
    text, new = _with_uploads(db, message_id)
    return f"{text}{UPLOADED}{', '.join(it.name for it in new)})" if new else text


def shown_with(db: Connection, turn_id: str) -> list[SentFile]:
    """Return the pictures and PDFs that came with the message which began a turn."""
    first = (
        select(func.min(messages.c.id))
        .filter_by(turn_id=turn_id)
        .where(within(messages.c.id, ids.job_of(turn_id)))
    )
    uploads = map(as_file, _with_uploads(db, db.scalars(first).one())[1])
    return [it for it in uploads if is_picture_or_pdf(it.media_type)][: limits.FILES_PER_CALL]


def as_file(file: ThreadFile) -> SentFile:
    return SentFile(file_id=file.id, name=file.name, media_type=name_and_type(file.name)[1], size=file.size)


def _with_uploads(db: Connection, message_id: str) -> tuple[str, list[ThreadFile]]:
    job_id = ids.job_of(message_id)
    both = select(messages).where(
        messages.c.id.in_([message_id, ids.case_id(job_id, ids.number_of(message_id) - 1)])
    )
    *before, message = db.execute(both.order_by(messages.c.id)).all()
    return message.text, files_within(db, uploads_of(job_id))[
        before[0].uploads if before else 0 : message.uploads
    ]


def said_in(db: Connection, case_id: str) -> list[Message]:
    """Return the conversation of a turn or a worker, with what became of its last calls."""
    return _said(db, db.execute(_SAID.where(within(exchanges.c.step_id, case_id))).all())


def _said(db: Connection, rows: Sequence[AnyRow]) -> list[Message]:
    said = [message for row in rows for message in conversation.load(row.messages)]
    return [*said, *results_of_last(db, rows[-1].step_id, conversation.usable(said))] if rows else []


def _turns_before(db: Connection, turn_id: str) -> Iterator[tuple[str, str | None, list[Message]]]:
    """Yield the text, the error and the conversation of each earlier turn, the latest first."""
    earlier = select(cases.c.id, cases.c.input, cases.c.error).filter_by(
        job_id=ids.job_of(turn_id), lane=TURNS
    )
    while turns := db.execute(
        earlier.where(cases.c.id < turn_id).order_by(cases.c.id.desc()).limit(_TURNS_AT_ONCE)
    ).all():
        by_case: defaultdict[str, list[AnyRow]] = defaultdict(list)
        in_range = exchanges.c.step_id > turns[-1].id, exchanges.c.step_id < turn_id
        steps_in_range = steps.c.id > turns[-1].id, steps.c.id < turn_id
        of_turns = func.substr(exchanges.c.step_id, 1, ids.CASE_ID_LENGTH).in_([it.id for it in turns])
        for row in db.execute(_SAID.where(*in_range, *steps_in_range, of_turns)):
            by_case[ids.case_of(row.step_id)].append(row)
        yield from ((it.input, it.error, _said(db, by_case[it.id])) for it in turns)
        turn_id = turns[-1].id


def past_of(db: Connection, turn_id: str) -> list[Message]:
    """Return what was said in the turns before this one, since the last summary."""
    past: list[Message] = []
    carried = False  # A turn's first request carries those that had no reply before it.
    for text, error, everything in _turns_before(db, turn_id):
        sent = conversation.usable(everything)
        is_withdrawn = _was_stopped(error) and not any(isinstance(it, Reply) for it in everything)
        said = sent or [LlmRequest(role="user", text=json.loads(text))]
        fresh = [at for at, it in enumerate(said) if isinstance(it, LlmRequest) and it.afresh]
        said = said[max(fresh, default=0) :]
        while (
            said
            and isinstance(last := said[-1], LlmRequest)
            and (carried or ((is_withdrawn or _would_fail_again(error)) and not last.afresh))
        ):
            said.pop()
        past[:0], carried = said, bool(said and sent) or (carried and not said)
        if fresh:
            break
    return past


def _would_fail_again(error: str | None) -> bool:
    reason = error and Failure.model_validate_json(error).attributes.get("reason")
    return reason in ("too_long", "refused", "rejected")


def _was_stopped(error: str | None) -> bool:
    return error is not None and Failure.model_validate_json(error).type in ("Stopped", "Refused")


def times_asked(db: Connection, case_id: str) -> list[tuple[int, int | None]]:
    """Return from when to when each of a case's steps has waited in the inbox."""
    asked = select(questions.c.asked_at, questions.c.closed_at).where(within(questions.c.step_id, case_id))
    return [(since, until) for since, until in db.execute(asked)]


def worker_of(db: Connection, step_id: str) -> tuple[str, str, str]:
    """Return the id, the status and the specification of the worker that a step spawned."""
    its = select(cases.c.id, cases.c.status, cases.c.input)
    worker_id, status, worker_spec = db.execute(
        its.filter_by(job_id=ids.job_of(step_id), lane=WORKERS, key=step_id)
    ).one()
    return worker_id, status, worker_spec


def governance_of(db: Connection) -> Governance:
    return Governance(**{name: json.loads(value) for name, value in db.execute(select(governance))})


def agents(db: Connection) -> dict[str, ChatSettings]:
    return {name: ChatSettings.model_validate_json(it) for name, it in db.execute(select(chat_agents))}
