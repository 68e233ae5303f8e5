"""Give, list and release claims."""

from functools import partial

from sqlalchemy import Connection, select, text, update

from casework.core.ledger import bulk
from casework.core.ledger.changes import steps
from casework.core.ledger.hooks import IdFilter
from casework.core.ledger.queries.common import PageRequest, as_record, found, mentions, page
from casework.core.ledger.rows import Lease, StepRow
from casework.core.ledger.tables import cases
from casework.core.ledger.unit_of_work import UnitOfWork
from casework.core.model import ids, json_text
from casework.core.model.errors import Conflict
from casework.core.model.records import Page
from casework.core.model.status import Status
from casework.features.claims.models import ClaimRecord
from casework.features.claims.tables import IS_HELD, claims

_HELD = select(claims).where(text(IS_HELD))


def claim(uow: UnitOfWork, lease: Lease, step: StepRow, key: str) -> StepRow:
    """Record the step with whether its case has the claim. The unique index settles a race for a free one."""
    mission_id = uow.jobs[uow.require_lease(lease).job_id].mission_id
    held = uow.transaction.committed().execute(_HELD.filter_by(mission_id=mission_id, key=key)).first()
    winner_id = lease.case_id if held is None else held.winner_id
    row = {"step_id": step.id, "mission_id": mission_id, "key": key, "winner_id": winner_id, "at": uow.now}
    bulk.insert(uow.transaction, claims, row | {"is_held": held is None})
    step = step._replace(
        status=Status.COMPLETED, ended_at=uow.now, result=json_text.dump(winner_id == lease.case_id)
    )
    steps.save(uow, lease, step)
    return step


def release(uow: UnitOfWork, step_id: str) -> None:
    if not uow.db.execute(
        update(claims).filter_by(step_id=step_id, is_held=True).values(is_held=False)
    ).rowcount:
        raise Conflict("This claim has already been released. Reload the list of claims.")


def mission_and_key(db: Connection, step_id: str) -> tuple[str, str]:
    row = found(db.execute(select(claims).filter_by(step_id=step_id)).first(), "claim", step_id)
    return row.mission_id, row.key


def held_in(db: Connection, mission_id: str, search: str, paging: PageRequest) -> Page[ClaimRecord]:
    """Return a page of the claims that are held, beginning with those of the newest jobs."""
    query = (
        select(claims.c.step_id, claims.c.key, claims.c.at, claims.c.winner_id.label("case_id"))
        .add_columns(cases.c.title.label("case_title"))
        .outerjoin(cases, cases.c.id == claims.c.winner_id)
        .where(text(IS_HELD), claims.c.mission_id == mission_id, mentions([claims.c.key], search))
    )
    return page(db, query, claims.c.step_id, paging, partial(as_record, ClaimRecord), descending=True)


def winners(db: Connection, wanted: IdFilter) -> dict[str, str]:
    """Return, for each of the wanted steps that lost a claim, the case that had it."""
    rows = db.execute(select(claims.c.step_id, claims.c.winner_id).where(wanted(claims.c.step_id)))
    return {step_id: winner_id for step_id, winner_id in rows if winner_id != ids.case_of(step_id)}
