"""Running a workflow's tests durably, and reading how far they are."""

import contextlib
from collections.abc import Iterator
from typing import Annotated, Literal

from pydantic import BaseModel, Field

from casework.engine import test_runs as service
from casework.engine.client import EngineError, RestateClient
from casework.model import ids
from casework.model.errors import NotFound, NotReady
from casework.model.people import Role
from casework.model.workflows import TestRun
from casework.operations.actor import Actor
from casework.operations.workflows import Labelled

RunId = Annotated[str, Field(pattern=r"^[A-Za-z0-9_-]{1,100}$")]


class NewRun(Labelled):
    run_id: RunId | None = Field(default=None, alias="runId", description="Sent again, it starts nothing.")


class Queued(BaseModel):
    run_id: str = Field(serialization_alias="runId")
    result_url: str = Field(serialization_alias="resultUrl")
    status: Literal["queued"] = "queued"


async def start(actor: Actor, new: NewRun) -> Queued:
    actor.who.require(Role.OPERATOR)
    run_id, request = (
        new.run_id or ids.new_id(),
        service.Request(spec=new.text, file=new.label, by=actor.who.id),
    )
    with _engine(actor) as restate:
        await restate.send(service.SERVICE, run_id, service.RUN, request)
    return Queued(run_id=run_id, result_url=f"/api/workflows/tests/{run_id}")


async def get(actor: Actor, run_id: str) -> TestRun:
    """For whoever started it, and for admins."""
    actor.who.require(Role.OPERATOR)
    with _engine(actor) as restate:
        state = service.State.model_validate_json(await restate.call(service.SERVICE, run_id, service.READ))
    if state.by not in ("", actor.who.id) and not actor.can(Role.ADMIN):
        raise NotFound(f"You have started no test run {run_id!r}. Use an id of your own.")
    return state.run


@contextlib.contextmanager
def _engine(actor: Actor) -> Iterator[RestateClient]:
    not_ready = NotReady("The engine is starting. Send this again in a moment.")
    if (restate := actor.workspace.restate) is None or not actor.workspace.engine_ready():
        raise not_ready
    try:
        yield restate
    except EngineError as error:
        raise not_ready from error
