"""Anthropic's Messages API."""

import hashlib
import json
import re
from collections.abc import Iterator
from typing import Any

from anthropic.types.beta.message_create_params import MessageCreateParamsStreaming

from casework.testing._provider.conformance import fault_in
from casework.testing._provider.script import (
    Fault,
    ReceivedRequest,
    Rejected,
    Speech,
    halves,
    require,
    text_in,
)

Json = dict[str, Any]

_ERRORS = {
    400: "invalid_request",
    401: "authentication",
    403: "permission",
    404: "not_found",
    429: "rate_limit",
    529: "overloaded",
}
_THINKING = ("thinking", "redacted_thinking")


class Dialect:
    def __init__(self) -> None:
        self._thought: dict[str, list[Json]] = {}
        """This has the thinking blocks of each reply, by the id of the reply's tool call."""

    def key_in(self, headers: dict[str, str]) -> str | None:
        return headers.get("x-api-key") or headers.get("authorization", "").removeprefix("Bearer ")

    def check(self, request: ReceivedRequest) -> None:
        body = request.body
        require("anthropic-version" in request.headers, "anthropic-version: header is required")
        typed = body | {"stream": True}
        if request.headers["anthropic-version"] == "2023-06-01":  # The SDK's types are of a later one.
            typed.pop("temperature", None)
        if fault := fault_in(typed, MessageCreateParamsStreaming):
            raise Rejected(fault)
        require(0 <= body.get("temperature", 1) <= 1, "temperature: range: 0..1")
        require(json.dumps(body).count('"cache_control"') <= 4, "At most 4 blocks may have cache_control.")
        require(body["messages"], "messages: at least one message is required")
        _check_thinking(body)
        for tool in body.get("tools", ()):
            require(
                re.fullmatch(r"[\w-]{1,128}", tool["name"], re.ASCII),
                "tools: a name does not match its pattern",
            )
            require(tool["name"] not in request.tools, "tools: Tool names must be unique.")
            request.tools[tool["name"]] = tool.get("input_schema")
        request.answer_schema = body.get("output_config", {}).get("format", {}).get("schema")
        request.prompt = text_in(body["messages"][0]["content"])
        self._check_turns(request)

    def _check_turns(self, request: ReceivedRequest) -> None:
        open_calls: list[str] = []
        used: set[str] = set()
        for number, message in enumerate(request.body["messages"]):
            content, at = message["content"], f"messages.{number}"
            blocks = [{"type": "text", "text": content}] if isinstance(content, str) else content
            require(
                blocks and all(it.get("text", "?").strip() for it in blocks),
                f"{at}: content must not be empty",
            )
            results = [block for block in blocks if block["type"] == "tool_result"]
            require(
                sorted(it["tool_use_id"] for it in results) == sorted(open_calls)
                and blocks[: len(results)] == results,
                f"{at}: each `tool_use` needs exactly one `tool_result`, first in the next message.",
            )
            request.results += [text_in(block.get("content")) for block in results]
            open_calls = [block["id"] for block in blocks if block["type"] == "tool_use"]
            require(
                used.isdisjoint(open_calls) and len({*open_calls}) == len(open_calls),
                f"{at}: `tool_use` ids must be unique",
            )
            used.update(open_calls)
            thought = [block for block in blocks if block["type"] in _THINKING]
            for block in thought:
                signed = (
                    block.get("signature") == _signature(block["thinking"])
                    if "thinking" in block
                    else block["data"] == _signature("")
                )
                require(signed, f"{at}: Invalid `signature` in `thinking` block")
            if open_calls and open_calls[0] in self._thought:
                given = self._thought[open_calls[0]]
                require(
                    blocks[: len(given)] == given == thought,
                    f"{at}: `thinking` blocks cannot be changed, moved or left out",
                )
        require(not open_calls, f"`tool_use` ids were found without `tool_result` blocks: {open_calls}")
        require(message["role"] != "assistant", "The conversation must end with a user message.")

    def error(self, fault: Fault) -> Json:
        return {
            "type": "error",
            "error": {"type": f"{_ERRORS.get(fault.status, 'api')}_error", "message": fault.message},
        }

    def whole(self, request: ReceivedRequest, speech: Speech) -> Json:
        content: list[Json] = [
            {"type": "redacted_thinking", "data": _signature("")}
            if text is None
            else {"type": "thinking", "thinking": text, "signature": _signature(text)}
            for text in speech.thinking
        ]
        self._thought |= {call.id: list(content) for call in speech.calls}
        content += [{"type": "text", "text": speech.text}] if speech.text else []
        content += [
            {"type": "tool_use", "id": it.id, "name": it.name, "input": _object(it.arguments)}
            for it in speech.calls
        ]
        tokens, usual = speech.tokens, "tool_use" if speech.calls else "end_turn"
        return {
            "id": "msg_scripted",
            "type": "message",
            "role": "assistant",
            "model": request.body["model"],
            "content": content,
            "stop_reason": {"length": "max_tokens", "refusal": "refusal"}.get(speech.end, usual),
            "stop_sequence": None,
            "usage": {
                "input_tokens": tokens.input_tokens - tokens.cached_tokens,
                "cache_read_input_tokens": tokens.cached_tokens,
                "cache_creation_input_tokens": 0,
                "output_tokens": tokens.output_tokens,
                "output_tokens_details": {"thinking_tokens": tokens.reasoning_tokens},
            },
        }

    def stream(self, request: ReceivedRequest, speech: Speech) -> tuple[list[Json], list[Json]]:
        message, arguments = self.whole(request, speech), {call.id: call.arguments for call in speech.calls}
        usage = message["usage"] | {"output_tokens": 1, "output_tokens_details": None}
        events: list[Json] = [
            {
                "type": "message_start",
                "message": message | {"content": [], "stop_reason": None, "usage": usage},
            },
            {"type": "ping"},
        ]
        for index, block in enumerate(message["content"]):
            blank = {
                name: type(block[name])()
                for name in ("text", "thinking", "signature", "input")
                if name in block
            }
            events.append({"type": "content_block_start", "index": index, "content_block": block | blank})
            events += [
                {"type": "content_block_delta", "index": index, "delta": it}
                for it in _deltas(block, arguments)
            ]
            events.append({"type": "content_block_stop", "index": index})
        delta = {"stop_reason": message["stop_reason"], "stop_sequence": None}
        return events, [
            {"type": "message_delta", "delta": delta, "usage": message["usage"]},
            {"type": "message_stop"},
        ]


