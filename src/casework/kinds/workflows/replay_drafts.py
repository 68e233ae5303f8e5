"""Let a replay run a workflow that is not published."""

import asyncio

from casework.core.model.errors import FieldError, Invalid
from casework.core.runtime.project.definition import AgentDefinition
from casework.core.runtime.values.forms import checked
from casework.core.workspace.actor import Actor
from casework.core.workspace.workspace import Workspace
from casework.features.replays.drafts import Drafts
from casework.kinds.workflows import service
from casework.kinds.workflows.agent import as_agent
from casework.kinds.workflows.language.compiler import compile_workflow
from casework.kinds.workflows.published import WorkflowStore
from casework.kinds.workflows.service import Spec


class WorkflowDrafts(Drafts):
    async def checked_text(self, actor: Actor, slug: str, given: str | None) -> str:
        if slug not in actor.workspace.service(WorkflowStore).environment.workflows:
            raise Invalid(f"Only a workflow has drafts, and {slug!r} is not one. Leave the `draft` out.")
        if given is None:
            if (saved := await service.draft(actor, slug)) is None:
                raise Invalid(f"You have no `draft` of {slug!r}. Save one in its editor first.")
            given = saved.source
        spec = checked(Spec, {"spec": given})
        workflow, faults = await service.inspect(actor, spec, slug)
        if faults := [*service.name_faults(workflow, slug), *faults]:
            raise Invalid.listing("The draft has faults", [FieldError("spec", str(it)) for it in faults])
        return spec.text

    async def agent_from(self, workspace: Workspace, slug: str, text: str) -> AgentDefinition:
        catalog = workspace.service(WorkflowStore).project.catalog
        return await asyncio.to_thread(lambda: as_agent(compile_workflow(text, slug), catalog, 0))
