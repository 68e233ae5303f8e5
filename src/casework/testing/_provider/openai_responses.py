"""OpenAI's Responses API, without stored state."""

import json

from openai.types.responses.response_create_params import ResponseCreateParamsStreaming

from casework.testing._provider.conformance import fault_in
from casework.testing._provider.openai_chat import Json, OpenAIDialect
from casework.testing._provider.script import ReceivedRequest, Rejected, Speech, halves, require, text_in


class Dialect(OpenAIDialect):
    def __init__(self) -> None:
        self._sealed: dict[str, str] = {}
        """This has the encrypted content of each reasoning item, by its id."""

    def check(self, request: ReceivedRequest) -> None:
        body = request.body
        if fault := fault_in(body | {"stream": True}, ResponseCreateParamsStreaming):
            raise Rejected(fault)
        for tool in body.get("tools", ()):
            self.take_tool(request, tool)
        request.answer_schema = self.schema_in(body.get("text", {}).get("format", {}), "schema")
        request.prompt = next(
            (text_in(it["content"]) for it in body["input"] if it.get("role") == "user"), ""
        )
        open_calls = []
        for item in body["input"]:
            if item.get("type") == "function_call":
                open_calls.append(item["call_id"])
            elif item.get("type") == "function_call_output":
                require(
                    item["call_id"] in open_calls, f"No tool call found for the output {item['call_id']}."
                )
                open_calls.remove(item["call_id"])
                request.results.append(text_in(item["output"]))
            elif item.get("type") == "reasoning":
                require(
                    item.get("encrypted_content") == self._sealed.get(item["id"], ""),
                    "The encrypted content could not be verified.",
                )
        require(not open_calls, f"No tool output found for the calls {open_calls}.")

    def whole(self, request: ReceivedRequest, speech: Speech) -> Json:
        output: list[Json] = []
        for text in speech.thinking:
            item_id = f"rs_{len(self._sealed)}"
            self._sealed[item_id] = json.dumps(text).encode().hex()
            summary = [] if text is None else [{"type": "summary_text", "text": text}]
            output.append(
                {
                    "type": "reasoning",
                    "id": item_id,
                    "summary": summary,
                    "encrypted_content": self._sealed[item_id],
                }
            )
        if speech.text or speech.end == "refusal":
            part: Json = {"type": "output_text", "text": speech.text, "annotations": []}
            if speech.end == "refusal":
                part = {"type": "refusal", "refusal": speech.text or "I cannot help with that."}
            output.append(
                {
                    "type": "message",
                    "id": "msg_scripted",
                    "role": "assistant",
                    "status": "completed",
                    "content": [part],
                }
            )
        output += [
            {
                "type": "function_call",
                "id": f"fc_{it.id}",
                "call_id": it.id,
                "name": it.name,
                "arguments": it.arguments,
                "status": "completed",
            }
            for it in speech.calls
        ]
        tokens, cut = speech.tokens, speech.end == "length"
        return {
            "id": "resp_scripted",
            "object": "response",
            "created_at": 1,
            "model": request.body["model"],
            "status": "incomplete" if cut else "completed",
            "incomplete_details": {"reason": "max_output_tokens"} if cut else None,
            "output": output,
            "parallel_tool_calls": True,
            "tool_choice": "auto",
            "tools": [],
            "usage": {
                "input_tokens": tokens.input_tokens,
                "input_tokens_details": {"cached_tokens": tokens.cached_tokens},
                "output_tokens": tokens.output_tokens,
                "output_tokens_details": {"reasoning_tokens": tokens.reasoning_tokens},
                "total_tokens": tokens.input_tokens + tokens.output_tokens,
            },
        }

    def stream(self, request: ReceivedRequest, speech: Speech) -> tuple[list[Json], list[Json]]:
        whole = self.whole(request, speech)
        begun: Json = whole | {
            "status": "in_progress",
            "incomplete_details": None,
            "output": [],
            "usage": None,
        }
        events: list[Json] = [{"type": "response.created", "response": begun}]
        for index, item in enumerate(whole["output"]):
            blank = {name: type(item[name])() for name in ("content", "summary", "arguments") if name in item}
            place = {"output_index": index, "item_id": item["id"], "content_index": 0, "summary_index": 0}
            events.append({"type": "response.output_item.added", "output_index": index, "item": item | blank})
            texts = {"function_call_arguments": item.get("arguments", "")}
            for part in item.get("content", []) + item.get("summary", []):
                texts[part["type"].replace("summary", "reasoning_summary")] = (
                    part.get("text") or part["refusal"]
                )
            events += [
                {"type": f"response.{kind}.delta", "delta": it, **place}
                for kind in texts
                for it in halves(texts[kind])
            ]
            events.append({"type": "response.output_item.done", "output_index": index, "item": item})
        return events, [{"type": f"response.{whole['status']}", "response": whole}]
