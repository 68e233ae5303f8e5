"""Define what every way of starting a job shares."""

from typing import Any

from pydantic import BaseModel, ConfigDict, Field

from casework.core.model.records import Line, Source
from casework.core.model.status import Status
from casework.core.runtime.api.views import SurfaceContext
from casework.core.runtime.values.forms import check_input


class Plan(BaseModel):
    model_config = ConfigDict(extra="forbid")

    agent: Line
    input: Any = Field(default={}, description="The values of the agent's launch form.")
    mission_id: Line | None = Field(default=None, description="Without one, the workspace's first mission.")
    title: Line | None = None


class Started(BaseModel):
    id: str
    status: Status
    case_id: str | None = Field(
        default=None,
        exclude_if=lambda it: it is None,
        description="The case, if the call has become one case of that job.",
    )


async def checked_input(surface_context: SurfaceContext, values: Any, source: Source | None = None) -> str:
    """Return the input to store, or raise `Invalid` if a job could not run with it or with the agent's
    settings.
    """
    surface_context.agent.check_can_start()
    if surface_context.agent.settings is not None:
        _ = surface_context.settings.filled
    return check_input("The input", await surface_context.accept_launch(values, source or Source()))
