"""Give the workflow assistant an instruction, follow its session, and stop it."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, StringConstraints

from casework.core.ledger.changes import audit
from casework.core.model import ids, limits
from casework.core.model.errors import Conflict, NotFound
from casework.core.model.records import ChosenId, Line
from casework.core.model.roles import Role
from casework.core.model.text import clean
from casework.core.workspace.actor import Actor
from casework.kinds.assistant import restate_sessions
from casework.kinds.assistant.models import Camel, Session
from casework.kinds.assistant.state import Instruction, Person
from casework.kinds.workflows.texts import text_of

_REFUSALS = {
    "full": f"A session takes {limits.EXCHANGES} exchanges, and this one has had them.",
    "expired": f"This session was emptied {limits.ASSIST_DAYS} days after its last exchange.",
}


class NewExchange(BaseModel):
    model_config = ConfigDict(extra="forbid")

    instruction: Annotated[
        str, StringConstraints(strip_whitespace=True, min_length=1, max_length=limits.INSTRUCTION_CHARS)
    ]
    spec: str | dict[str, Any] | None = Field(default=None, description="The workflow as it is now.")
    file: Line | None = Field(default=None, description="A label for the audit log. Nothing is opened.")
    session_id: ChosenId | None = Field(default=None, alias="sessionId")
    turn_id: ChosenId | None = Field(
        default=None, alias="turnId", description="Sent again, it starts nothing."
    )


class Accepted(Camel):
    session_id: str
    turn_id: str
    result_url: str
    status: Literal["queued"] = "queued"


async def instruct(actor: Actor, new: NewExchange) -> Accepted:
    person, session_id = _person(actor), new.session_id or ids.new_id()
    spec = None if new.spec is None else text_of(new.spec)
    text = clean(new.instruction, limits.INSTRUCTION_CHARS)
    instruction = Instruction(turn_id=new.turn_id or ids.new_id(), text=text, spec=spec, by=person)
    with actor.workspace.engine() as restate:
        answer = await restate.call(restate_sessions.SERVICE, session_id, restate_sessions.ADMIT, instruction)
    if (admission := restate_sessions.Admitted.model_validate_json(answer).admission) == "foreign":
        raise _not_theirs(session_id)
    if admission in _REFUSALS:
        raise Conflict(f"{_REFUSALS[admission]} Begin a new session, with the workflow as it is now.")
    if admission == "accepted":
        await actor.ledger.write(
            audit.record, actor.audit_entry("workflow.assist", session_id, file=new.file)
        )
    return Accepted(
        session_id=session_id, turn_id=instruction.turn_id, result_url=f"/api/workflows/assist/{session_id}"
    )


async def get(actor: Actor, session_id: str) -> Session:
    return await _call(actor, session_id, restate_sessions.READ)


async def stop(actor: Actor, session_id: str) -> Session:
    """Stop the exchange that is running, and those that wait behind it. The session can go on."""
    session = await _call(actor, session_id, restate_sessions.STOP)
    await actor.ledger.write(audit.record, actor.audit_entry("workflow.assist.stop", session_id))
    return session


async def _call(actor: Actor, session_id: str, handler: str) -> Session:
    person = _person(actor)
    with actor.workspace.engine() as restate:
        seen = restate_sessions.Seen.model_validate_json(
            await restate.call(restate_sessions.SERVICE, session_id, handler, person)
        )
    if seen.session is None:
        raise _not_theirs(session_id)
    return seen.session


def _person(actor: Actor) -> Person:
    actor.who.require(Role.OPERATOR)
    return Person(id=actor.who.id, name=actor.who.name, is_admin=actor.can(Role.ADMIN))


def _not_theirs(session_id: str) -> NotFound:
    return NotFound(f"You have no session {session_id!r}. Use an id of your own.")
