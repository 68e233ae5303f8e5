"""Collect the tools, agents and other workflows that a workflow can use."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from casework.core.model.fields import Schema
from casework.core.model.records import AgentRecord
from casework.kinds.workflows.language.workflow import Workflow
from casework.tools.catalog import Catalog


@dataclass(frozen=True)
class WorkflowEnvironment:
    catalog: Catalog = field(default_factory=Catalog)
    agents: Mapping[str, AgentRecord] = field(default_factory=dict)
    """These are the agents that are written in Python."""
    workflows: Mapping[str, Workflow] = field(default_factory=dict)

    def adding(self, *workflows: Workflow) -> "WorkflowEnvironment":
        return replace(self, workflows={**self.workflows, **{it.name: it for it in workflows if it.name}})

    def launch_form(self, slug: str) -> Schema:
        return (
            self.agents[slug].input_schema
            if slug in self.agents
            else self.workflows[slug].form.model_json_schema()
        )

    def called_by(self, workflow: Workflow) -> dict[str, list[str]]:
        """Return each workflow that this one runs, at any depth, with the chain of calls that leads there."""
        ways: dict[str, list[str]] = {}
        todo = [(workflow, list[str]())]
        for caller, way in todo:
            for _, name in caller.delegations():
                if name in self.workflows and name not in ways:
                    ways[name] = [*way, name]
                    todo.append((self.workflows[name], ways[name]))
        return ways
