"""A session with the workflow assistant, as people and programs read it."""

from typing import Literal

from pydantic import ConfigDict, Field
from pydantic.alias_generators import to_camel

from casework.core.model.records import Dollars, Record
from casework.kinds.workflows.models import Report

Progress = Literal["queued", "running", "completed", "failed"]


class Camel(Record):
    model_config = ConfigDict(alias_generator=to_camel)


class ExchangeRecord(Camel):
    """One instruction, and how it ended."""

    turn_id: str
    instruction: str
    status: Progress = "queued"
    reply: str | None = None
    error: str | None = None


class Activity(Camel):
    turn_id: str = ""
    tool: str | None = Field(default=None, description="Null for what the model thought or said on the way.")
    text: str
    failed: bool = False


class Proposal(Camel):
    """Its check is clean and its tests pass. Nothing has been saved."""

    turn_id: str = ""
    spec: str
    summary: str
    base: str = Field(description="The text that it is a change of.")
    changed_tests: list[str] = Field(description="The names of tests in `base` that are different now.")
    removed_tests: list[str]
    tests: Report


class Session(Camel):
    status: Progress
    model: str | None = None
    cost: Dollars | None = Field(default=None, description="Null if the model's price is unknown.")
    exchanges: list[ExchangeRecord] = []
    activity: list[Activity] = []
    proposal: Proposal | None = Field(default=None, description="The latest.")
    tests: Report | None = Field(default=None, description="Of the tests that it ran last.")
