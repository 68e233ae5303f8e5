"""A thread's messages and uploads, and the order of its turns."""

from sqlalchemy import delete, func, insert, select, update

from casework.core.ledger.changes import launching
from casework.core.ledger.changes.batches import add_to
from casework.core.ledger.changes.cancelling import cancel_cases, cancel_job
from casework.core.ledger.changes.deleting import OrphanedBlobs, delete_job
from casework.core.ledger.changes.job_status import update_job_statuses
from casework.core.ledger.columns import within
from casework.core.ledger.rows import BatchPlan, Lease, NewCase, NewJob, OutputRow
from casework.core.ledger.tables import cases, outputs, steps
from casework.core.ledger.unit_of_work import UnitOfWork
from casework.core.model import ids, json_text, limits
from casework.core.model.errors import Invalid, TooLarge
from casework.core.model.failure import Failure
from casework.core.model.status import OPEN, Status
from casework.core.model.text import clean, clean_title, unused_name
from casework.kinds.chat.models import ASK_USER, TURNS, WORKERS, ThreadFile
from casework.kinds.chat.store import queries
from casework.kinds.chat.tables import chat_agents, threads
from casework.kinds.chat.tables import thread_messages as messages

_TITLE_CHARS = 80
_QUEUED = messages.c.turn_id.is_(None) & ~messages.c.dropped
_TURN_OVER = Failure(type="Stopped", message="The turn that it worked for has ended.").to_json()


def create(uow: UnitOfWork, mission_id: str, new: NewJob) -> str:
    launching.check_agent(uow, mission_id, new.agent)
    job_id = launching.insert_job(uow, mission_id, new, None)
    uow.db_of(job_id).execute(insert(threads).values(id=job_id, title="", uploads=0, updated_at=uow.now))
    return job_id


def send(uow: UnitOfWork, job_id: str, text: str, key: str | None) -> str:
    """Store a message and return its id.

    It answers the question that is open, or begins a turn, or waits for one.
    """
    job, root, ours = uow.jobs[job_id], uow.cases[ids.root_id(job_id)], within(messages.c.id, job_id)
    if key and (
        earlier := uow.db_of(job_id)
        .execute(select(messages).where(ours).filter_by(idempotency_key=key))
        .first()
    ):
        if earlier.text != text:
            raise Invalid("This Idempotency-Key came with another message before. Use a new key.")
        return str(earlier.id)
    last = uow.db_of(job_id).scalar(select(func.max(messages.c.id)).where(ours))
    if (number := ids.number_of(last) + 1 if last else 1) > limits.THREAD_MESSAGES:
        raise TooLarge(f"A thread takes {limits.THREAD_MESSAGES:,} messages. Begin a new one.")
    if root.status == Status.CANCELLED:
        uow.db_of(job_id).execute(update(messages).where(ours, _QUEUED).values(dropped=True))
    thread, message_id = (
        uow.db_of(job_id).execute(select(threads).filter_by(id=job_id)).one(),
        ids.case_id(job_id, number),
    )
    title = thread.title or clean(clean_title(text), _TITLE_CHARS)
    uow.db_of(job_id).execute(update(threads).filter_by(id=job_id).values(title=title, updated_at=uow.now))
    new = {
        "id": message_id,
        "text": text,
        "uploads": thread.uploads,
        "idempotency_key": key,
        "dropped": False,
    }
    uow.db_of(job_id).execute(insert(messages).values(new))
    if not (thread.turn_id and _answer(uow, thread.turn_id, message_id)):
        _advance(uow, job_id)
    if root.status not in OPEN:
        uow.move(root, Status.ACTIVE)
        uow.patch(cases, root.id, result=None, error=None)
    job.round += 1  # A pass of the thread that has just found nothing to do must not end it.
    uow.changes.changed.add(job_id)
    return message_id


def advance(uow: UnitOfWork, lease: Lease) -> bool:
    """Begin the next turn if the last has ended. False if there is nothing to do."""
    return _advance(uow, uow.require_lease(lease).job_id)


def upload(uow: UnitOfWork, job_id: str, row: OutputRow) -> ThreadFile:
    """Store an upload as an output that belongs to no step. If its name is taken, it gets another."""
    uow.flush()
    number = uow.db_of(job_id).scalars(select(threads.c.uploads).filter_by(id=uow.jobs[job_id].id)).one() + 1
    if number > limits.THREAD_UPLOADS:
        raise TooLarge(f"A thread takes {limits.THREAD_UPLOADS} uploads. Begin a new one.")
    name = unused_name(row.title, queries.files(uow.db_of(job_id), job_id))
    output_id = ids.output_id(queries.uploads_of(job_id), number)
    uow.put(outputs, row._replace(id=output_id, title=name, filename=name))
    uow.db_of(job_id).execute(update(threads).filter_by(id=job_id).values(uploads=number))
    uow.changes.changed.add(job_id)
    return ThreadFile(id=output_id, name=name, size=row.size)


def save_agent(uow: UnitOfWork, name: str, settings: str | None) -> None:
    """Store a chat agent's settings, or with None remove the agent."""
    uow.changes.agents = True
    uow.db.execute(delete(chat_agents).filter_by(name=name))
    if settings is not None:
        uow.db.execute(insert(chat_agents).values(name=name, settings=settings))


def delete_thread(uow: UnitOfWork, job_id: str) -> OrphanedBlobs:
    """Stop whatever is going on in a thread, and delete it."""
    cancel_job(uow, uow.jobs[job_id].id, Failure(type="Stopped", message="The thread was deleted."))
    update_job_statuses(uow)
    return delete_job(uow, job_id)


def _advance(uow: UnitOfWork, job_id: str) -> bool:
    turn_id = uow.db_of(job_id).scalar(select(threads.c.turn_id).filter_by(id=job_id))
    if turn_id is not None and uow.cases[turn_id].status in OPEN:
        return True
    if WORKERS in (counts := uow.counts(job_id)) and any(counts[WORKERS][status] for status in OPEN):
        cancel_cases(uow, job_id, _TURN_OVER, cases.c.lane == WORKERS)
    waiting = select(messages.c.id).where(within(messages.c.id, job_id), _QUEUED).order_by(messages.c.id)
    if (message_id := uow.db_of(job_id).scalar(waiting.limit(1))) is None:
        return False
    title = f"Turn {sum(uow.counts(job_id)[TURNS].values()) + 1}"
    new = NewCase(TURNS, title, "turn", "{}", json_text.dump(queries.as_sent(uow.db_of(job_id), message_id)))
    _, number = add_to(uow, uow.jobs[job_id], ids.case_id(job_id, 1), BatchPlan(TURNS, 1), [new], False)
    for table, row_id in ((messages, message_id), (threads, job_id)):
        uow.db_of(job_id).execute(
            update(table).filter_by(id=row_id).values(turn_id=ids.case_id(job_id, number))
        )
    return True


def _answer(uow: UnitOfWork, turn_id: str, message_id: str) -> bool:
    uow.flush()
    asking = select(steps.c.id).filter_by(effect=ASK_USER, status=Status.AWAITING, arguments=None)
    if (
        step_id := uow.db_of(turn_id).scalar(asking.where(within(steps.c.id, turn_id)).order_by(steps.c.id))
    ) is None:
        return False
    result = json_text.dump(queries.as_sent(uow.db_of(turn_id), message_id))
    uow.patch(steps, step_id, status=Status.COMPLETED, result=result, ended_at=uow.now)
    uow.db_of(turn_id).execute(
        update(messages).filter_by(id=message_id).values(turn_id=turn_id, step_id=step_id)
    )
    uow.wake(uow.cases[turn_id])
    return True
