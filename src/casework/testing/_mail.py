"""The mail of a test: what arrives, what the agent sends, and the replies to that."""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from typing import Any

from casework.core.ledger.changes import control, files
from casework.core.ledger.rows import NewCase
from casework.core.ledger.unit_of_work import UnitOfWork
from casework.core.model import ids, json_text, mail_ids
from casework.core.model.errors import AgentError
from casework.core.model.files import files_in
from casework.core.model.text import clean_title, label, suggest
from casework.core.runtime.api.mail import Mail, Mailer, OutgoingMail
from casework.core.runtime.api.step import current_step
from casework.core.runtime.execution.items import name_in
from casework.core.runtime.execution.passes import Pass
from casework.core.runtime.project.definition import AgentDefinition
from casework.core.workspace.actor import Actor
from casework.features.events import store as events
from casework.features.events.tables import EventRow
from casework.features.triggers import store as triggers
from casework.features.triggers.store import Destination

Replies = Callable[[OutgoingMail], Mail | str | None]
Upload = Callable[[Any], Awaitable[Any]]


class Outbox(Mailer):
    """Keeps the mail that cases send, and gives each case the reply that the test has for it."""

    def __init__(self, replies: Replies | None) -> None:
        self.sent: list[OutgoingMail] = []
        self._replies = replies
        self.upload: Upload | None = None

    async def send(self, run: Pass, mail: OutgoingMail) -> dict[str, Any]:
        self.sent.append(mail)
        message_id = current_step().message_id("test@casework.example")
        if mail.replies and self._replies and self.upload and (reply := self._replies(mail)) is not None:
            if isinstance(reply, str):
                reply = Mail(sender=mail.to[0], subject=f"Re: {mail.subject}", text=reply)
            data = await self.upload(reply.model_copy(update={"in_reply_to": message_id}))
            name = mail_ids.AUTOMATIC_REPLY_EVENT if reply.kind == "automatic" else mail_ids.REPLY_EVENT
            event = EventRow(
                f"{run.claim.job.id}-{ids.new_id()}",
                run.claim.lease.case_id,
                name,
                json_text.dump(data),
                None,
            )
            await run.ledger.write(events.deliver, event, [it["file_id"] for it in files_in(data)])
        return {"message_id": message_id, "refused": []}


async def add_arrivals(
    owner: Actor, agent: AgentDefinition, mission_id: str, arrivals: Mapping[str, Sequence[Any]]
) -> str:
    """Make a paused job with a case for each arrival, which is given as JSON. Return the job's id."""
    entries, new = {it.name: entry for it, entry in agent.triggers}, []
    for name, items in arrivals.items():
        if name not in entries:
            raise AgentError(
                f"Agent {agent.slug!r} has no mailbox or webhook {name!r}. {suggest(name, entries)}"
            )
        entry = entries[name]
        for values in items:
            stored = entry.item.store("An arrival", entry.item.accept("An arrival", json_text.dump(values)))
            title = getattr(stored.value, "subject", None) or name_in(stored.value) or label(entry.name)
            new.append(
                NewCase(
                    entry.lane, clean_title(title), entry.name, "{}", stored.json, exact_input=stored.exact
                )
            )
    if not new:
        raise AgentError("`arrivals` is empty. Give at least one, or leave it out to run the job's function.")
    mission_name = (await owner.mission(mission_id)).name
    destination = Destination(agent.slug, agent.title, agent.version, agent.concurrency, mission_name)

    def add(uow: UnitOfWork) -> str:
        for number, case in enumerate(new):
            job_id = ids.job_of(triggers.add_case(uow, "mailbox test", str(number), destination, case))
        files.use(uow, [it["file_id"] for it in files_in(dict(arrivals))], job_id, mission_id)
        uow.flush()
        control.pause(uow, job_id, True)
        return job_id

    return await owner.ledger.write(add)
