"""The extension point for whatever starts work by itself, such as a schedule, a mailbox or a webhook."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from casework.core.ledger.changes import launching
from casework.core.ledger.changes.missions import ensure_named
from casework.core.ledger.queries import jobs
from casework.core.ledger.rows import NewJob
from casework.core.model.records import Source
from casework.core.runtime.project.definition import AgentDefinition
from casework.core.workspace.launch import Started, checked_input
from casework.core.workspace.periodic import PeriodicTask
from casework.core.workspace.workspace import Workspace
from casework.features.triggers.store import Destination


@dataclass(kw_only=True)
class Declaration:
    """One mailbox or webhook of the project, as the Triggers page lists it."""

    kind: str
    name: str
    description: str
    agent: AgentDefinition | None
    mission_name: str | None
    problem: str | None = None
    """This says why it cannot work as it is set up."""
    is_polled: bool = False

    @property
    def id(self) -> str:
        return f"{self.kind} {self.name}"

    @property
    def destination(self) -> Destination:
        agent = self.agent
        assert agent is not None
        return Destination(agent.slug, agent.title, agent.version, agent.concurrency, self.mission_name)


class Trigger(PeriodicTask):
    """A source of work. It overrides `run` if it looks for work, and `declared` to be listed or called."""

    async def run(self, workspace: Workspace) -> int | None:
        return None

    async def declared(self, workspace: Workspace, name: str | None = None) -> list[Declaration]:
        """Return those of this kind that the project has, or with `name` only those that are called so."""
        return []


async def declarations(workspace: Workspace, name: str | None = None) -> list[Declaration]:
    """Return those of every kind. If two have the same id, the first one counts and tells of the other."""
    found: dict[str, Declaration] = {}
    for trigger in workspace.ledger.extensions.all(Trigger):
        for it in await trigger.declared(workspace, name):
            if (first := found.setdefault(it.id, it)) is not it and it.agent:
                first.problem = f"{it.agent.slug!r} has a {it.kind} of this name too, and gets nothing."
    return list(found.values())


class Arrival(NamedTuple):
    """One piece of work that a trigger has found."""

    trigger: str
    """The job says that it was started by this."""
    reference: str
    """This is the sender's own id for the work."""
    agent: AgentDefinition
    mission_name: str | None
    """A mission of this name is made if there is none. None stands for the workspace's first mission."""
    file_ids: Sequence[str] = ()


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
        found = await ledger.write(launching.create, mission_id, new, arrival.file_ids)
    return Started(id=found[0], status=found[1])
