"""Running a workflow's tests durably, and reading how far they are."""

from typing import Literal

from pydantic import BaseModel, Field

from casework.engine import test_runs as service
from casework.model import ids
from casework.model.errors import NotFound
from casework.model.people import Role
from casework.model.records import ChosenId
from casework.model.workflows import TestRun
from casework.operations.actor import Actor
from casework.operations.workflows import Labelled


class NewRun(Labelled):
    run_id: ChosenId | None = Field(default=None, alias="runId", description="Sent again, it starts nothing.")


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
    with actor.workspace.engine() as restate:
        await restate.send(service.SERVICE, run_id, service.RUN, request)
    return Queued(run_id=run_id, result_url=f"/api/workflows/tests/{run_id}")


async def get(actor: Actor, run_id: str) -> TestRun:
    """For whoever started it, and for admins."""
    actor.who.require(Role.OPERATOR)
    with actor.workspace.engine() as restate:
        state = service.State.model_validate_json(await restate.call(service.SERVICE, run_id, service.READ))
    if state.by not in ("", actor.who.id) and not actor.can(Role.ADMIN):
        raise NotFound(f"You have started no test run {run_id!r}. Use an id of your own.")
    return state.run
