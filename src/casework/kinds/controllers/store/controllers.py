"""Add, change and remove controllers."""

import json
import re
from collections.abc import Collection, Mapping
from itertools import count
from typing import Any

from sqlalchemy import delete, insert, select, update

from casework.core.ledger.tables import jobs
from casework.core.ledger.unit_of_work import UnitOfWork
from casework.core.model import json_text
from casework.core.model.errors import Conflict
from casework.core.model.status import OPEN
from casework.kinds.controllers.store import queries
from casework.kinds.controllers.store.commit_state import RemoteJobs
from casework.kinds.controllers.tables import controllers, reported_jobs


def add(uow: UnitOfWork, controller_id: str, name: str) -> None:
    uow.db.execute(insert(controllers).values(id=controller_id, name=name, agents="{}"))
    uow.changes.agents = True


def register(
    uow: UnitOfWork,
    controller_id: str,
    columns: Mapping[str, Any],
    cards: Mapping[str, Any],
    taken: Collection[str],
) -> None:
    """Store a controller's agents.

    `cards` are by the controller's own slugs. Each agent keeps the slug that it first got here.
    """
    old = json.loads(queries.controller(uow.db, controller_id).agents)
    slugs = {card["slug"]: slug for slug, card in old.items()}
    used = {*taken, *(slug for it in queries.all_controllers(uow.db) for slug in json.loads(it.agents))}
    for theirs in (it for it in cards if it not in slugs):
        base = re.sub(r"[^A-Za-z0-9_.-]+", "-", theirs).strip("_.-")[:56] or "agent"
        slugs[theirs] = next(it for n in count(1) if (it := f"{base}-{n}" if n > 1 else base) not in used)
        used.add(slugs[theirs])
    agents = {slug: cards.get(theirs) or old[slug] | {"gone": True} for theirs, slug in slugs.items()}
    change(uow, controller_id, {**columns, "agents": json_text.dump(agents)})


def change(uow: UnitOfWork, controller_id: str, columns: Mapping[str, Any]) -> None:
    uow.db.execute(update(controllers).filter_by(id=controller_id).values(**columns))
    uow.changes.agents = True


def remove(uow: UnitOfWork, controller_id: str) -> None:
    """Remove a controller. The records of its jobs stay."""
    uow.flush()
    name, own = (
        queries.controller(uow.db, controller_id).name,
        select(reported_jobs.c.id).filter_by(origin=controller_id),
    )
    if job_id := uow.db.scalar(select(jobs.c.id).where(jobs.c.id.in_(own), jobs.c.status.in_(OPEN)).limit(1)):
        raise Conflict(f"The controller {name!r} has open jobs, such as {job_id}. Stop them first.")
    uow.db.execute(update(jobs).where(jobs.c.id.in_(own)).values(follow_at=None))
    RemoteJobs.of(uow).next_calls.reload()
    uow.db.execute(delete(controllers).filter_by(id=controller_id))
    uow.changes.agents = True
