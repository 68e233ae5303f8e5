"""A test run's own copy of what it needs, so that publishing meanwhile changes nothing in it."""

from pydantic import BaseModel

from casework.core.model.text import count
from casework.kinds.workflows.language.checker import check
from casework.kinds.workflows.language.compiler import compile_workflow
from casework.kinds.workflows.language.environment import WorkflowEnvironment
from casework.kinds.workflows.language.workflow import Workflow
from casework.kinds.workflows.models import Fault
from casework.tools.catalog import Catalog

_LISTED = 20


class Snapshot(BaseModel):
    faults: list[Fault]
    sources: dict[str, str]
    """These are the texts of the sub-workflows, by name."""

    @classmethod
    def take(cls, workflow: Workflow, environment: WorkflowEnvironment) -> "Snapshot":
        sources = {
            name: environment.workflows[name].document.text for name in environment.called_by(workflow)
        }
        return cls(faults=check(workflow, environment), sources=sources)

    def environment(self, catalog: Catalog) -> WorkflowEnvironment:
        return WorkflowEnvironment(catalog).adding(
            *(compile_workflow(text, name) for name, text in self.sources.items())
        )


def in_brief(faults: list[Fault]) -> str:
    return "\n".join([f"The workflow has {count(len(faults), 'fault')}:", *map(str, faults[:_LISTED])])
