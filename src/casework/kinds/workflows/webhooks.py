"""Start a workflow from a signed call of its webhook."""

from typing import Any

from casework.core.ledger.queries import missions
from casework.core.model import json_text
from casework.core.model.errors import Invalid
from casework.core.workspace.launch import Started
from casework.core.workspace.workspace import Workspace
from casework.features.triggers.trigger import Arrival, Delivery, Trigger, start_once
from casework.kinds.workflows.language.formulas import ExpressionFailed
from casework.kinds.workflows.published import WorkflowStore


class WorkflowWebhooks(Trigger):
    """Starts a workflow that declares a webhook, if the call is signed with that webhook's secret."""

    async def receive(self, workspace: Workspace, name: str, delivery: Delivery) -> Started | None:
        workflow, agent = (
            workspace.service(WorkflowStore).environment.workflows.get(name),
            workspace.registry.agents.get(name),
        )
        if workflow is None or agent is None or (hook := workflow.hook) is None:
            return None
        mission_id = await workspace.ledger.read(missions.named, hook.mission)
        secret = (await workspace.settings(agent.settings, mission_id or "")).values.get(hook.secret)
        if not delivery.is_signed_with(secret, workspace.ledger.clock.now()):
            return None

        def launch_input() -> Any:
            values = json_text.parse("The body", delivery.body or b"{}")
            try:
                return values if hook.inputs is None else hook.inputs.evaluate({"body": values})
            except ExpressionFailed as error:
                raise Invalid(f"The body does not fit the workflow. {error}") from None

        return await start_once(workspace, Arrival("webhook", delivery.id, agent, hook.mission), launch_input)
