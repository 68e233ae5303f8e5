"""Record each message once: as an event of the case that it answers, or as a new case."""

from collections.abc import Iterable
from typing import NamedTuple

from sqlalchemy import Connection, select

from casework.core.ledger.changes import files
from casework.core.ledger.rows import NewCase
from casework.core.ledger.tables import jobs
from casework.core.ledger.unit_of_work import UnitOfWork
from casework.core.model import ids, json_text, mail_ids
from casework.core.model.errors import Conflict
from casework.core.model.status import Status
from casework.core.runtime.project.triggers import UNREADABLE_MAIL
from casework.features.events import store as events
from casework.features.events.tables import EventRow
from casework.features.mail.models import Incoming, Position
from casework.features.triggers import store as triggers
from casework.features.triggers.models import Outcome
from casework.features.triggers.store import Destination


class Paused(Conflict):
    pass


class Handler(NamedTuple):
    """The case function that takes a mailbox's new messages."""

    destination: Destination
    function: str
    lane: str


def sending_step(db: Connection, references: Iterable[str]) -> str | None:
    """Return the step that sent the first of these messages that any step has sent."""
    for message_id in references:
        if step_id := mail_ids.step_named_by(message_id):
            mission_id = db.scalar(select(jobs.c.mission_id).filter_by(id=ids.job_of(step_id)))
            if mission_id and message_id.startswith(f"<{mail_ids.local_part(step_id, mission_id)}@"):
                return step_id
    return None


def position_of(db: Connection, trigger_id: str, folder: str) -> Position:
    stored = Position.model_validate_json(triggers.state_of(db, trigger_id).position or "{}")
    return stored if stored.folder == folder else Position(folder=folder)


def take(
    uow: UnitOfWork,
    trigger_id: str,
    folder: str,
    uid: int,
    incoming: Incoming | None,
    handler: Handler | None,
) -> None:
    """Record a message unless it has come before, and note that the folder is read up to it.

    `incoming` is None if there is nothing to record. Without `handler`, only a reply is recorded.
    """
    if handler and triggers.state_of(uow.db, trigger_id).paused:
        raise Paused("The mailbox has been paused.")
    is_new = incoming is not None and triggers.target_of(uow.db, trigger_id, incoming.fingerprint) is None
    if incoming and is_new and not _give_to_its_case(uow, trigger_id, incoming) and handler:
        function = handler.function if incoming.kind else UNREADABLE_MAIL
        metadata = json_text.dump({"sender": incoming.sender} if incoming.sender else {})
        new = NewCase(handler.lane, incoming.title, function, metadata, incoming.item)
        outcome: Outcome = "case" if incoming.kind else "unreadable"
        triggers.add_case(
            uow, trigger_id, incoming.fingerprint, handler.destination, new, incoming.files, outcome
        )
    position = position_of(uow.db, trigger_id, folder)
    position.replies = max(position.replies, uid)
    position.cases = max(position.cases, uid if handler else 0)
    triggers.save(uow, trigger_id, {"position": position.model_dump_json()})


def _give_to_its_case(uow: UnitOfWork, trigger_id: str, incoming: Incoming) -> bool:
    """Deal with a message that answers a case's mail. Return False if it is to be a case of its own."""
    if (
        incoming.answers_step_id is None
        or (case := uow.cases.get(ids.case_of(incoming.answers_step_id))) is None
    ):
        return False
    outcome: Outcome = "reply" if incoming.kind in ("message", None) else incoming.kind
    event = EventRow(
        f"{case.job_id}-{ids.new_id()}",
        case.id,
        mail_ids.AUTOMATIC_REPLY_EVENT if outcome == "automatic" else mail_ids.REPLY_EVENT,
        incoming.item,
        None,
    )
    if case.status not in (Status.COMPLETED, Status.CANCELLED):
        events.deliver(uow, event, ())
        for file in incoming.files:
            files.add_for_job(uow, file, case.job_id, uow.jobs[case.job_id].mission_id)
    elif outcome == "reply":
        return False
    triggers.note_arrival(uow, trigger_id, incoming.fingerprint, outcome, case.id, event.id)
    return True
