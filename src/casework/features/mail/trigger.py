"""Declare the project's mailboxes, and have each read when it is due."""

import asyncio
from dataclasses import dataclass
from typing import TYPE_CHECKING

from casework.core.runtime.project.project_file import NAME
from casework.core.runtime.project.triggers import Mailbox, MailboxSettings
from casework.core.workspace.workspace import Workspace
from casework.features.mail.store import Handler
from casework.features.triggers import store as triggers
from casework.features.triggers.trigger import Declaration, Trigger

if TYPE_CHECKING:
    from casework.features.mail.reader import MailboxReader


@dataclass(kw_only=True)
class _Declared(Declaration):
    kind: str = "mailbox"
    is_polled: bool = True
    settings: MailboxSettings | None
    handler: Handler | None = None


class Readers(dict[str, "MailboxReader"]):
    """This has a process's reader of each mailbox, which keeps its connection open."""


class Mailboxes(Trigger):
    every_seconds, topic = 3, triggers.CHANGED

    async def declared(self, workspace: Workspace, name: str | None = None) -> list[Declaration]:
        return [it for it in _declared(workspace) if name in (None, it.name)]

    async def run(self, workspace: Workspace) -> int | None:
        readers, declared = workspace.service(Readers), {it.id: it for it in _declared(workspace)}
        for trigger_id, reader in list(readers.items()):
            if trigger_id not in declared or declared[trigger_id].settings != reader.settings:
                readers.pop(trigger_id).close()
        for it in declared.values():
            if it.settings and it.id not in readers:
                from casework.features.mail.reader import MailboxReader  # Most projects have no mailbox.

                readers[it.id] = MailboxReader(workspace, it.id, it.settings)
        now = workspace.ledger.clock.now()
        reading = [it.read(declared[key].handler) for key, it in readers.items() if it.due_at <= now]
        for outcome in await asyncio.gather(*reading, return_exceptions=True):
            if outcome is not None:
                raise outcome
        return min((it.due_at for it in readers.values()), default=None)


def _declared(workspace: Workspace) -> list[_Declared]:
    """Return each mailbox that `casework.toml` has or that an agent names."""
    registry, found = workspace.registry, []
    takers = [
        (it, agent, entry)
        for agent in registry.agents.values()
        for it, entry in agent.triggers
        if isinstance(it, Mailbox)
    ]
    for name in sorted({*registry.settings.mailboxes, *(it.name for it, _, _ in takers)}):
        settings, own = registry.settings.mailboxes.get(name), [it for it in takers if it[0].name == name]
        place = f"It reads {settings.folder} of {settings.user} at {settings.host}. " if settings else ""
        it = _Declared(
            name=name,
            description=f"{place}No agent takes new messages, so only replies count.",
            agent=None,
            mission_name=None,
            settings=settings,
        )
        if own:
            mailbox, it.agent, entry = own[0]
            it.description, it.mission_name = f"{place}Each message is a case.", mailbox.mission
            it.handler = None if own[1:] else Handler(it.destination, entry.name, entry.lane)
        if own[1:]:
            names = " and ".join(f"{agent.slug}.{entry.name}" for _, agent, entry in own)
            it.problem = f"{names} all take its messages, and only one can. They wait until you choose."
        if settings is None:
            it.problem = f"It is not set up. Add [mailboxes.{name}] to {NAME}."
        found.append(it)
    return found
