"""Read the state of a ledger for `casework doctor`."""

import json
import time
from dataclasses import dataclass, field

from sqlalchemy import Connection, select

from casework.app.key_rotation import sealed_in
from casework.core.ledger import migrate
from casework.core.ledger.database import Database
from casework.core.ledger.proofs import proof
from casework.core.ledger.runner_sessions import runners_present
from casework.core.ledger.tables import cases, jobs, outputs
from casework.kinds.chat.tables import chat_agents
from casework.kinds.controllers.tables import controllers
from casework.kinds.workflows.tables import workflows

_BLOBS = 20


@dataclass
class State:
    place: str
    format: str
    is_old: bool
    clock_ahead: float = 0
    unsafe: list[str] = field(default_factory=list)
    agents_with_work: set[str] = field(default_factory=set)
    defined: list[str] = field(default_factory=list)
    """These are the agents that are not in a project's files."""
    blobs: list[str] = field(default_factory=list)
    sealed: list[str] = field(default_factory=list)
    runners: list[str] = field(default_factory=list)


def state_of(database: Database) -> State | None:
    with database.connect() as db:
        database.begin_read(db)
        if (revision := migrate.revision_of(db)) is None:
            return None
        migrate.check_known(revision, f"The ledger ({database})")
        state = State(str(database), revision, revision != migrate.revisions()[-1])
        if db.dialect.name == "postgresql":
            state.unsafe = [
                it
                for it in ("fsync", "synchronous_commit")
                if db.exec_driver_sql(f"SHOW {it}").scalar() == "off"
            ]
            clock = db.exec_driver_sql("SELECT extract(epoch FROM clock_timestamp())").scalar_one()
            state.clock_ahead = float(clock) - time.time()
        if not state.is_old:
            _read_tables(db, state)
    return state


def _read_tables(db: Connection, state: State) -> None:
    due = select(cases.c.job_id).where(cases.c.due_at.is_not(None))
    state.agents_with_work = set(
        db.scalars(select(jobs.c.agent).where(jobs.c.id.in_(due), jobs.c.version.is_(None)))
    )
    state.defined = [
        *db.scalars(select(chat_agents.c.name)),
        *db.scalars(select(workflows.c.name).where(workflows.c.version.is_not(None))),
    ]
    state.defined += [slug for it in db.scalars(select(controllers.c.agents)) for slug in json.loads(it)]
    latest = (
        select(outputs.c.blob).where(outputs.c.blob.is_not(None)).order_by(outputs.c.id.desc()).limit(_BLOBS)
    )
    state.blobs = list(filter(None, [proof(db, "outputs"), *db.scalars(latest)]))
    state.sealed, state.runners = [it.text for it in sealed_in(db)], runners_present(db)
