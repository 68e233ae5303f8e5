"""OpenAI's Chat Completions API."""

import re
from typing import Any

from openai.types.chat.completion_create_params import CompletionCreateParamsStreaming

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

_REASONS = re.compile(r"o\d|gpt-[5-9]")


class OpenAIDialect:
    """What both of OpenAI's APIs do alike."""

    def key_in(self, headers: dict[str, str]) -> str | None:
        return headers.get("authorization", "").removeprefix("Bearer ") or None

    def error(self, fault: Fault) -> Json:
        kind = "server_error" if fault.status >= 500 else "invalid_request_error"
        code = {401: "invalid_api_key", 429: "rate_limit_exceeded"}.get(fault.status)
        return {"error": {"message": fault.message, "type": kind, "param": None, "code": code}}

    def take_tool(self, request: ReceivedRequest, tool: Json) -> None:
        require(
            re.fullmatch(r"[\w-]{1,64}", tool["name"], re.ASCII), "tools: a name does not match its pattern"
        )
        request.tools[tool["name"]] = self.schema_in(tool, "parameters")

    def schema_in(self, holder: Json, name: str) -> Any:
        if holder.get("strict"):
            _check_strict(holder[name])
        return holder.get(name)


class Dialect(OpenAIDialect):
    def check(self, request: ReceivedRequest) -> None:
        body = request.body
        if fault := fault_in(body | {"stream": True}, CompletionCreateParamsStreaming):
            raise Rejected(fault)
        require(
            body.get("stream") or "stream_options" not in body, "stream_options is allowed only with stream."
        )
        require(body.get("tools") or "tool_choice" not in body, "tool_choice is allowed only with tools.")
        require(0 <= body.get("temperature", 1) <= 2, "temperature: it must be from 0 to 2")
        if _REASONS.match(body["model"]):
            require(
                "max_tokens" not in body,
                "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead.",
            )
        for tool in body.get("tools", ()):
            self.take_tool(request, tool["function"])
        request.answer_schema = self.schema_in(
            body.get("response_format", {}).get("json_schema", {}), "schema"
        )
        request.prompt = next((text_in(it["content"]) for it in body["messages"] if it["role"] == "user"), "")
        open_calls: list[str] = []
        messages: list[Json] = [*body["messages"], {"role": "end"}]
        for number, message in enumerate(messages):
            if message["role"] == "tool":
                require(
                    message["tool_call_id"] in open_calls,
                    f"messages.{number}: a 'tool' message must answer an open tool call",
                )
                open_calls.remove(message["tool_call_id"])
                request.results.append(text_in(message["content"]))
                continue
            require(
                not open_calls,
                f"'tool_calls' must be followed by a tool message for each of them: {open_calls}",
            )
            open_calls = [call["id"] for call in message.get("tool_calls", ())]
            if message["role"] == "assistant":
                require(
                    open_calls or message.get("content") is not None,
                    f"messages.{number}: content is required",
                )

    def whole(self, request: ReceivedRequest, speech: Speech) -> Json:
        message: Json = {"role": "assistant", "content": speech.text or None, "refusal": None}
        if speech.end == "refusal":
            message |= {"content": None, "refusal": speech.text or "I cannot help with that."}
        if speech.calls:
            message["tool_calls"] = [
                {"id": it.id, "type": "function", "function": {"name": it.name, "arguments": it.arguments}}
                for it in speech.calls
            ]
        finish, tokens = (
            "length" if speech.end == "length" else "tool_calls" if speech.calls else "stop",
            speech.tokens,
        )
        return {
            "id": "chatcmpl-scripted",
            "object": "chat.completion",
            "created": 1,
            "model": request.body["model"],
            "choices": [{"index": 0, "message": message, "finish_reason": finish}],
            "usage": {
                "prompt_tokens": tokens.input_tokens,
                "completion_tokens": tokens.output_tokens,
                "total_tokens": tokens.input_tokens + tokens.output_tokens,
                "prompt_tokens_details": {"cached_tokens": tokens.cached_tokens},
                "completion_tokens_details": {"reasoning_tokens": tokens.reasoning_tokens},
            },
        }

    def stream(self, request: ReceivedRequest, speech: Speech) -> tuple[list[Json], list[Json]]:
        whole: Json = self.whole(request, speech) | {"object": "chat.completion.chunk"}
        [choice] = whole["choices"]

        def chunk(delta: Json, finish: str | None = None) -> Json:
            return whole | {"choices": [{"index": 0, "delta": delta, "finish_reason": finish}], "usage": None}

        deltas: list[Json] = [{"role": "assistant", "content": ""}]
        deltas += [
            {name: piece}
            for name in ("content", "refusal")
            for piece in halves(choice["message"][name] or "")
        ]
        for index, call in enumerate(speech.calls):
            deltas.append(
                {
                    "tool_calls": [
                        {
                            "index": index,
                            "id": call.id,
                            "type": "function",
                            "function": {"name": call.name, "arguments": ""},
                        }
                    ]
                }
            )
            deltas += [
                {"tool_calls": [{"index": index, "function": {"arguments": it}}]}
                for it in halves(call.arguments)
            ]
        counted: list[Json] = (
            [whole | {"choices": []}] if request.body.get("stream_options", {}).get("include_usage") else []
        )
        return list(map(chunk, deltas)), [chunk({}, choice["finish_reason"]), *counted, {}]


def _check_strict(schema: Any) -> None:
    if isinstance(schema, dict) and schema.get("type") == "object":
        require(
            schema.get("additionalProperties") is False,
            "Invalid schema: 'additionalProperties' must be false.",
        )
        require(
            {*schema.get("required", ())} == {*schema.get("properties", ())},
            "Invalid schema: 'required' must name every property.",
        )
    for part in schema.values() if isinstance(schema, dict) else schema if isinstance(schema, list) else ():
        _check_strict(part)
