"""Start a workflow from a signed call of its webhook."""

from functools import partial
from typing import Any

from casework.core.ledger.changes import files
from casework.core.ledger.queries import missions
from casework.core.model.errors import Invalid
from casework.core.workspace.launch import Started
from casework.core.workspace.workspace import Workspace
from casework.features.triggers import store
from casework.features.triggers.bodies import Body, with_types_of
from casework.features.triggers.trigger import Arrival, Declaration, Trigger, start_once
from casework.features.triggers.webhooks import Endpoint
from casework.kinds.workflows.language.formulas import ExpressionFailed
from casework.kinds.workflows.language.workflow import Hook
from casework.kinds.workflows.published import WorkflowStore


class WorkflowWebhooks(Trigger):
    """The webhooks that workflows declare. Each call starts a job."""

    async def declared(self, workspace: Workspace, name: str | None = None) -> list[Declaration]:
        found: list[Declaration] = []
        for slug, workflow in workspace.service(WorkflowStore).environment.workflows.items():
            agent, hook = workspace.registry.agents.get(slug), workflow.hook
            if agent is None or hook is None or name not in (None, slug):
                continue
            mission_id = await workspace.ledger.read(missions.named, hook.mission)
            secret = (await workspace.settings(agent.settings, mission_id or "")).values.get(hook.secret)
            endpoint = Endpoint(
                name=slug,
                description="Each call starts a job.",
                agent=agent,
                mission_name=hook.mission,
                problem=None
                if secret
                else f"It has no secret yet. An admin sets {hook.secret} in the workflow's settings.",
                signature=hook.signature,
                secret=secret,
                take=partial(_start_job, workspace, hook),
            )
            found.append(endpoint)
        return found


async def _start_job(
    workspace: Workspace, hook: Hook, endpoint: Endpoint, reference: str, body: Body
) -> Started:
    agent = endpoint.agent
    assert agent is not None

    def launch_input() -> Any:
        try:
            values = body.values if hook.inputs is None else hook.inputs.evaluate({"body": body.values})
        except ExpressionFailed as error:
            raise Invalid(f"The body does not fit the workflow. {error}") from None
        return with_types_of(agent.job.form.schema, values) if body.is_form else values

    for file in body.files:
        await workspace.ledger.write(files.add, file)
    arrival = Arrival("webhook", reference, agent, hook.mission, [it.id for it in body.files])
    started = await start_once(workspace, arrival, launch_input)
    await workspace.ledger.write(store.note_arrival, endpoint.id, reference, "job", started.id)
    return started
