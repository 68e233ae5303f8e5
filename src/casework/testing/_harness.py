"""The real ledger and runner, driven by hand in place of Restate, on a clock that can skip."""

import asyncio
import contextlib
from collections.abc import AsyncIterator, Iterable
from pathlib import Path

from casework.app.extensions import EXTENSIONS
from casework.app.services import create_workspace
from casework.core.extensions import Extensions
from casework.core.ledger.change_sets import ChangeSet
from casework.core.ledger.changes.missions import ensure_default
from casework.core.ledger.ledger import Ledger, open_ledger
from casework.core.ledger.queries.runnable import runnable
from casework.core.model.clock import SECOND, Clock
from casework.core.model.vault import Vault
from casework.core.runtime.api.agent import Agent
from casework.core.runtime.api.mail import Mailer
from casework.core.runtime.project.definition import AgentDefinition, DefinedAgent, definition_of
from casework.core.runtime.project.project_file import ProjectSettings
from casework.core.runtime.project.registry import AgentRegistry
from casework.core.runtime.runner import Runner
from casework.core.workspace.actor import Actor
from casework.core.workspace.principal import OWNER
from casework.llm.provider_config import Provider
from casework.llm.providers import Providers, Redirected
from casework.llm.settings import ModelSettings, ProviderSettings
from casework.testing._provider.server import ScriptedProvider

_END_OF_TIME = 2**62


class SkippingClock(Clock):
    def __init__(self) -> None:
        self.ahead = 0

    def now(self) -> int:
        return super().now() + self.ahead

    async def sleep(self, seconds: float) -> None:
        self.ahead += round(seconds * SECOND)
        await asyncio.sleep(0)


class _OpenRegistry(AgentRegistry):
    """Takes in each agent that a case delegates to."""

    def find(self, agent: DefinedAgent | str) -> AgentDefinition:
        if isinstance(agent, Agent):
            self.agents.setdefault(agent.slug, definition_of(agent))
        return super().find(agent)


class Harness:
    def __init__(self, ledger: Ledger, clock: SkippingClock, default_mission_id: str) -> None:
        self.clock = clock
        self.runner = Runner(ledger, AgentRegistry(), Vault("test"), linger=0)
        self.runner.kept_passes.capacity = 0  # Replaying at every wait shows up code that is not repeatable.
        self.workspace = create_workspace(
            self.runner, default_mission_id, on_deploy=lambda: self._take(self.workspace.registry)
        )
        self.workspace.engine_ready = lambda: True
        self.owner = Actor(self.workspace, OWNER)
        self.providers = Providers.unavailable(
            "A test calls no real model. Pass provider=ScriptedProvider(...)."
        )
        self.settings = ProjectSettings()
        self._job_loops: set[asyncio.Task[int | None]] = set()

    def deploy(self, agents: Iterable[Agent]) -> None:
        registry = _OpenRegistry(providers=self.providers, settings=self.settings)
        for agent in agents:
            registry.find(agent).check()
        self._take(registry)

    def _take(self, registry: AgentRegistry) -> None:
        self.workspace.registry = self.runner.registry = registry

    def call_models_at(self, provider: ScriptedProvider, settings: ModelSettings) -> None:
        """Send every call there. A provider keeps its prices, and Anthropic's keeps its protocol too."""

        def resolve(name: str, declared: ProviderSettings) -> Provider:
            spoken = (
                declared if declared.type == "anthropic" else declared.model_copy(update={"type": "openai"})
            )
            return Provider(name, spoken, provider.url, provider.key)

        self.providers = Redirected(settings, resolve)

    def hear(self, changes: ChangeSet) -> None:
        self.runner.hear(changes)
        for name in changes.slices_wanted:
            self._start(name)

    async def settle(self) -> int | None:
        """Run all that is due, and give the time of the next timer."""
        while True:
            while self._job_loops:
                await self._job_loops.pop()
            agents = list(self.runner.registry.agents)
            due = (await self.runner.ledger.read(runnable, _END_OF_TIME, agents)).due
            for job_id in (job_id for job_id, due_at in due.items() if due_at <= self.clock.now()):
                self.runner.nudge(job_id)
                self._job_loops.add(self.runner.begin(f"{job_id}:0"))
            if not self._job_loops:
                return min(due.values(), default=None)

    def skip_to(self, moment: int) -> None:
        self.clock.ahead += max(moment - self.clock.now(), 0)
        self.runner.nudge_all()

    def _start(self, name: str) -> None:
        if not self.runner.draining:
            self._job_loops.add(self.runner.begin(name))


@contextlib.asynccontextmanager
async def open_harness(url: str, blobs: Path, mailer: Mailer | None = None) -> AsyncIterator[Harness]:
    """Open a harness. `mailer` takes the place of the one that sends real mail."""
    clock = SkippingClock()
    parts = (mailer if mailer and isinstance(it, Mailer) else it for it in EXTENSIONS.parts)
    async with open_ledger(url, blobs, Extensions(*parts) if mailer else EXTENSIONS, clock) as ledger:
        harness = Harness(ledger, clock, await ledger.write(ensure_default))
        try:
            with ledger.listening(harness.hear):
                yield harness
        finally:
            await harness.runner.drain(0)
            await harness.providers.close()
