"""Loading a whole project: its agents, its catalog and its workflow files."""

from dataclasses import dataclass, field

from casework.core.runtime.project.registry import Roster
from casework.kinds.workflows.language.environment import Shelf
from casework.kinds.workflows.language.workflow import Workflow
from casework.tools.catalog import Catalog


@dataclass
class Project:
    roster: Roster = field(default_factory=Roster)
    """Of its agents in Python."""
    catalog: Catalog = field(default_factory=Catalog)
    workflows: list[Workflow] = field(default_factory=list)

    @property
    def shelf(self) -> Shelf:
        return Shelf(self.catalog, {slug: agent.record() for slug, agent in self.roster.agents.items()})
