"""Read settings."""

from sqlalchemy import Connection, bindparam, select

from casework.core.ledger.queries.common import without_snapshot
from casework.core.ledger.rows import SettingRow
from casework.core.ledger.tables import settings

_IN_FORCE = (
    select(settings)
    .where(settings.c.agent == bindparam("agent"))
    .where((settings.c.mission_id == "") | (settings.c.mission_id == bindparam("mission")))
    .order_by(settings.c.mission_id)
)


@without_snapshot
def in_force(db: Connection, agent: str, mission_id: str) -> list[SettingRow]:
    """Return an agent's values for the workspace, and then its overrides for a mission."""
    return [SettingRow(*row) for row in db.execute(_IN_FORCE, {"agent": agent, "mission": mission_id})]
