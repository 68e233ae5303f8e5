"""A conversation with a model, as the ledger keeps it. The format is ours, so no library changes it."""

import contextlib
import json
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field, TypeAdapter, ValidationError

from casework.core.model import limits
from casework.core.model.failure import Failure
from casework.core.model.files import files_in, is_picture_or_pdf
from casework.core.model.records import Said, SentFile, ToolCall
from casework.core.model.status import Status


class Part(BaseModel):
    """A piece of a reply, with all that its provider wants back."""

    kind: Literal["text", "thinking", "call"]
    text: str = ""
    """For a tool call this holds the arguments, which are JSON unless the model got that wrong."""
    name: str = ""
    call_id: str = ""
    id: str | None = None
    signature: str | None = None
    source: str | None = None
    details: dict[str, Any] | None = None


class Result(BaseModel):
    call_id: str
    name: str
    text: str
    failed: bool = False
    files: list[SentFile] = []
    """These are the pictures and PDFs that the result names."""


class LlmRequest(BaseModel):
    role: Literal["user"]
    results: list[Result] = []
    text: str = ""
    files: list[SentFile] = []
    """These follow the text. Their content is read for each request, and is never stored here."""
    instructions: str = ""
    """The first message has the instructions, for people to read."""
    afresh: bool = False
    """This is set if the message sums up all that came before, which is then not sent again."""

    @property
    def all_files(self) -> list[SentFile]:
        return [*(file for result in self.results for file in result.files), *self.files]


class Reply(BaseModel):
    role: Literal["assistant"]
    parts: list[Part]
    model: str
    source: str | None = None
    context: int | None = None
    """This says how many tokens the conversation had up to here, if the provider counted them."""
    unusable: bool = False
    """This is set if the reply was refused, cut off or invalid.

    It is kept for people, and never sent back.
    """
    partial: bool = False
    """This is set if the reply is only the text that had come so far. Such a reply is also `unusable`."""

    @property
    def calls(self) -> list[Part]:
        return [part for part in self.parts if part.kind == "call"]

    def text_of(self, kind: str) -> str:
        return "\n\n".join(part.text for part in self.parts if part.kind == kind and part.text)


Message = LlmRequest | Reply

_MESSAGES = TypeAdapter(list[Annotated[Message, Field(discriminator="role")]], config={"defer_build": True})


def dump(messages: list[Message]) -> str:
    return _MESSAGES.dump_json(messages, exclude_defaults=True).decode()


def load(stored: str) -> list[Message]:
    return _MESSAGES.validate_json(stored)


def is_partial(message: Message) -> bool:
    return isinstance(message, Reply) and message.partial


def usable(messages: Iterable[Message]) -> list[Message]:
    return [message for message in messages if not (isinstance(message, Reply) and message.unusable)]


def result_of(call: Part, status: str | None, result: str | None, error: str | None) -> Result:
    """Return what the model is told of a call, from the record of its step.

    Every state of a step has an answer.
    """
    if status == Status.COMPLETED:
        text = json.loads(result) if result and result.startswith('"') else result or "null"
    elif status == Status.FAILED:
        text = str(Failure.model_validate_json(error or ""))
    elif status is None:
        text = "This call was not made."
    else:
        text = "This call did not finish, so it has no result. It may or may not have had its effect."
    answer = told(call, text, failed=status != Status.COMPLETED)
    if status == Status.COMPLETED and result and '"file_id"' in result:
        answer.files = list(islice(_pictures_and_pdfs(json.loads(result)), limits.FILES_PER_CALL))
    return answer


def _pictures_and_pdfs(value: Any) -> Iterator[SentFile]:
    for file in files_in(value):
        with contextlib.suppress(ValidationError):
            if is_picture_or_pdf((sent := SentFile.model_validate(file)).media_type):
                yield sent


def told(call: Part, text: str, *, failed: bool) -> Result:
    if len(text) > limits.TOOL_RESULT_CHARS:
        text = f"{text[: limits.TOOL_RESULT_CHARS]}\n[Cut off here. The result has {len(text):,} characters.]"
    return Result(call_id=call.call_id, name=call.name, text=text or '""', failed=failed)


def continued(
    messages: Iterable[Message], text: str, files: Iterable[SentFile] = ()
) -> tuple[list[Message], LlmRequest]:
    """Return a history, and the request that goes on from it with `text`, wherever it broke off.

    Requests that follow each other become one, and every call gets one result.
    """
    history: list[Message] = []
    results, texts, calls = dict[str, Result](), list[str](), list[Part]()
    shown: list[SentFile] = []

    def request() -> LlmRequest:
        answered = [results.get(call.call_id) or result_of(call, None, None, None) for call in calls]
        return LlmRequest(role="user", results=answered, text="\n\n".join(filter(None, texts)), files=shown)

    for message in usable(messages):
        if isinstance(message, Reply):
            history += [request(), message]
            results, texts, shown, calls = {}, [], [], message.calls
        else:
            results |= {result.call_id: result for result in message.results}
            texts.append(message.text)
            shown += message.files
    texts.append(text)
    shown += files
    return history, request()


def as_said(messages: Iterable[Message]) -> Iterator[Said]:
    """Yield the messages as people read them, without the providers' signatures."""
    for message in messages:
        if isinstance(message, Reply):
            calls = [ToolCall(id=it.call_id, name=it.name, arguments=it.text) for it in message.calls]
            text, thinking = message.text_of("text"), message.text_of("thinking")
            yield Said(role="assistant", text=text, thinking=thinking, calls=calls, failed=message.unusable)
            continue
        if message.instructions:
            yield Said(role="system", text=message.instructions)
        for result in message.results:
            yield Said(
                role="tool",
                text=result.text,
                call_id=result.call_id,
                failed=result.failed,
                files=result.files,
            )
        if message.text or message.files:
            yield Said(role="user", text=message.text, files=message.files)
