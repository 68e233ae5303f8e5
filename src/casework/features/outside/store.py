"""Find a question by its link, take the answer, and resend or revoke the link."""

from sqlalchemy import Connection, func, select

from casework.core.ledger.change_sets import NEWS_FOR_PEOPLE
from casework.core.ledger.changes import questions as question_changes
from casework.core.ledger.changes.questions import change_open
from casework.core.ledger.tables import files, questions
from casework.core.ledger.unit_of_work import UnitOfWork
from casework.core.model import ids, json_text
from casework.core.model.errors import Conflict
from casework.core.model.records import QuestionRecord
from casework.core.model.vault import Vault
from casework.features.inbox import links
from casework.features.inbox.store import IN_CONTEXT, AcceptedAnswer, record


def by_link(db: Connection, digest: str) -> QuestionRecord | None:
    row = db.execute(IN_CONTEXT.where(questions.c.link_digest == digest)).first()
    return None if row is None else record(row)


def uploaded_by(db: Connection, person_id: str) -> tuple[int, int]:
    """Return how many files somebody has uploaded, and their bytes."""
    number, size = db.execute(
        select(func.count(), func.sum(files.c.size)).filter_by(person_id=person_id)
    ).one()
    return number, int(size or 0)


def answer(uow: UnitOfWork, step_id: str, digest: str, accepted: AcceptedAnswer, by: str) -> None:
    uow.flush()
    is_live = (questions.c.link_digest == digest) & (questions.c.link_expires_at > uow.now)
    if (
        uow.db_of(step_id).scalar(select(questions.c.step_id).filter_by(step_id=step_id).where(is_live))
        is None
    ):
        raise Conflict("This link no longer works.")
    if accepted.changed is not None:
        change_open(uow, step_id, changed=json_text.dump(accepted.changed))
    question_changes.answer(uow, step_id, accepted.values, by, accepted.result, accepted.file_ids)


def resend(uow: UnitOfWork, step_id: str, vault: Vault) -> None:
    """Have the link mailed again, and give it more time. One that no longer works is replaced."""
    uow.flush()
    row = uow.db_of(step_id).execute(select(questions).filter_by(step_id=step_id)).one()
    columns = links.new_link(vault, uow.now, row.due_at)
    if (row.link_expires_at or 0) > uow.now and vault.open(row.link_token):
        del columns["link_digest"], columns["link_token"]
    change_open(uow, step_id, untold_since=uow.now, **columns)
    uow.changes.changed.add(ids.job_of(step_id))
    uow.changes.topics.add(NEWS_FOR_PEOPLE)


def revoke(uow: UnitOfWork, step_id: str) -> None:
    change_open(uow, step_id, link_digest=None, link_token=None, link_expires_at=None)
    uow.changes.changed.add(ids.job_of(step_id))
