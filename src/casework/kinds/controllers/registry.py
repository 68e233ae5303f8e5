"""The controllers that the ledger has, and their agents."""

import asyncio
import json
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

from casework.core.runtime.execution.gate import Gate
from casework.core.runtime.project.definition import AgentDefinition
from casework.core.runtime.project.registry import AgentRegistry, LoadProblem
from casework.kinds.controllers.agent import as_agent
from casework.kinds.controllers.contract import Card
from casework.kinds.controllers.remote_agent import RemoteAgent, RemoteContext
from casework.kinds.controllers.store import controllers as changes
from casework.kinds.controllers.store import queries
from casework.kinds.controllers.tables import ControllerRow


class Controllers:
    """Adds the controllers' agents to each registry that it is given, and passes that on to `announce`."""

    def __init__(self, context: RemoteContext, gate: Gate, announce: Callable[[AgentRegistry], None]) -> None:
        self.context, self.gate, self._announce = context, gate, announce
        self.rows: dict[str, ControllerRow] = {}
        self.remote_agents: dict[str, RemoteAgent] = {}
        """This has the agents by the slugs that they have in Casework."""
        self.changed = asyncio.Event()
        self._agents: dict[str, AgentDefinition] = {}
        self._others = AgentRegistry()
        self._lock = asyncio.Lock()

    async def refresh(self, *, announce: bool = True) -> None:
        """Take up what the ledger has."""
        async with self._lock:
            self.rows = {it.id: it for it in await self.context.ledger.read(queries.all_controllers)}
            self.context.controllers.update(self.rows)
            self.remote_agents = {
                slug: RemoteAgent(self.context, row.id, slug, Card.model_validate(card))
                for row in self.rows.values()
                for slug, card in json.loads(row.agents).items()
            }
            self._agents = {slug: as_agent(it) for slug, it in self.remote_agents.items() if not it.card.gone}
        self.changed.set()
        if announce:
            self.take(self._others)

    def take(self, others: AgentRegistry) -> None:
        self._others = others
        problems = [
            LoadProblem(
                f"The agent {slug} of {self.remote_agents[slug].controller.name}",
                "Another agent has its name. Rename that one.",
                "New jobs go to the other.",
            )
            for slug in self._agents.keys() & others.agents.keys()
        ]
        self._announce(
            replace(others, agents=self._agents | others.agents, problems=others.problems + problems)
        )

    def agents_of(self, controller_id: str) -> list[RemoteAgent]:
        return [it for it in self.remote_agents.values() if it.controller_id == controller_id]

    async def register(self, controller_id: str, columns: Mapping[str, Any], cards: list[Card]) -> None:
        stored = {it.slug: it.model_dump(mode="json", by_alias=True, exclude_defaults=True) for it in cards}
        await self.context.ledger.write(
            changes.register, controller_id, columns, stored, list(self._others.agents)
        )
        await self.refresh()
