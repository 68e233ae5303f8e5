"""Find a connection by its name. One in `casework.toml` comes before one that an admin has set."""

from casework.core.model.errors import NotFound
from casework.core.model.text import suggest
from casework.core.runtime.execution.connections import ConnectionScope
from casework.core.runtime.project.project_file import NAME
from casework.features.connections import store
from casework.features.connections.models import Connection


def names_in(scope: ConnectionScope) -> list[str]:
    return sorted({*scope.settings.connections, *scope.ledger.read_now(store.names)})


def find(scope: ConnectionScope, name: str) -> Connection:
    if name in scope.settings.connections:
        return Connection.from_settings(scope.settings.connections[name])
    if (stored := scope.ledger.read_now(store.connection, scope.vault, name)) is not None:
        return stored
    if name in (known := names_in(scope)):
        raise NotFound(f"The connection {name!r} was saved with another secrets key. An admin sets it again.")
    raise NotFound(
        f"There is no connection {name!r}. {suggest(name, known)} Add it to {NAME} or under Connections."
    )


def why_incomplete(scope: ConnectionScope, name: str, connection: Connection) -> str | None:
    if not (lacking := connection.lacking()):
        return None
    variable = getattr(scope.settings.connections[name].auth, f"{lacking[0]}_env")
    return f"The connection {name!r} needs the variable {variable}. Set it, and start Casework again."