def _check_thinking(body: Json) -> None:
    thinking = body.get("thinking", {})
    if thinking.get("type") == "enabled":
        require(
            1024 <= thinking["budget_tokens"] < body["max_tokens"],
            "`max_tokens` must be greater than `thinking.budget_tokens`.",
        )
        require(
            body.get("tool_choice", {}).get("type") not in ("any", "tool"),
            "Thinking may not be enabled when tool_choice forces tool use.",
        )
        require(
            body.get("temperature", 1) == 1, "`temperature` may only be set to 1 when thinking is enabled."
        )


def _deltas(block: Json, arguments: dict[str, str]) -> Iterator[Json]:
    for name in ("text", "thinking"):
        yield from ({"type": f"{name}_delta", name: piece} for piece in halves(block.get(name, "")))
    if "signature" in block:
        yield {"type": "signature_delta", "signature": block["signature"]}
    for piece in halves(arguments.get(block.get("id", ""), "")):
        yield {"type": "input_json_delta", "partial_json": piece}


def _signature(text: str) -> str:
    return hashlib.sha256(f"signed {text}".encode()).hexdigest()


def _object(arguments: str) -> Any:
    """Return a tool call's arguments as an object. Only a stream can carry arguments that are not JSON."""
    try:
        return json.loads(arguments)
    except ValueError:
        return {"unreadable": arguments}
