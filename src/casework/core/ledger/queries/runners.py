"""Read which runners are at work on a ledger."""

from sqlalchemy import Connection, text

from casework.core.ledger.queries.common import without_snapshot

SESSION_PREFIX = "casework runner "
"""Each runner keeps a session open whose `application_name` is this and the runner's id."""

_PRESENT = text(f"""
    SELECT application_name FROM pg_stat_activity
    WHERE datname = current_database() AND starts_with(application_name, '{SESSION_PREFIX}')
        AND state_change > now() - interval '6 seconds'
    ORDER BY backend_start
""")


@without_snapshot
def runners_present(db: Connection) -> list[str]:
    """Return the ids of the runners that have lately used their sessions, beginning with the oldest."""
    if db.dialect.name == "sqlite":
        return []
    return [name.removeprefix(SESSION_PREFIX) for name in db.scalars(_PRESENT)]
