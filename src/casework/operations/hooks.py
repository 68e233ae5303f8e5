"""Starting a workflow from a signed call of its webhook."""

from typing import NamedTuple

from casework.governance.signatures import is_signed
from casework.ledger.changes import launching as changes
from casework.ledger.changes.missions import ensure_named
from casework.ledger.queries import jobs, missions
from casework.ledger.rows import NewJob
from casework.model import json_text, limits
from casework.model.clock import SECOND
from casework.model.errors import Invalid, Unidentified
from casework.model.records import Source
from casework.operations.launching import Started, ready
from casework.operations.workspace import Workspace
from casework.workflows.formulas import ExpressionFailed


class Delivery(NamedTuple):
    id: str
    timestamp: str
    signature: str
    body: bytes


async def receive(workspace: Workspace, name: str, delivery: Delivery) -> Started:
    """A call whose id has been seen gives the job that it started then."""
    ledger, workflow, agent = (
        workspace.ledger,
        workspace.library.shelf.workflows.get(name),
        workspace.roster.agents.get(name),
    )
    if workflow is None or agent is None or (hook := workflow.hook) is None:
        raise _refusal()
    mission_id = await ledger.read(missions.named, hook.mission)
    secret = (await workspace.settings(agent.settings, mission_id or "")).values.get(hook.secret)
    if not (secret and delivery.id and is_signed(secret, *delivery[:2], delivery.body, delivery.signature)):
        raise _refusal()
    sent_at = int(delivery.timestamp) if delivery.timestamp.isdecimal() else 0
    if abs(ledger.clock.now() / SECOND - sent_at) > limits.WEBHOOK_MINUTES * 60:
        raise Unidentified(
            f"The call's webhook-timestamp is more than {limits.WEBHOOK_MINUTES} minutes from now. "
            "Sign each attempt anew, with the time in seconds."
        )
    key = f"webhook {name} {delivery.id}"
    if not (found := await ledger.read(jobs.started_with, key, None)):
        values = json_text.parse("The body", delivery.body or b"{}")
        try:
            values = values if hook.inputs is None else hook.inputs.evaluate({"body": values})
        except ExpressionFailed as error:
            raise Invalid(f"The body does not fit the workflow. {error}") from None
        mission_id = mission_id or await ledger.write(ensure_named, hook.mission)
        stored = await ready(await workspace.stage(agent, "", mission_id), values)
        source = Source(type="external", reference=delivery.id).model_dump_json()
        found = await ledger.write(
            changes.create, mission_id, NewJob(name, agent.title, stored, source, "webhook", key)
        )
    return Started(id=found[0], status=found[1])


def _refusal() -> Unidentified:
    """The same whatever the cause, so that nobody learns which workflows there are."""
    return Unidentified(
        "This is not a signed call of a workflow's webhook. Check the workflow's name, "
        "that its secret is set, and the headers webhook-id, webhook-timestamp and webhook-signature."
    )
