"""The extension point for a kind of agent that has drafts."""

from abc import ABC, abstractmethod

from casework.core.runtime.project.definition import AgentDefinition
from casework.core.workspace.actor import Actor
from casework.core.workspace.workspace import Workspace


class Drafts(ABC):
    @abstractmethod
    async def checked_text(self, actor: Actor, slug: str, given: str | None) -> str:
        """Return `given`, or else the person's saved draft, if that is a sound version of the agent."""

    @abstractmethod
    async def agent_from(self, workspace: Workspace, slug: str, text: str) -> AgentDefinition: ...
