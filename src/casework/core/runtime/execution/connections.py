"""The extension point through which steps and tools get the HTTP client of a connection."""

import contextlib
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from casework.core.ledger.ledger import Ledger
from casework.core.model.vault import Vault
from casework.core.runtime.project.project_file import ProjectSettings

if TYPE_CHECKING:
    import httpx2

CONNECTIONS_CHANGED = "connections"
"""A commit has this topic if an admin has changed a connection."""


@dataclass(frozen=True)
class ConnectionScope:
    """Everything that is needed in order to use connections."""

    ledger: Ledger
    vault: Vault
    settings: ProjectSettings
    hide: Callable[[Iterable[str]], None] = lambda secrets: None
    """This is told of each secret before it is sent."""
    queueing: Callable[[], contextlib.AbstractContextManager[object]] = contextlib.nullcontext
    """A request waits for its turn inside this context."""

    def client(self, name: str) -> "httpx2.Client":
        return self.ledger.extensions.one(Connector).client(self, name)

    def async_client(self, name: str) -> "httpx2.AsyncClient":
        return self.ledger.extensions.one(Connector).async_client(self, name)


class Connector(ABC):
    @abstractmethod
    def client(self, scope: ConnectionScope, name: str) -> "httpx2.Client": ...

    @abstractmethod
    def async_client(self, scope: ConnectionScope, name: str) -> "httpx2.AsyncClient": ...
