"""Read the answers by which an agent is judged."""

from typing import Literal, NamedTuple

from sqlalchemy import Connection, case, func, select

from casework.core.ledger.queries.common import Missions, among
from casework.core.ledger.tables import cases, jobs, questions, steps
from casework.core.model import ids, limits
from casework.core.model.records import AUTONOMY
from casework.features.inbox.store import BY_JOB


class AnswerRow(NamedTuple):
    title: str
    kind: Literal["question", "approval", "rule"]
    case_id: str
    case_title: str
    version: str | None
    closed_at: int
    answered_by: str
    changed: str | None
    verdict: str | None
    """This is the answer to an approval."""
    form_schema: str
    initial: str | None
    document_id: str | None


def latest_answers(db: Connection, agent: str, missions: Missions, since: int) -> list[AnswerRow]:
    """Return the answers to suggestions and approvals, the latest first, and one more than may be read."""
    own, is_approval = questions.c, questions.c.kind.in_(("approval", "rule"))
    joined = BY_JOB.join(steps, steps.c.id == own.step_id).join(
        cases, cases.c.id == func.substr(own.step_id, 1, ids.CASE_ID_LENGTH)
    )
    query = (
        select(
            steps.c.title, own.kind, cases.c.id, cases.c.title, own.version, own.closed_at, own.answered_by
        )
        .add_columns(
            own.changed, case((is_approval, own.answer)), own.form_schema, own.initial, own.document_id
        )
        .select_from(joined)
        .where(jobs.c.agent == agent, among(jobs.c.mission_id, missions), jobs.c.owner.is_(None))
        .where(own.closed_at >= since, own.answered_by.is_not(None))
        .where(
            own.changed.is_not(None) | (is_approval & own.answer.is_not(None)) | (own.answered_by == AUTONOMY)
        )
    )
    rows = db.execute(query.order_by(own.closed_at.desc()).limit(limits.AGREEMENT_ANSWERS + 1))
    return [AnswerRow(*it) for it in rows]
