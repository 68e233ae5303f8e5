"""Make the HTTP clients of connections. The HTTP library is imported on first use, since it is slow to."""

from typing import TYPE_CHECKING

from casework.core.model.errors import SetupError
from casework.core.runtime.execution.connections import ConnectionScope, Connector
from casework.features.connections import lookup
from casework.features.connections.models import Connection

if TYPE_CHECKING:
    import httpx2

_TIMEOUT_SECONDS = 60


class ConnectionClients(Connector):
    def client(self, scope: ConnectionScope, name: str) -> "httpx2.Client":
        import httpx2

        from casework.features.connections.sending import Transport

        transport = Transport(scope, name, connection := _complete(scope, name))
        return httpx2.Client(base_url=connection.base_url, transport=transport, timeout=_TIMEOUT_SECONDS)

    def async_client(self, scope: ConnectionScope, name: str) -> "httpx2.AsyncClient":
        import httpx2

        from casework.features.connections.sending import AsyncTransport

        transport = AsyncTransport(scope, name, connection := _complete(scope, name))
        return httpx2.AsyncClient(base_url=connection.base_url, transport=transport, timeout=_TIMEOUT_SECONDS)


def _complete(scope: ConnectionScope, name: str) -> Connection:
    if why := lookup.why_incomplete(scope, name, connection := lookup.find(scope, name)):
        raise SetupError(why)
    return connection
