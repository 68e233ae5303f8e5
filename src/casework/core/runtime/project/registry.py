"""The agents that a runner has, and the files that could not be loaded."""

from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from types import ModuleType
from typing import NamedTuple

from casework.core.model.errors import Conflict, NotFound
from casework.core.model.text import suggest
from casework.core.runtime.project.definition import AgentDefinition, DefinedAgent, slug_of
from casework.core.runtime.project.project_file import ProjectSettings
from casework.llm.providers import Providers


class LoadProblem(NamedTuple):
    """Why a file could not be loaded."""

    place: str
    """This is the file, and the line if it is known."""
    message: str
    consequence: str = "Its agents' jobs wait until it is mended."

    def __str__(self) -> str:
        return f"{self.place}: {self.message}"


async def _unknown_version(slug: str, version: int | None) -> AgentDefinition:
    raise NotFound(f"This runner does not have version {version} of {slug!r}.")


@dataclass
class AgentRegistry:
    """The agents from one loading of a project. A pass keeps the registry that it began with."""

    agents: dict[str, AgentDefinition] = field(default_factory=dict)
    problems: list[LoadProblem] = field(default_factory=list)
    modules: Mapping[str, ModuleType] = field(default_factory=dict)
    providers: Providers = field(default_factory=Providers)
    settings: ProjectSettings = field(default_factory=ProjectSettings)
    folder: Path | None = None
    """This is the project's folder. Agents that a test deploys have none."""
    recall: Callable[[str, int | None], Awaitable[AgentDefinition]] = _unknown_version
    """This loads a version of an agent other than the one in force."""

    def find(self, agent: DefinedAgent | str) -> AgentDefinition:
        slug = slug_of(agent)
        if slug not in self.agents:
            broken = f" A file could not be loaded: {self.problems[0]}" if self.problems else ""
            raise NotFound(f"There is no agent {slug!r}. {suggest(str(slug), self.agents)}{broken}")
        return self.agents[slug]

    def check_can_hold(self, slug: str) -> None:
        if slug in self.agents and not self.agents[slug].can_hold:
            raise Conflict(
                f"The agent {slug!r} runs elsewhere and has no rule checkpoints, so nothing here can "
                "hold its work back. Stop the whole job."
            )
