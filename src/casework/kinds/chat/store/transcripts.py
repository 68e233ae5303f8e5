"""Threads and workers, as their owners read them."""

import json
from collections import defaultdict
from collections.abc import Iterator

from sqlalchemy import Connection, select

from casework.core.ledger.columns import within
from casework.core.ledger.queries.common import (
    AnyRow,
    Missions,
    PageRequest,
    among,
    as_record,
    cost_of,
    found,
    moment,
    page,
)
from casework.core.ledger.tables import cases, exchanges, jobs, steps
from casework.core.model import conversation, ids
from casework.core.model.conversation import Part, Reply
from casework.core.model.failure import Failure
from casework.core.model.records import Page
from casework.core.model.status import OPEN, Status
from casework.core.model.text import clean
from casework.kinds.chat.models import (
    ASK_USER,
    CONVERSATION_KEY,
    TIMED_OUT,
    TURNS,
    UPDATE_CHECKLIST,
    WORKERS,
    Entry,
    MessageRecord,
    Thread,
    ThreadFile,
    ThreadRow,
    TurnRecord,
    WorkerRecord,
    WorkerSpec,
)
from casework.kinds.chat.store.queries import files_within, said_in, uploads_of
from casework.kinds.chat.tables import thread_messages as messages
from casework.kinds.chat.tables import threads

_SHOWN_CHARS = 2_000
_THREADS = select(threads, jobs.c.agent, jobs.c.mission_id, jobs.c.cost, jobs.c.unpriced).join(
    jobs, jobs.c.id == threads.c.id
)


def many(db: Connection, owner: str, missions: Missions, paging: PageRequest) -> Page[ThreadRow]:
    """Return a page of a person's threads, the latest first."""
    theirs = _THREADS.where(jobs.c.owner == owner, among(jobs.c.mission_id, missions))
    return page(
        db,
        theirs,
        threads.c.id,
        paging,
        lambda row: as_record(ThreadRow, row),
        by=threads.c.updated_at,
        descending=True,
    )


def one(db: Connection, job_id: str, before: str | None, most: int) -> Thread:
    """Return a thread with its last `most` turns, or with those before the turn whose id is `before`."""
    row = found(db.execute(_THREADS.where(threads.c.id == job_id)).first(), "thread", job_id)
    wanted = select(cases).filter_by(job_id=job_id, lane=TURNS).where(cases.c.id < (before or f"{job_id}."))
    latest = db.execute(wanted.order_by(cases.c.id.desc()).limit(most + 1)).all()
    reader, shown = _Reader(db, job_id), latest[:most][::-1]
    turns = [reader.turn(case) for case in shown]
    turns += [] if before else reader.not_begun()
    turns.sort(key=lambda turn: turn.entries[0].id)
    current = next((it for it in turns if it.status in OPEN), turns[-1] if turns else None)
    said = (it for turn in turns for it in turn.entries if it.kind in ("user", "assistant"))
    return as_record(
        Thread,
        row,
        **cost_of(row),
        status=current.status if current else Status.PENDING,
        error=current and current.error,
        messages=[MessageRecord.model_validate({"role": it.kind, "text": it.text}) for it in said],
        workers=[worker(db, it.worker_id) for turn in turns for it in turn.entries if it.worker_id],
        turns=turns,
        files=list({file.name: file for file in reader.files}.values()),
        earlier=shown[0].id if len(latest) > most else None,
    )


def worker(db: Connection, case_id: str) -> WorkerRecord:
    case = db.execute(select(cases).filter_by(id=case_id)).one()
    said, failure = said_in(db, case_id), Failure.model_validate_json(case.error) if case.error else None
    lists = select(steps.c.result).filter_by(title=UPDATE_CHECKLIST, status=Status.COMPLETED)
    checklist = db.scalar(lists.where(within(steps.c.id, case_id)).order_by(steps.c.id.desc()).limit(1))
    so_far = "\n\n".join(filter(None, (it.text_of("text") for it in said if isinstance(it, Reply))))
    return WorkerRecord(
        **WorkerSpec.model_validate_json(case.input).model_dump(exclude={"deadline"}),
        **cost_of(case),
        id=case_id,
        status="timed_out" if failure and failure.type == TIMED_OUT else case.status,
        checklist=json.loads(checklist or "[]"),
        result=json.loads(case.result) if case.result else so_far if failure else None,
        error=failure.message if failure else None,
        files=files_within(db, case_id),
        transcript=list(conversation.as_said(said)),
        started_at=moment(case.started_at),
        ended_at=moment(case.ended_at),
    )


