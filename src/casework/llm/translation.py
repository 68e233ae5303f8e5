"""Translate our messages into Pydantic AI's, and its replies into ours.

Parts keep their order and their signatures.
"""

from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby

from pydantic_ai import messages as theirs
from pydantic_core import to_jsonable_python

from casework.core.model import json_text
from casework.core.model.conversation import LlmRequest, Message, Part, Reply, Result
from casework.documents import parts as documents

FileParts = Mapping[str, Sequence[documents.Part]]


def outgoing(messages: list[Message], files: FileParts) -> list[theirs.ModelMessage]:
    return [
        theirs.ModelResponse(list(map(_part_out, it.parts)), model_name=it.model, provider_name=it.source)
        if isinstance(it, Reply)
        else theirs.ModelRequest(list(_request_out(it, files)))
        for it in messages
    ]


def incoming(response: theirs.ModelResponse) -> Reply:
    parts = [part for it in response.parts if (part := _part_in(it))]
    return Reply(
        role="assistant",
        parts=parts,
        model=_storable(response.model_name or ""),
        source=response.provider_name,
    )


def request_in(message: theirs.ModelMessage) -> LlmRequest:
    """Translate one of Pydantic AI's requests into ours, for people to read."""
    request = LlmRequest(role="user", instructions=_storable(getattr(message, "instructions", None) or ""))
    texts: list[str] = []
    for part in message.parts:
        if isinstance(part, theirs.ToolReturnPart):
            request.results.append(
                Result(
                    call_id=part.tool_call_id,
                    name=part.tool_name,
                    text=_storable(part.model_response_str()),
                    failed=part.outcome != "success",
                )
            )
        elif isinstance(part, theirs.RetryPromptPart) and part.tool_name:
            request.results.append(
                Result(
                    call_id=part.tool_call_id,
                    name=part.tool_name,
                    text=_storable(part.model_response()),
                    failed=True,
                )
            )
        elif isinstance(part, theirs.RetryPromptPart):
            texts.append(part.model_response())
        elif isinstance(part, theirs.SystemPromptPart):
            request.instructions = _storable(f"{request.instructions}\n\n{part.content}".strip())
        elif isinstance(part, theirs.UserPromptPart):
            pieces = [part.content] if isinstance(part.content, str) else part.content
            texts += [it if isinstance(it, str) else f"[{type(it).__name__}]" for it in pieces]
    request.text = _storable("\n\n".join(texts))
    return request


def _request_out(request: LlmRequest, files: FileParts) -> Iterator[theirs.ModelRequestPart]:
    for it in request.results:
        yield theirs.ToolReturnPart(
            it.name, it.text, it.call_id, outcome="failed" if it.failed else "success"
        )
    # Not every provider takes a file inside a tool's result, so those follow in the user's message.
    pieces: list[documents.Part] = [request.text] if request.text else []
    for file in request.all_files:
        pieces += [f"<file name={json_text.dump(file.name)}>", *files[file.file_id], "</file>"]
    if content := list(_content_out(pieces)):
        yield theirs.UserPromptPart(
            content[0] if isinstance(content[0], str) and not content[1:] else content
        )


def _content_out(pieces: list[documents.Part]) -> Iterator[theirs.UserContent]:
    """Join the texts that follow each other, since a model that cannot see may take only one."""
    for _, run in groupby(pieces, key=type):
        alike = list(run)
        if texts := [it for it in alike if isinstance(it, str)]:
            yield "\n\n".join(texts)
        yield from (
            theirs.BinaryContent(it.content, media_type=it.media_type)
            for it in alike
            if not isinstance(it, str)
        )


def _part_out(part: Part) -> theirs.ModelResponsePart:
    made: theirs.ThinkingPart | theirs.ToolCallPart | theirs.TextPart
    if part.kind == "thinking":
        made = theirs.ThinkingPart(part.text, signature=part.signature)
    elif part.kind == "call":
        made = theirs.ToolCallPart(part.name, part.text, part.call_id)
    else:
        made = theirs.TextPart(part.text)
    made.id, made.provider_name, made.provider_details = part.id, part.source, part.details
    return made


def _part_in(part: theirs.ModelResponsePart) -> Part | None:
    if isinstance(part, theirs.ThinkingPart):
        made = Part(kind="thinking", text=_storable(part.content), signature=part.signature)
    elif isinstance(part, theirs.ToolCallPart):
        arguments = json_text.dump(part.args) if isinstance(part.args, dict) else part.args or "{}"
        made = Part(
            kind="call",
            text=_storable(arguments),
            name=_storable(part.tool_name),
            call_id=_storable(part.tool_call_id),
        )
    elif isinstance(part, theirs.TextPart):
        made = Part(kind="text", text=_storable(part.content))
    else:
        return None
    made.id, made.source, made.details = (
        part.id,
        part.provider_name,
        to_jsonable_python(part.provider_details),
    )
    return made


def _storable(text: str) -> str:
    """Return text that can be stored. A stream may part the two halves of a character, or leave one out."""
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
