"""Show that a runner is at work on a ledger, and read which runners are."""

from contextlib import ExitStack

from sqlalchemy import Connection, text

from casework.core.ledger.database import Database
from casework.core.ledger.queries.common import without_snapshot

_PREFIX = "casework runner "
"""Each runner keeps a session open whose `application_name` is this and the runner's id."""

_PRESENT = text(f"""
    SELECT application_name FROM pg_stat_activity
    WHERE datname = current_database() AND starts_with(application_name, '{_PREFIX}')
        AND state_change > now() - interval '6 seconds'
    ORDER BY backend_start
""")


@without_snapshot
def runners_present(db: Connection) -> list[str]:
    """Return the ids of the runners that have lately used their sessions, beginning with the oldest."""
    if db.dialect.name == "sqlite":
        return []
    return [name.removeprefix(_PREFIX) for name in db.scalars(_PRESENT)]


class RunnerSession:
    """The session that a runner keeps open under its name. Use it from one thread."""

    def __init__(self, database: Database, runner_id: str) -> None:
        self._database, self._name = database, _PREFIX + runner_id
        self._closing = ExitStack()
        self._db: Connection | None = None

    def look(self) -> list[str]:
        """Use the session, opening it if needed, and return the runners that are present."""
        # An error leaves through the stack, which closes the connection and raises a `StorageError`.
        with self._closing as closing:
            if self._db is None or self._db.closed:
                self._db = closing.enter_context(self._database.connect())
                closing.callback(self._db.invalidate)  # It must not go back into the pool.
                self._db.exec_driver_sql("SELECT set_config('application_name', %s, false)", (self._name,))
            present = runners_present(self._db)
            self._closing = closing.pop_all()
        return present

    def close(self) -> None:
        self._closing.close()
