"""Define the settings that stay the same through a conversation with a model."""

import contextlib
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from typing import Any, Literal, NamedTuple

from pydantic import PydanticUserError, TypeAdapter, ValidationError

from casework.core.model import json_text
from casework.core.model.errors import AgentError, Invalid
from casework.documents.parts import Part
from casework.llm import schemas

Thinking = bool | Literal["minimal", "low", "medium", "high", "xhigh"]

ANSWER_TOOL = "final_result"
"""This is the tool through which a model may give its structured answer."""

_FENCED = re.compile(r"```\w*(.*?)```", re.DOTALL)


class ToolSpec(NamedTuple):
    name: str
    description: str
    schema: dict[str, Any]


class Answer:
    """The type of a structured answer. Providers take only objects, so any other type is wrapped in one."""

    def __init__(self, annotation: Any) -> None:
        try:
            self._adapter: TypeAdapter[Any] = TypeAdapter(annotation)
            schema = self._adapter.json_schema()
        except PydanticUserError:
            raise AgentError(
                f"output= needs a type with a JSON form, such as a Pydantic model, not {annotation!r}."
            ) from None
        self._wrapped = "properties" not in schema
        if self._wrapped:
            definitions = {"$defs": schema.pop("$defs")} if "$defs" in schema else {}
            schema = {
                "type": "object",
                "properties": {"response": schema},
                "required": ["response"],
                **definitions,
            }
        self.schema = schemas.explicitly_open(schema)

    def read(self, text: str, check: Callable[[Any], Any] | None = None) -> Any:
        """Parse a model's answer, or raise `Invalid` in words that the model can act on."""
        value = _json_in(text)
        if self._wrapped and isinstance(value, dict) and value.keys() == {"response"}:
            value = value["response"]
        try:
            return self._adapter.validate_json(json_text.dump(check(value) if check else value))
        except ValidationError as error:
            raise Invalid.from_pydantic("The answer is not valid", error.errors()) from None


def _json_in(text: str) -> Any:
    """Return the one JSON value in a reply, which may stand in a code fence or between sentences."""
    interrupted = _FENCED.findall(text)
    braced = text[text.find("{") : text.rfind("}") + 1]
    for candidate in (text, interrupted[0] if len(interrupted) == 1 else braced):
        with contextlib.suppress(Invalid):
            return json_text.parse("The answer", candidate)
    return json_text.parse("The answer", braced or text)


answer_for = lru_cache(maxsize=512)(Answer)


class Reasoning(NamedTuple):
    """Thinking that is asked for in just these words, whatever the model is known to take."""

    effort: Literal["low", "medium", "high", "off"]
    mode: Literal["adaptive", "manual"]
    """This is the mode of Anthropic's thinking."""


class Advice(NamedTuple):
    """The next move after each kind of failure, in the words of whatever makes the call."""

    cut_off: str = "Raise max_tokens, or ask for less."
    too_long: str = "Shorten the prompt, or lower max_tokens."
    no_model: str = "Check the model's name"
    rejected: str = "Check the call's model, max_tokens, thinking, temperature and tools."
    reasoning: str = rejected


@dataclass(frozen=True)
class CallSettings:
    model: str | None = None
    instructions: str = ""
    tools: list[ToolSpec] = field(default_factory=list)
    answer: Answer | None = None
    max_tokens: int | None = None
    thinking: Thinking | None = None
    temperature: float | None = None
    reasoning: Reasoning | None = None
    """If this is given, it takes the place of `thinking`."""
    uncapped: bool = False
    """If this is set the provider is not told `max_tokens`, which is then only what budgets reserve."""
    advice: Advice = field(default_factory=Advice)
    files: Mapping[str, Sequence[Part]] = field(default_factory=dict)
    """This has what the model is given of each file that the messages name, by the file's id."""
    check: Callable[[Any], Any] | None = None
    """This returns an answer's text or JSON as it is to be used, or raises `Invalid` to have it corrected."""

    @cached_property
    def offered_tools(self) -> list[ToolSpec]:
        """Return the tools, with their parameters in a form that every provider takes."""
        return [
            it._replace(schema=schemas.explicitly_open(schemas.as_one_object(it.schema))) for it in self.tools
        ]

    @cached_property
    def fingerprint(self) -> str:
        """Return a text that differs if anything but the model does which could change a reply."""
        options = [self.max_tokens, self.thinking, self.temperature]
        return json_text.dump([self.instructions, self.tools, self.answer and self.answer.schema, options])

    @cached_property
    def size(self) -> int:
        """Return how many bytes these settings add to each request, in which the answer's schema may stand
        twice.
        """
        answer = [self.answer.schema] * 2 if self.answer else []
        return len(json_text.dump([self.instructions, self.offered_tools, answer]).encode())
