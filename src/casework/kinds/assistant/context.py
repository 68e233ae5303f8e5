"""All that the assistant can read, as it was when an exchange began. It has no setting and no secret."""

from typing import Any

from pydantic import BaseModel

from casework.core.model.fields import Schema
from casework.core.model.records import AgentRecord
from casework.core.model.tool_failure import ToolFailed
from casework.kinds.workflows import texts
from casework.kinds.workflows.language.environment import WorkflowEnvironment
from casework.kinds.workflows.published import WorkflowStore
from casework.tools.catalog import Catalog, Plugin
from casework.tools.records import PluginRecord, ToolRecord
from casework.tools.tool import FunctionTool, Options, Values


class Context(BaseModel):
    guide: str
    plugins: list[PluginRecord]
    agents: list[AgentRecord]
    """These are the agents that are written in Python."""
    workflows: dict[str, int]
    """This has the number of each workflow's version.

    A version never changes, so its number stands for its text.
    """

    @classmethod
    def take(cls, workflow_store: WorkflowStore) -> "Context":
        environment = workflow_store.environment
        return cls(
            guide=texts.guide(),
            plugins=[plugin.record() for plugin in environment.catalog.plugins.values()],
            agents=list(environment.agents.values()),
            workflows=workflow_store.in_force,
        )

    async def environment(self, workflow_store: WorkflowStore) -> WorkflowEnvironment:
        loaded = workflow_store.environment.catalog
        plugins = [_as_it_was(plugin, loaded) for plugin in self.plugins[1:]]
        workflows = [
            (await workflow_store.version(name, number))[0] for name, number in self.workflows.items()
        ]
        return WorkflowEnvironment(Catalog(plugins), {agent.slug: agent for agent in self.agents}).adding(
            *workflows
        )


def _as_it_was(record: PluginRecord, loaded: Catalog) -> Plugin:
    if (plugin := loaded.plugins.get(record.name)) and plugin.record() == record:
        return plugin
    return Plugin(record.name, record.origin, tools=[*map(_Described, record.tools)], problem=record.problem)


class _Described(FunctionTool):
    """A tool whose plugin has changed since. It can be checked and mocked as it was, and not run."""

    description = ""

    def __init__(self, record: ToolRecord) -> None:
        self.name, self.defaults, self._record = record.name, Options(effect=record.effect), record
        self.takes_secrets = record.outside

    @property
    def arguments(self) -> Schema:
        return self._record.arguments

    def result(self, given: Values) -> Schema:
        return self._record.result

    def accept(self, values: Values) -> Values:
        return values

    async def call(self, run: object, accepted: Values) -> Any:
        raise ToolFailed(f"The plugin of {self.name} has changed.")
