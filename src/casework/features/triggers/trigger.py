"""The extension point for whatever starts jobs without a person, such as a schedule or a webhook."""

from collections.abc import Callable
from typing import Any, NamedTuple

from casework.core.ledger.changes import launching
from casework.core.ledger.changes.missions import ensure_named
from casework.core.ledger.queries import jobs
from casework.core.ledger.rows import NewJob
from casework.core.model import limits
from casework.core.model.clock import SECOND
from casework.core.model.errors import Unidentified
from casework.core.model.records import Source
from casework.core.runtime.project.definition import AgentDefinition
from casework.core.workspace.launch import Started, checked_input
from casework.core.workspace.periodic import PeriodicTask
from casework.core.workspace.workspace import Workspace
from casework.features.triggers.signatures import is_signed


class Delivery(NamedTuple):
    """One call of a webhook, with the headers that Standard Webhooks describes."""

    id: str
    timestamp: str
    signature: str
    body: bytes

    def is_signed_with(self, secret: str | None, now: int) -> bool:
        """Return whether the signature is right. Raise `Unidentified` if it is right but too old."""
        if not (secret and self.id and is_signed(secret, self.id, self.timestamp, self.body, self.signature)):
            return False
        sent_at = int(self.timestamp) if self.timestamp.isdecimal() else 0
        if abs(now / SECOND - sent_at) > limits.WEBHOOK_MINUTES * 60:
            raise Unidentified(
                f"The call's webhook-timestamp is more than {limits.WEBHOOK_MINUTES} minutes from now. "
                "Sign each attempt anew, with the time in seconds."
            )
        return True


class Trigger(PeriodicTask):
    """A source of jobs. It overrides `run` if it looks for work, and `receive` if it is called."""

    async def run(self, workspace: Workspace) -> int | None:
        return None

    async def receive(self, workspace: Workspace, name: str, delivery: Delivery) -> Started | None:
        """Take a call of `POST /api/hooks/NAME`. Return None if it is not a signed call of this trigger."""
        return None


class Arrival(NamedTuple):
    """One piece of work that a trigger has found."""

    trigger: str
    """The job says that it was started by this."""
    reference: str
    """This is the sender's own id for the work."""
    agent: AgentDefinition
    mission_name: str | None
    """A mission of this name is made if there is none. None stands for the workspace's first mission."""


async def start_once(workspace: Workspace, arrival: Arrival, launch_input: Callable[[], Any]) -> Started:
    """Start the job for an arrival, or return the job that the same arrival started before."""
    ledger, agent = workspace.ledger, arrival.agent
    key = f"{arrival.trigger} {agent.slug} {arrival.reference}"
    if not (found := await ledger.read(jobs.started_with, key, None)):
        values = launch_input()
        mission_id = await ledger.write(ensure_named, arrival.mission_name)
        stored = await checked_input(await workspace.surface_context(agent, "", mission_id), values)
        source = Source(type="external", reference=arrival.reference).model_dump_json()
        new = NewJob(agent.slug, agent.title, stored, source, arrival.trigger, key)
        found = await ledger.write(launching.create, mission_id, new)
    return Started(id=found[0], status=found[1])


async def receive(workspace: Workspace, name: str, delivery: Delivery) -> Started:
    """Give a call of a webhook to the trigger that it is meant for."""
    for trigger in workspace.ledger.extensions.all(Trigger):
        if started := await trigger.receive(workspace, name, delivery):
            return started
    # The refusal is the same whatever its cause, so that nobody learns which webhooks there are.
    raise Unidentified(
        "This is not a signed call of a workflow's webhook. Check the workflow's name, "
        "that its secret is set, and the headers webhook-id, webhook-timestamp and webhook-signature."
    )
