"""Controllers as admins see them."""

from datetime import datetime
from typing import Literal

from pydantic import Field

from casework.core.model.records import Record


class ControllerAgent(Record):
    slug: str = Field(description="Ours. It has a number after its own if that was taken.")
    own_slug: str
    title: str
    surfaces: list[str]
    actions: dict[str, bool] = Field(description="Whether each is mutating.")
    lanes: list[str]
    artifact_types: list[str]
    resources: list[str]
    datasets: list[str]
    parameters: list[str]
    rule_checkpoints: bool


class ControllerRecord(Record):
    id: str
    name: str
    url: str | None
    health: Literal["waiting", "up", "down"] = Field(description="`waiting` until it has first answered.")
    trouble: str | None
    since: datetime | None = Field(description="When its health last changed.")
    agents: list[ControllerAgent]
    settings: str | None = Field(default=None, description="For its environment. Given only with a new key.")
