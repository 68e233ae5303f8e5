"""Check the options of `case.llm`, and begin the conversation."""

from collections.abc import Callable, Coroutine, Iterable, Sequence
from functools import partial
from typing import Any, TypedDict, get_args

from casework.core.model import json_text, limits
from casework.core.model.conversation import LlmRequest
from casework.core.model.errors import AgentError
from casework.core.model.records import SentFile
from casework.core.model.text import suggest
from casework.core.runtime.api.citations import Sources
from casework.core.runtime.api.inputs import File
from casework.core.runtime.api.knowledge import Passage
from casework.core.runtime.api.tool import Tool, toolbox
from casework.core.runtime.execution.model_steps import Conversation
from casework.core.runtime.execution.names import Key
from casework.core.runtime.execution.passes import Pass
from casework.core.runtime.values import options
from casework.core.runtime.values.codec import codec_for
from casework.core.runtime.values.digests import digest
from casework.core.runtime.values.options import Duration
from casework.llm.call_settings import Answer, CallSettings, Thinking, answer_for
from casework.llm.loop import converse

Prompt = str | File | Sequence[str | File]

_EFFORTS = get_args(get_args(Thinking)[1])


class CallOptions(TypedDict, total=False):
    model: str | None
    """This is written as PROVIDER:MODEL. By default it is the project's `default_model`."""
    instructions: str
    tools: Iterable[Tool | Callable[..., Any]]
    sources: Iterable[Passage] | None
    """The model is given these, and must cite them. A false citation goes back to it."""
    max_tokens: int | None
    """This limits each reply, thinking included. By default the provider's own limit holds."""
    max_turns: int
    """The model is called at most this often. The default is 25."""
    thinking: Thinking | None
    temperature: float | None
    retries: int
    """A failed call is tried again this often. The default is 5."""
    timeout: Duration
    """This limits each attempt. The default is 10 minutes."""
    key: Key | None


def call_model(
    run: Pass, title: str, prompt: Prompt, output: Any, how: CallOptions
) -> Coroutine[Any, Any, Any]:
    text, files = _text_and_files(title, prompt)
    _check(title, how)
    tools, max_tokens = toolbox(how.get("tools", ())), how.get("max_tokens")
    output = str if output is None else output
    answer = None if output is str else answer_for(output)
    if (sources := _sources(title, how.get("sources"), answer)) is not None:
        text = sources.after(text)
    call_settings = CallSettings(
        (run.stand_in and run.stand_in.model) or how.get("model"),
        _to_send(run, "The instructions", how.get("instructions") or ""),
        [tool.spec for tool in tools.values()],
        answer,
        None if max_tokens is None else options.whole("max_tokens", max_tokens, 1, limits.OUTPUT_TOKENS),
        how.get("thinking"),
        how.get("temperature"),
        check=sources.checked if sources else None,
    )
    request = LlmRequest(
        role="user",
        text=_to_send(run, "The prompt", text),
        files=files,
        instructions=call_settings.instructions,
    )
    codec = codec_for(f"The result of {title!r}", output)
    retries = options.whole("retries", how.get("retries", 5), 0, limits.RETRIES)
    timeout = options.microseconds("timeout", how.get("timeout") or 600)
    max_turns = options.whole("max_turns", how.get("max_turns", 25), 1, limits.TURNS)
    name, fingerprint = (
        run.name("step.llm", title, how.get("key")),
        digest(text, *(it.file_id for it in files)),
    )
    record = run.find(name, fingerprint, may_renew=True)
    conversation_state = Conversation(
        run, name, fingerprint, record, call_settings, tools, codec, retries, timeout
    )
    return run.calls.run(
        name.key, partial(converse, conversation_state, call_settings, [], request, max_turns)
    )


def _text_and_files(title: str, prompt: object) -> tuple[str, list[SentFile]]:
    """Return a prompt's text and its files. Where text follows a file, the file's name marks its place."""
    parts: list[Any] = list(prompt) if isinstance(prompt, list | tuple) else [prompt]
    files = [SentFile(**dict(it)) for it in parts if isinstance(it, File)]
    if not all(isinstance(it, str | File) for it in parts) or not (files or "".join(parts).strip()):
        raise AgentError(
            f"The prompt of {title!r} must be text that is not empty, or a list of texts and files, "
            f"not {prompt!r:.80}."
        )
    limits.check_count(f"The prompt of {title!r}", len(files), limits.FILES_PER_CALL, "files")
    while parts and isinstance(parts[-1], File):
        parts.pop()
    texts = [it if isinstance(it, str) else f"[The file {json_text.dump(it.name)}, below]" for it in parts]
    return "\n\n".join(texts), files


def _sources(title: str, given: Iterable[Passage] | None, answer: Answer | None) -> Sources | None:
    if given is None:
        return None
    passages = list(given)
    if not all(isinstance(it, Passage) for it in passages):
        raise AgentError(f"`sources` of {title!r} takes the passages that case.search gave.")
    limits.check_count(f"`sources` of {title!r}", len(passages), limits.PASSAGES_FOUND, "passages")
    return Sources(passages, answer)


def _check(title: str, how: CallOptions) -> None:
    if unknown := min(how.keys() - CallOptions.__optional_keys__, default=None):
        raise AgentError(f"llm has no option {unknown!r}. {suggest(unknown, CallOptions.__optional_keys__)}")
    for name, kinds in (("model", str), ("instructions", str), ("temperature", int | float)):
        if not isinstance(value := how.get(name), kinds | None):
            raise AgentError(f"`{name}` of {title!r} cannot be {value!r:.80}. Check its type.")
    if how.get("thinking") not in (None, True, False, *_EFFORTS):
        raise AgentError(
            f"`thinking` is True, False or one of {', '.join(_EFFORTS)}, not {how['thinking']!r}."
        )


def _to_send(run: Pass, subject: str, text: str) -> str:
    """Return the text without the agent's secrets.

    What a model says is stored as it is, so it must never have seen them.
    """
    content = run.mask.text(text).encode(errors="replace")
    limits.check_size(
        subject, len(content), limits.VALUE_BYTES, "Send less, or give the model a tool to read it."
    )
    return content.decode()
