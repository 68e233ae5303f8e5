"""Tools and plugins as the API gives them."""

from typing import Any

from pydantic import Field

from casework.core.model.records import Record


class ToolRecord(Record):
    name: str
    plugin: str
    description: str
    arguments: dict[str, Any]
    result: dict[str, Any]
    effect: str | None
    options: list[str] = Field(description="Those that a step which uses it may set.")
    outside: bool = Field(description="It reaches outside the workflow, so a test must mock it.")
    for_models: bool = Field(description="A model can be given it as a tool.")


class PluginRecord(Record):
    name: str
    title: str
    description: str
    version: str | None
    origin: str
    readme: str
    problem: str | None = Field(description="Why it cannot be used at the moment.")
    tools: list[ToolRecord]
