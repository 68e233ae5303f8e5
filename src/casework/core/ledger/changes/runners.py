"""Record the runners that join and leave.

The cases that a vanished runner still holds are freed as after a crash.
"""

from collections import defaultdict
from collections.abc import Collection

from sqlalchemy import delete, select, update

from casework.core.ledger import bulk
from casework.core.ledger.changes.claims import release
from casework.core.ledger.queries import runners as queries
from casework.core.ledger.rows import RunnerRow
from casework.core.ledger.tables import cases, proofs, runners
from casework.core.ledger.unit_of_work import UnitOfWork
from casework.core.model import ids, json_text
from casework.core.model.errors import SetupError


def heartbeat(uow: UnitOfWork, runner_id: str, url: str, agents: Collection[str]) -> list[RunnerRow]:
    """Say that it lives, and give all the runners."""
    listed, own = json_text.dump(sorted(agents)), update(runners).filter_by(id=runner_id)
    if not uow.db.execute(own.filter_by(agents=listed).values(seen_at=uow.now)).rowcount:
        if not uow.db.execute(own.values(agents=listed, seen_at=uow.now)).rowcount:
            bulk.upsert(uow.db, runners, RunnerRow._fields, [(runner_id, url, listed, uow.now, uow.now)])
        uow.changes.runners = True
    return queries.all_runners(uow.db)


def remove(uow: UnitOfWork, gone: Collection[RunnerRow]) -> None:
    """Remove runners that have gone silent and free their cases, unless they have sent a heartbeat since."""
    for it in gone:
        uow.db.execute(delete(runners).filter_by(id=it.id, seen_at=it.seen_at))
    _keep_only(uow, [it.id for it in queries.all_runners(uow.db)])


def leave(uow: UnitOfWork, runner_id: str) -> None:
    remove(uow, [it for it in queries.all_runners(uow.db) if it.id == runner_id])


def take_over_alone(uow: UnitOfWork) -> None:
    """Take over from any runners that were on this ledger before, as `casework dev` does when it starts."""
    if living := [it for it in queries.all_runners(uow.db) if it.is_living(uow.now)]:
        raise SetupError(
            f"The runner at {living[0].url} is at work on this ledger. "
            "Use `casework serve` and its API, or stop the runners first."
        )
    _keep_only(uow, [""])


def _keep_only(uow: UnitOfWork, runner_ids: Collection[str]) -> None:
    """Remove all runners but these, and free their cases. The empty id is that of `casework dev`."""
    uow.flush()
    uow.db.execute(delete(runners).where(runners.c.id.not_in(runner_ids)))
    lost: defaultdict[str, set[str]] = defaultdict(set)
    for case_id, holder in uow.db.execute(
        select(cases.c.id, cases.c.holder).where(cases.c.holder.is_not(None))
    ):
        if holder.partition("@")[2] not in runner_ids:
            lost[ids.job_of(case_id)].add(case_id)
    for job_id, case_ids in lost.items():
        release(uow, job_id, case_ids)
    uow.changes.woken.update(lost)
    uow.changes.runners = True


def store_proof(uow: UnitOfWork, name: str, value: str) -> str:
    """Store a value unless one is stored under that name already, and return the one that is stored."""
    if (stored := queries.proof(uow.db, name)) is None:
        bulk.upsert(uow.db, proofs, ("name", "value"), [(name, value)])
    return value if stored is None else stored
