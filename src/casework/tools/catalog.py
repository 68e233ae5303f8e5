"""The catalog: every tool by its name, which is its plugin's name, a dot, and its own."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from casework.core.model.errors import NotFound, Unavailable
from casework.core.model.text import suggest
from casework.core.runtime.execution.connections import ConnectionScope
from casework.tools.builtin import TOOLS
from casework.tools.records import PluginRecord, ToolRecord
from casework.tools.skills import Skill
from casework.tools.tool import CatalogTool, FunctionTool

TAKEN = frozenset(tool.name.partition(".")[0] for tool in TOOLS) - {"knowledge"} | {"chat"}
"""These are the names that no plugin can have.

One called `knowledge` may be older than our tool, and wins.
"""


@dataclass
class Plugin:
    name: str
    origin: str
    title: str = ""
    description: str = ""
    version: str | None = None
    readme: str = ""
    tools: list[CatalogTool] = field(default_factory=list)
    problem: str | None = None
    needs_connection: bool = False
    """Its tools are not known until it is asked through a connection, which takes a running server."""

    async def with_connections(self, scope: ConnectionScope) -> "Plugin":
        return self

    def stand_in(self, name: str) -> CatalogTool | None:
        """Return a tool that can be tried although the plugin could not list it."""
        return None

    def record(self) -> PluginRecord:
        return PluginRecord(
            name=self.name,
            title=self.title or self.name,
            description=self.description,
            version=self.version,
            origin=self.origin,
            readme=self.readme,
            problem=self.problem,
            tools=[record_of(self.name, tool) for tool in self.tools],
        )


_BUILT_IN = Plugin("casework", "Built in", "Casework", "The tools that every project has.", tools=TOOLS)


class Catalog:
    def __init__(self, plugins: Iterable[Plugin] = (), skills: Iterable[Skill] = ()) -> None:
        self.skills = {skill.name: skill for skill in skills}
        self.plugins = {plugin.name: plugin for plugin in (_BUILT_IN, *plugins)}
        self.tools = {tool.name: tool for plugin in self.plugins.values() for tool in plugin.tools}

    @property
    def needs_connections(self) -> bool:
        return any(it.needs_connection for it in self.plugins.values())

    async def with_connections(self, scope: ConnectionScope) -> "Catalog":
        """Return a catalog that also has the tools that are listed through a connection."""
        plugins = [
            await it.with_connections(scope) if it.needs_connection else it for it in self.plugins.values()
        ]
        return Catalog(plugins, self.skills.values())

    def listed(self, name: str) -> CatalogTool:
        if tool := self.tools.get(name):
            return tool
        if (plugin := self.plugins.get(name.partition(".")[0])) and plugin.problem:
            raise Unavailable(
                f"{name} cannot be used, since its plugin could not be loaded: {plugin.problem}"
            )
        if plugin and plugin.needs_connection and (unchecked := plugin.stand_in(name)):
            return unchecked
        raise NotFound(f"There is no tool {name!r}. {suggest(name, self.tools)}")

    def find(self, name: str) -> CatalogTool:
        """Return the tool for a step that is about to run.

        A server that was down when it was listed may be back.
        """
        if name not in self.tools and (plugin := self.plugins.get(name.partition(".")[0])):
            return plugin.stand_in(name) or self.listed(name)
        return self.listed(name)


def record_of(plugin: str, tool: CatalogTool) -> ToolRecord:
    return ToolRecord(
        name=tool.name,
        plugin=plugin,
        description=tool.description,
        arguments=tool.arguments,
        result=tool.result({}),
        effect=tool.defaults.effect,
        options=list(tool.options),
        outside=tool.outside,
        for_models=isinstance(tool, FunctionTool),
    )


class CatalogSection(NamedTuple):
    """The extension point for tools that the catalog page lists although no workflow can use them."""

    describe: Callable[[Catalog], PluginRecord]
