"""Run a workflow's tests durably, and read how far they are."""

from typing import Literal

from pydantic import BaseModel, Field

from casework.core.model import ids
from casework.core.model.errors import NotFound
from casework.core.model.records import ChosenId
from casework.core.model.roles import Role
from casework.core.workspace.actor import Actor
from casework.kinds.workflows import restate_test_runs
from casework.kinds.workflows.models import TestRun
from casework.kinds.workflows.service import Labelled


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
        restate_test_runs.RunTestsRequest(spec=new.text, file=new.label, by=actor.who.id),
    )
    with actor.workspace.engine() as restate:
        await restate.send(restate_test_runs.SERVICE, run_id, restate_test_runs.RUN, request)
    return Queued(run_id=run_id, result_url=f"/api/workflows/tests/{run_id}")


async def get(actor: Actor, run_id: str) -> TestRun:
    """Return a test run to whoever started it, or to an admin."""
    actor.who.require(Role.OPERATOR)
    with actor.workspace.engine() as restate:
        state = restate_test_runs.State.model_validate_json(
            await restate.call(restate_test_runs.SERVICE, run_id, restate_test_runs.READ)
        )
    if state.by not in ("", actor.who.id) and not actor.can(Role.ADMIN):
        raise NotFound(f"You have started no test run {run_id!r}. Use an id of your own.")
    return state.run