class _Reader:
    def __init__(self, db: Connection, job_id: str) -> None:
        self._db, self._job_id = db, job_id
        self.files = files_within(db, job_id)
        self._of_step: defaultdict[str, list[ThreadFile]] = defaultdict(list)
        for file in self.files:
            self._of_step[ids.step_of(file.id)].append(file)
        spawned = select(cases.c.key, cases.c.id).filter_by(job_id=job_id, lane=WORKERS)
        self._workers = dict(db.execute(spawned).all())
        self._written: dict[str | None, list[Entry]] = defaultdict(list)
        """This has people's messages by the step that each answered, or else by the turn that it began."""
        self._dropped, uploads = set[str](), 0
        for row in db.execute(select(messages).where(within(messages.c.id, job_id)).order_by(messages.c.id)):
            new, uploads = self._of_step[uploads_of(job_id)][uploads : row.uploads], row.uploads
            self._written[row.step_id or row.turn_id].append(
                Entry(id=row.id, kind="user", text=row.text, files=new)
            )
            self._dropped.update([row.id] * row.dropped)

    def not_begun(self) -> Iterator[TurnRecord]:
        stopped = self._db.scalar(select(jobs.c.status).filter_by(id=self._job_id)) == Status.CANCELLED
        for entry in self._written[None]:
            if stopped or entry.id in self._dropped:
                why = "The thread was stopped before this message had its turn."
                yield TurnRecord(id=f"{entry.id}.", status=Status.CANCELLED, error=why, entries=[entry])
            else:
                yield TurnRecord(id=f"{entry.id}.", status=Status.PENDING, entries=[entry])

    def turn(self, case: AnyRow) -> TurnRecord:
        recorded = select(steps, exchanges.c.messages).outerjoin(exchanges, exchanges.c.step_id == steps.c.id)
        rows = self._db.execute(
            recorded.where(within(steps.c.id, case.id), steps.c.key.startswith(CONVERSATION_KEY))
        )
        by_key, entries = {row.key: row for row in rows}, list(self._written[case.id])
        for step in sorted((it for it in by_key.values() if it.messages), key=lambda it: it.id):
            last = conversation.load(step.messages)[-1]
            if isinstance(last, Reply):
                if text := last.text_of("text").strip():
                    entries.append(
                        Entry(
                            id=step.id,
                            kind="aside" if last.calls else "assistant",
                            text=text,
                            status=step.status,
                        )
                    )
                for number, call in enumerate(last.calls, 1):
                    if made := by_key.get(f"{step.key}.{number}"):
                        entries += self._call(call, made)
        error = Failure.model_validate_json(case.error).message if case.error else None
        return TurnRecord(id=case.id, status=case.status, error=error, entries=entries)

    def _call(self, call: Part, step: AnyRow) -> list[Entry]:
        if step.effect == ASK_USER and step.arguments is None:
            question = Entry(
                id=step.id, kind="assistant", text=json.loads(call.text)["question"], status=step.status
            )
            return [question, *self._written[step.id]]
        ended = step.status in (Status.COMPLETED, Status.FAILED)
        result = conversation.result_of(call, step.status, step.result, step.error).text if ended else ""
        entry = Entry(
            id=step.id,
            kind="tool",
            text=step.title,
            status=step.status,
            arguments=clean(call.text, _SHOWN_CHARS),
            result=clean(result, _SHOWN_CHARS),
            files=self._of_step[step.id],
            worker_id=self._workers.get(step.id),
        )
        return [entry]
