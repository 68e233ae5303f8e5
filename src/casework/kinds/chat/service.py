"""Let a person chat with an agent. A thread is private to its owner."""

import asyncio
import contextlib
import mimetypes
from pathlib import PureWindowsPath
from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field, StringConstraints

from casework.core.ledger.changes import control
from casework.core.ledger.queries.common import FULL_PAGE, PageRequest, found
from casework.core.ledger.queries.jobs import JobOwnership
from casework.core.ledger.rows import NewJob, OutputRow
from casework.core.model import limits
from casework.core.model.errors import Conflict, Invalid
from casework.core.model.records import Line, Page, Source
from casework.core.model.roles import Role
from casework.core.model.status import OPEN
from casework.core.model.text import clean, clean_title
from casework.core.runtime.project.definition import AgentDefinition
from casework.core.workspace import missions
from casework.core.workspace.actor import Actor
from casework.features.jobs import service as jobs
from casework.kinds.chat.models import FILE, Thread, ThreadFile, ThreadRow
from casework.kinds.chat.store import threads as changes
from casework.kinds.chat.store import transcripts

_NAME_CHARS = 45
"""A long name of an upload is cut to about this many characters, so that any file system takes it."""


class NewThread(BaseModel):
    model_config = ConfigDict(extra="forbid")

    agent: Line
    mission_id: Line | None = Field(default=None, description="By default, your first that has the agent.")


class NewMessage(BaseModel):
    model_config = ConfigDict(extra="forbid")

    text: Annotated[
        str, StringConstraints(strip_whitespace=True, min_length=1, max_length=limits.MESSAGE_CHARS)
    ]


class Made(BaseModel):
    id: str


async def agents(actor: Actor) -> list[AgentDefinition]:
    actor.who.require(Role.OPERATOR)
    return [agent for agent in await missions.agents(actor) if agent.chats]


async def create(actor: Actor, new: NewThread) -> Made:
    actor.who.require(Role.OPERATOR)
    if not (agent := await missions.agent(actor, new.agent)).chats:
        raise Invalid(f"{agent.slug!r} is no chat agent. Start a job of it.")
    theirs = (await missions.listing(actor, FULL_PAGE)).items
    usual = next((it.id for it in theirs if it.agents is None or agent.slug in it.agents), None)
    mission_id = await missions.to_work_in(actor, new.mission_id or usual)
    job = NewJob(
        agent.slug,
        f"Chat with {agent.title}",
        "{}",
        Source().model_dump_json(),
        actor.who.email,
        owner=actor.who.id,
    )
    audit_entry = actor.audit_entry("thread.create", agent.slug, mission_id)
    return Made(id=await actor.write(audit_entry, changes.create, mission_id, job))


async def listing(actor: Actor, paging: PageRequest) -> Page[ThreadRow]:
    actor.who.require(Role.OPERATOR)
    return await actor.ledger.read(transcripts.many, actor.who.id, actor.missions, paging)


async def get(actor: Actor, thread_id: str, before: str | None = None, turns: int = 100) -> Thread:
    await _place(actor, thread_id)
    return await actor.ledger.read(transcripts.one, thread_id, before, turns)


async def send(actor: Actor, thread_id: str, new: NewMessage, key: str | None = None) -> Made:
    ownership = await _place(actor, thread_id)
    if ownership.agent not in {agent.slug for agent in await agents(actor)}:
        raise Conflict(
            f"The agent {ownership.agent!r} is gone, so this thread can only be read. Begin another."
        )
    audit_entry, text = (
        actor.audit_entry("thread.message", thread_id, ownership.mission_id),
        clean(new.text, limits.MESSAGE_CHARS),
    )
    return Made(id=await actor.write(audit_entry, changes.send, thread_id, text, key))


async def upload(actor: Actor, thread_id: str, name: str, content: bytes) -> ThreadFile:
    """Add a file to a thread. The agent is told of it with the next message."""
    ownership, name = (
        await _place(actor, thread_id),
        clean_title(PureWindowsPath(name).name).strip(".") or "file",
    )
    limits.check_size("The file", len(content), limits.THREAD_FILE_BYTES, "Upload it in parts.")
    if len(name.encode()) > 4 * _NAME_CHARS:
        name = f"{name[: _NAME_CHARS - 8]}…{name[-6:]}"
    blob = await asyncio.to_thread(actor.ledger.blobs.put, content)
    media_type = mimetypes.guess_type(name)[0] or "application/octet-stream"
    row = OutputRow("", FILE, name, media_type, name, len(content), blob, None)
    audit_entry = actor.audit_entry("thread.upload", thread_id, ownership.mission_id, size=len(content))
    return await actor.write(audit_entry, changes.upload, thread_id, row)


async def stop(actor: Actor, thread_id: str) -> Thread:
    """Stop the turn under way, its workers, and the messages that wait behind it. The thread can go on."""
    ownership = await _place(actor, thread_id)
    if (thread := await get(actor, thread_id, turns=1)).turns and thread.status in OPEN:
        audit_entry = actor.audit_entry("job.stop", thread_id, ownership.mission_id)
        with contextlib.suppress(Conflict):  # The reply has ended by itself since the thread was read.
            await actor.write(audit_entry, control.stop, thread_id, actor.who.name, "reply")
    return await get(actor, thread_id)


async def delete(actor: Actor, thread_id: str) -> None:
    ownership = await _place(actor, thread_id)
    audit_entry = actor.audit_entry("job.delete", thread_id, ownership.mission_id, agent=ownership.agent)
    await jobs.discard_unused(actor.ledger, await actor.write(audit_entry, changes.delete_thread, thread_id))


async def _place(actor: Actor, thread_id: str) -> JobOwnership:
    ownership = await actor.find_job("thread", thread_id, Role.OPERATOR)
    return found(
        ownership if ownership.owner and ownership.job_id == thread_id else None, "thread", thread_id
    )
