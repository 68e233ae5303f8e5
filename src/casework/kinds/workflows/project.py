"""Hold a loaded project: its Python agents, its catalog and its workflow files."""

from dataclasses import dataclass, field

from casework.core.runtime.project.registry import AgentRegistry
from casework.kinds.workflows.language.environment import WorkflowEnvironment
from casework.kinds.workflows.language.workflow import Workflow
from casework.tools.catalog import Catalog


@dataclass
class Project:
    registry: AgentRegistry = field(default_factory=AgentRegistry)
    """This has the project's Python agents."""
    catalog: Catalog = field(default_factory=Catalog)
    workflows: list[Workflow] = field(default_factory=list)

    @property
    def environment(self) -> WorkflowEnvironment:
        return WorkflowEnvironment(
            self.catalog, {slug: agent.record() for slug, agent in self.registry.agents.items()}
        )
