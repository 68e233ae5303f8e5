"""The chat agents: those in `casework.toml`, and those that admins made in the console."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from casework.core.ledger.ledger import Ledger
from casework.core.model.text import suggest
from casework.core.runtime.project.project_file import NAME, ProjectSettings
from casework.core.runtime.project.registry import AgentRegistry, LoadProblem
from casework.kinds.chat import grants
from casework.kinds.chat.agent import as_agent
from casework.kinds.chat.grants import Grant
from casework.kinds.chat.models import ChatAgentRecord, ChatSettings
from casework.kinds.chat.project_settings import chat_agents_in
from casework.kinds.chat.store import queries
from casework.kinds.workflows.language.environment import WorkflowEnvironment
from casework.kinds.workflows.published import WorkflowStore


class ChatAgents:
    """Adds the chat agents to each registry of the workflow store, and passes that on to `announce`."""

    def __init__(self, ledger: Ledger, announce: Callable[[AgentRegistry], None]) -> None:
        self._ledger, self._announce = ledger, announce
        self.workflow_store = WorkflowStore(ledger, self._take)
        self.records: dict[str, ChatAgentRecord] = {}
        self._grants: dict[str, Grant] = {}
        self._stored: dict[str, ChatSettings] = {}
        self._others = AgentRegistry()

    async def refresh(self, *, announce: bool = True) -> None:
        """Take up what the ledger has."""
        self._stored = await self._ledger.read(queries.agents)
        if announce:
            self._take(self._others)

    def _take(self, others: AgentRegistry) -> None:
        self._others, environment = others, self.workflow_store.environment
        agents, problems, self.records, self._grants = {}, [], {}, {}
        for name, settings in sorted((self._stored | chat_agents_in(others.settings)).items()):
            in_file, faults = (
                name in chat_agents_in(others.settings),
                faults_of(name, settings, others.settings, environment),
            )
            self.records[name] = ChatAgentRecord(name=name, settings=settings, in_file=in_file, faults=faults)
            place = f"[chat.{name}] in {NAME}" if in_file else f"Part of the chat agent {name}"
            problems += [LoadProblem(place, fault, "The agent works without that.") for fault in faults]
            if name not in others.agents:
                self._grants[name] = grants.of_agent(settings, environment)[0]
                agents[name] = as_agent(name, settings, environment.catalog, partial(self._grant_of, name))
        self._announce(replace(others, agents=others.agents | agents, problems=others.problems + problems))

    def _grant_of(self, name: str) -> Grant:
        return self._grants.get(name, Grant((), ()))


def faults_of(
    name: str, settings: ChatSettings, project: ProjectSettings, environment: WorkflowEnvironment
) -> list[str]:
    faults = grants.of_agent(settings, environment)[1]
    if name in environment.agents or name in environment.workflows:
        faults.append(f"Another agent is called {name!r}, and takes its place. Rename one.")
    provider, _, model = (settings.model or project.default_model or "").partition(":")
    if not model:
        faults.append("It needs a `model`, as PROVIDER:MODEL, such as anthropic:claude-haiku-4-5.")
    elif provider not in project.providers:
        faults.append(f"There is no provider {provider!r}. {suggest(provider, project.providers)}")
    return faults
