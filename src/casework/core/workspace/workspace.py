"""Define the workspace, which every operation works on."""

import asyncio
import contextlib
import hashlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import TypeVar

from casework.core.engine.client import EngineError, RestateClient
from casework.core.extensions import Extensions
from casework.core.ledger.change_sets import ChangeSet
from casework.core.ledger.ledger import Ledger
from casework.core.ledger.queries import settings
from casework.core.model.errors import NotReady
from casework.core.model.vault import Vault
from casework.core.runtime.api.views import SurfaceContext
from casework.core.runtime.project.definition import AgentDefinition
from casework.core.runtime.project.registry import AgentRegistry
from casework.core.runtime.values.settings import Settings, SettingsForm

S = TypeVar("S")


@dataclass
class Workspace:
    """One installation of Casework, as one process sees it."""

    ledger: Ledger
    registry: AgentRegistry
    vault: Vault
    default_mission_id: str
    engine_ready: Callable[[], bool]
    url: str = ""
    """This says where people reach the console."""
    owner_token: str = ""
    restate: RestateClient | None = None
    services: Extensions = field(default_factory=Extensions)
    """These are the objects that features keep for as long as the process runs. `app` makes them."""

    def service(self, cls: type[S]) -> S:
        """Return this process's instance of a feature's class."""
        return self.services.one(cls)

    @cached_property
    def owner_proof(self) -> str:
        """Return a slow hash of the workspace's token.

        The owner's API tokens work only while it is the same.
        """
        token, salt = self.owner_token.encode(errors="replace"), self.default_mission_id.encode()
        return hashlib.scrypt(token, salt=salt, n=2**14, r=8, p=1, dklen=32).hex()

    def trouble(self) -> str | None:
        """Return why jobs cannot run at the moment, if they cannot."""
        if self.ledger.trouble is not None:
            return str(self.ledger.trouble)
        return (
            None if self.engine_ready() else "The engine is starting, or no runner is up. Jobs wait for that."
        )

    @contextlib.contextmanager
    def engine(self) -> Iterator[RestateClient]:
        """Give the client for what is kept in Restate itself, or raise `NotReady` if the engine is down."""
        not_ready = NotReady("The engine is starting. Send this again in a moment.")
        if self.restate is None or not self.engine_ready():
            raise not_ready
        try:
            yield self.restate
        except EngineError as error:
            raise not_ready from error

    async def settings(self, form: SettingsForm | None, mission_id: str = "") -> Settings:
        rows = [] if form is None else await self.ledger.read(settings.in_force, form.owner, mission_id)
        return Settings(form, rows, self.vault)

    async def surface_context(
        self, agent: AgentDefinition, person: str, mission_id: str, inner_id: str | None = None
    ) -> SurfaceContext:
        settings = await self.settings(agent.settings, mission_id)
        make: Callable[..., SurfaceContext] = agent.surface_context or SurfaceContext
        return make(self.ledger, agent, settings, person, mission_id, inner_id)

    @contextlib.contextmanager
    def watch(self, matters: Callable[[ChangeSet], object]) -> Iterator[asyncio.Event]:
        """Give an event that is set by each commit for which `matters` is true."""
        changed = asyncio.Event()
        with self.ledger.listening(
            lambda changes: changed.set() if changes.missed or matters(changes) else None
        ):
            yield changed
