"""Runners coming and going. What a runner that is gone still holds is freed as after a crash."""

from collections import defaultdict
from collections.abc import Collection

from sqlalchemy import delete, select, update

from casework.core.ledger import bulk
from casework.core.ledger.changes.claims import release
from casework.core.ledger.queries import runners as queries
from casework.core.ledger.rows import RunnerRow
from casework.core.ledger.tables import cases, proofs, runners
from casework.core.ledger.unit_of_work import Books
from casework.core.model import ids, json_text
from casework.core.model.errors import SetupError


def beat(books: Books, runner_id: str, url: str, agents: Collection[str]) -> list[RunnerRow]:
    """Say that it lives, and give all the runners."""
    listed, own = json_text.dump(sorted(agents)), update(runners).filter_by(id=runner_id)
    if not books.db.execute(own.filter_by(agents=listed).values(seen_at=books.now)).rowcount:
        if not books.db.execute(own.values(agents=listed, seen_at=books.now)).rowcount:
            bulk.upsert(
                books.db, runners, RunnerRow._fields, [(runner_id, url, listed, books.now, books.now)]
            )
        books.notice.runners = True
    return queries.all_runners(books.db)


def remove(books: Books, gone: Collection[RunnerRow]) -> None:
    """Unless they have been seen since."""
    for it in gone:
        books.db.execute(delete(runners).filter_by(id=it.id, seen_at=it.seen_at))
    _keep_only(books, [it.id for it in queries.all_runners(books.db)])


def leave(books: Books, runner_id: str) -> None:
    remove(books, [it for it in queries.all_runners(books.db) if it.id == runner_id])


def be_alone(books: Books) -> None:
    """For `casework dev`, which takes over from any runners that were there before."""
    if living := [it for it in queries.all_runners(books.db) if it.is_living(books.now)]:
        raise SetupError(
            f"The runner at {living[0].url} is at work on this ledger. "
            "Use `casework serve` and its API, or stop the runners first."
        )
    _keep_only(books, [""])


def _keep_only(books: Books, runner_ids: Collection[str]) -> None:
    """Free the cases of all others. The empty id is that of `casework dev`."""
    books.flush()
    books.db.execute(delete(runners).where(runners.c.id.not_in(runner_ids)))
    lost: defaultdict[str, set[str]] = defaultdict(set)
    for case_id, holder in books.db.execute(
        select(cases.c.id, cases.c.holder).where(cases.c.holder.is_not(None))
    ):
        if holder.partition("@")[2] not in runner_ids:
            lost[ids.job_of(case_id)].add(case_id)
    for job_id, case_ids in lost.items():
        release(books, job_id, case_ids)
    books.notice.woken.update(lost)
    books.notice.runners = True


def prove(books: Books, name: str, value: str) -> str:
    """Gives the value that was stored first."""
    if (stored := queries.proof(books.db, name)) is None:
        bulk.upsert(books.db, proofs, ("name", "value"), [(name, value)])
    return value if stored is None else stored
