"""What a test writes in a script, and what the script is shown."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from pydantic_core import to_jsonable_python

from casework.core.model.costs import Tokens
from casework.llm.call_settings import ANSWER_TOOL


@dataclass(frozen=True)
class Reply:
    """What the model says. Token counts that are left out follow from the lengths."""

    text: str = ""
    value: Any = None
    """This is a structured answer, which is given in whichever way the request asks for one."""
    calls: Sequence[tuple[str, Mapping[str, Any] | str]] = ()
    """Each call is a tool's name and its arguments."""
    thinking: Sequence[str | None] = ()
    """These thinking blocks must come back unchanged. None stands for a redacted one."""
    end: Literal["done", "length", "refusal", "dropped"] = "done"
    input_tokens: int | None = None
    cached_tokens: int = 0
    reasoning_tokens: int = 0
    output_tokens: int | None = None


@dataclass(frozen=True)
class Fault:
    """An error in place of a reply."""

    status: int
    message: str = "The script says so."
    retry_after: float | None = None
    in_stream: bool = False
    """If this is set, the error comes after the reply has begun."""


@dataclass
class ReceivedRequest:
    """A request that the provider got."""

    protocol: Literal["anthropic", "openai", "openai-responses"]
    headers: dict[str, str] = field(repr=False)
    body: dict[str, Any] = field(repr=False)
    prompt: str = ""
    """This is the first message's text."""
    results: list[str] = field(default_factory=list)
    """These are the results of all the tool calls so far."""
    tools: dict[str, Any] = field(default_factory=dict, repr=False)
    """This has the schema of each tool that was offered."""
    answer_schema: Any = field(default=None, repr=False)
    rejection: str | None = None


class Rejected(Exception):
    """The real service would not take this request."""

    def __init__(self, message: str, status: int = 400) -> None:
        super().__init__(message)
        self.status = status


def require(condition: object, message: str) -> None:
    if not condition:
        raise Rejected(message)


class Call(NamedTuple):
    id: str
    name: str
    arguments: str


class Speech(NamedTuple):
    """A reply, worked out for one request."""

    text: str
    calls: list[Call]
    thinking: list[str | None]
    end: str
    tokens: Tokens


def speech_of(reply: Reply, request: ReceivedRequest, number: int) -> Speech:
    text, calls = reply.text, list(reply.calls)
    if reply.value is not None:
        value, schema = (
            to_jsonable_python(reply.value),
            request.tools.get(ANSWER_TOOL) or request.answer_schema,
        )
        if (
            schema
            and list(schema.get("properties", ())) == ["response"]
            and not (isinstance(value, dict) and "response" in value)
        ):
            value = {"response": value}
        if ANSWER_TOOL in request.tools:
            calls.append((ANSWER_TOOL, value))
        else:
            text = json.dumps(value)
    made = [
        Call(
            f"call_{number}_{place}",
            name,
            given if isinstance(given, str) else json.dumps(to_jsonable_python(given)),
        )
        for place, (name, given) in enumerate(calls)
    ]
    thinking: list[str | None] = [reply.thinking] if isinstance(reply.thinking, str) else list(reply.thinking)
    sent = len(json.dumps(request.body)) // 4 if reply.input_tokens is None else reply.input_tokens
    said = len(f"{text}{made}{thinking}") // 4 if reply.output_tokens is None else reply.output_tokens
    return Speech(
        text, made, thinking, reply.end, Tokens(sent, reply.cached_tokens, 0, reply.reasoning_tokens, said)
    )


def text_in(content: Any) -> str:
    """Return the text of a message's content, which is a string or blocks."""
    return content if isinstance(content, str) else "".join(block.get("text", "") for block in content or ())


def halves(text: str) -> list[str]:
    """Split a text in two, so that a client has to join the pieces of a stream."""
    return [piece for piece in (text[: len(text) // 2], text[len(text) // 2 :]) if piece]
