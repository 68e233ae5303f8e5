"""Replies in each provider's own words, after its API reference and the types of its SDK."""

import binascii
import contextlib
import json
import struct
from types import SimpleNamespace

from casework.llm.provider_config import Provider
from casework.llm.providers import Providers
from casework.llm.settings import ModelSettings
from support.listener import listening

KEY = "the-key"


@contextlib.asynccontextmanager
async def answering(world, type, replies, path="", fallbacks=None, **declared):
    """Declare the provider `it` at a server that gives these replies, and yield the requests it gets."""
    seen, replies = [], iter(replies)

    def answer(request, body):
        if request.path == "/api/ps":
            return 200, {"models": [{"name": "small:latest", "context_length": 512}]}
        seen.append(SimpleNamespace(path=request.path, headers=request.headers, body=json.loads(body)))
        return next(replies)

    with listening(answer) as url:
        providers = {"it": {"type": type, "base_url": url + path, **declared}}
        settings = ModelSettings(providers=providers, fallbacks=fallbacks or {})
        world.harness.providers = Providers(
            settings, lambda name, it: Provider(name, it, it.base_url, KEY if name == "it" else None)
        )
        yield seen
        await world.harness.providers.close()


def events(*chunks, done=True):
    lines = [*map(json.dumps, chunks), *["[DONE]"] * done]
    return 200, "".join(f"data: {it}\n\n" for it in lines).encode(), {"content-type": "text/event-stream"}


def chat(*deltas, prompt_tokens=100, running_total=False):
    """A Chat Completions stream. OpenRouter adds `provider` and `native_finish_reason`."""
    finish = "tool_calls" if any("tool_calls" in it for it in deltas) else "stop"
    chunks = []
    for number, delta in enumerate(deltas, 1):
        is_last = number == len(deltas)
        reason = finish if is_last else None
        choice = {"index": 0, "delta": delta, "finish_reason": reason, "native_finish_reason": reason}
        chunk = {"id": "c", "object": "chat.completion.chunk", "created": 1, "model": "m", "provider": "Any"}
        usage = {
            "prompt_tokens": prompt_tokens,
            "completion_tokens": number,
            "total_tokens": prompt_tokens + number,
        }
        chunks.append(chunk | {"choices": [choice], "usage": usage if running_total or is_last else None})
    return events(*chunks)


def tool_call(name, arguments, id="call_1"):
    function = {"name": name, "arguments": json.dumps(arguments)}
    return {"tool_calls": [{"index": 0, "id": id, "type": "function", "function": function}]}


def gemini(*parts):
    candidate = {"content": {"role": "model", "parts": parts}, "finishReason": "STOP", "index": 0}
    usage = {"promptTokenCount": 100, "candidatesTokenCount": 1, "totalTokenCount": 101}
    chunk = {"candidates": [candidate], "usageMetadata": usage, "modelVersion": "m", "responseId": "r"}
    return events(chunk, done=False)


def converse(text=None, call=None):
    """A ConverseStream answer, in AWS's binary event stream encoding."""
    block = {"contentBlockIndex": 0}
    if call:
        content = [
            ("contentBlockStart", block | {"start": {"toolUse": {"toolUseId": "t1", "name": call[0]}}}),
            ("contentBlockDelta", block | {"delta": {"toolUse": {"input": json.dumps(call[1])}}}),
        ]
    else:
        content = [("contentBlockDelta", block | {"delta": {"text": text}})]
    usage = {"inputTokens": 100, "outputTokens": 1, "totalTokens": 101}
    sent = [
        ("messageStart", {"role": "assistant"}),
        *content,
        ("contentBlockStop", block),
        ("messageStop", {"stopReason": "tool_use" if call else "end_turn"}),
        ("metadata", {"usage": usage, "metrics": {"latencyMs": 1}}),
    ]
    frames = b"".join(_frame(kind, json.dumps(payload).encode()) for kind, payload in sent)
    return 200, frames, {"content-type": "application/vnd.amazon.eventstream"}


def _frame(kind, payload):
    named = {":message-type": "event", ":event-type": kind, ":content-type": "application/json"}
    headers = b"".join(
        bytes([len(name)]) + name.encode() + struct.pack(">BH", 7, len(value)) + value.encode()
        for name, value in named.items()
    )
    prelude = struct.pack(">II", 16 + len(headers) + len(payload), len(headers))
    message = prelude + struct.pack(">I", binascii.crc32(prelude)) + headers + payload
    return message + struct.pack(">I", binascii.crc32(message))
