"""One model call, over all its attempts: what it may cost and did cost, and whether its reply will do."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NamedTuple

from casework.core.model import limits
from casework.core.model.conversation import LlmRequest, Message, Part, Reply, Result, usable
from casework.core.model.costs import ChargeRow, MaxCost, Tokens
from casework.core.model.errors import Invalid, ModelError
from casework.core.model.text import clean
from casework.documents import parts as documents
from casework.llm.call_settings import ANSWER_TOOL, CallSettings
from casework.llm.providers import Model

if TYPE_CHECKING:
    from casework.llm.client import Received

CORRECTIONS = 2
"""This says how often a model is told what is wrong with its answer."""

_THINKING_TOKENS = 16_384
# What a provider adds around a request, around its tools, and around each piece of a message.
_FRAME_TOKENS, _TOOLS_FRAME_TOKENS, _PART_TOKENS = 100, 1_000, 32
_BYTES_PER_TOKEN = 4
_PICTURE_TOKENS = 10_000
"""A budget reserves this many tokens for one picture, or for one page of a PDF beside its text."""


class Spent(NamedTuple):
    tokens: Tokens
    cost: int | None
    estimated: bool

    def as_charge(self, model: Model) -> ChargeRow:
        return ChargeRow("", model.provider.name, str(model), self.cost, None, self.estimated, *self.tokens)


class Exchange:
    """One model call.

    `said` is what it adds to `history`, which begins as one request and is stored with the step.
    """

    def __init__(
        self, model: Model, call_settings: CallSettings, history: list[Message], said: list[Message]
    ) -> None:
        self.model, self._call_settings, self._history, self.said = model, call_settings, history, said
        self.max_tokens = call_settings.max_tokens or _default_max_tokens(model, call_settings)
        self.retry_after: float | None = None
        """After a failed attempt, this is the least number of seconds until the next, or None if none can
        help.
        """

    def max_cost(self) -> MaxCost:
        """Return the most that the next attempt can cost.

        No tokenizer makes more tokens than bytes, and the provider has counted the earlier messages.
        """
        counted, size = self._input()
        tokens = counted + size + _FRAME_TOKENS + self._call_settings.size
        if self._call_settings.tools or self._call_settings.answer:
            tokens += _TOOLS_FRAME_TOKENS
        if (tariff := self.model.tariff) is None:
            return MaxCost(None, tokens + self.max_tokens, self.model.price_setting)
        dearest = max(tariff(Tokens(tokens, 0, written, 0, self.max_tokens)) for written in (0, tokens))
        return MaxCost(dearest, tokens + self.max_tokens)

    async def attempt(
        self, spend: Callable[[Spent], None], show: Callable[[Reply], None] | None = None
    ) -> Any:
        """Call the model and return its answer, unless `said` now ends in tool calls.

        `spend` is told what was spent even after a failure, and `show` is given the reply's text as it comes.
        """
        from casework.llm.client import Received

        received, self.retry_after = Received(show=show), None
        try:
            messages = usable([*self._history, *self.said])
            await self.model.client.send(
                self.model.name, self._call_settings, messages, self.max_tokens, received
            )
            if received.reply is None or not received.whole or received.finish == "error":
                raise ModelError(f"The reply of {self.model} broke off before its end.", "unavailable")
        except ModelError as error:
            if error.reason == "unavailable" and (received.retry_after or 0) <= limits.RETRY_AFTER_SECONDS:
                self.retry_after = received.retry_after or 0
            raise
        finally:
            if received.billable:
                spend(self._spent(received))
        reply = self._with_unique_ids(received.reply)
        if received.tokens is not None:
            reply.context = received.tokens.input_tokens + received.tokens.output_tokens
        self.said.append(reply)
        return self._judge(reply, received)

    def _input(self) -> tuple[int, int]:
        """Return the tokens that the provider has counted, and the bytes of all that came after."""
        size = 0
        for message in reversed(usable([*self._history, *self.said])):
            if isinstance(message, Reply) and message.context is not None:
                return message.context + _PART_TOKENS * len(message.parts), size
            size += _size_of(message)
            for file in message.all_files if isinstance(message, LlmRequest) else ():
                size += len(file.name.encode()) + sum(
                    map(_size_of_part, self._call_settings.files[file.file_id])
                )
        return 0, size

    def _spent(self, received: "Received") -> Spent:
        tokens, estimated = received.tokens or Tokens(), not received.whole or received.tokens is None
        if estimated:
            counted, size = self._input()
            sent = counted + (size + (0 if counted else self._call_settings.size)) // _BYTES_PER_TOKEN + 1
            got = min(_size_of(received.reply) // _BYTES_PER_TOKEN, self.max_tokens) if received.reply else 0
            tokens = tokens._replace(
                input_tokens=tokens.input_tokens or sent, output_tokens=max(tokens.output_tokens, got)
            )
        return Spent(tokens, self.model.tariff and self.model.tariff(tokens), estimated)

    def _with_unique_ids(self, reply: Reply) -> Reply:
        """Give each tool call an id of its own, since some local servers give them all the same."""
        taken = {it.call_id for m in (*self._history, *self.said) if isinstance(m, Reply) for it in m.calls}
        for call in reply.calls:
            if not call.call_id or call.call_id in taken:
                call.call_id = f"call_{len(taken)}_{call.call_id}"[:40]
            taken.add(call.call_id)
        return reply

    def _judge(self, reply: Reply, received: "Received") -> Any:
        text = reply.text_of("text")
        if received.finish == "content_filter" or received.refusal:
            reply.unusable, words = True, clean(received.refusal or text, 500)
            raise ModelError(f"{self.model} refused to answer. {words or 'Check the prompt.'}", "refused")
        if received.finish == "length":
            reply.unusable = True
            limit = (
                "its limit" if self._call_settings.uncapped else f"its limit of {self.max_tokens:,} tokens"
            )
            raise ModelError(
                f"The reply of {self.model} was cut off at {limit}, or at the end of its context. "
                + self._call_settings.advice.cut_off,
                "cut_off",
            )
        if tool_calls(self._call_settings, reply):
            return None
        try:
            answer, check = self._call_settings.answer, self._call_settings.check
            if answer is not None:
                return answer.read(reply.calls[0].text if reply.calls else text, check)
            if not text.strip():
                raise Invalid("The answer is empty")
            return check(text) if check else text
        except Invalid as error:
            self._ask_again(reply, str(error).rstrip("."))
            raise ModelError(f"{self.model} gave no usable answer. {error}", "invalid") from None

    def _ask_again(self, reply: Reply, fault: str) -> None:
        if sum(isinstance(message, Reply) for message in self.said) > CORRECTIONS:
            reply.unusable = True
            return
        self.retry_after, advice = 0, f"{fault}. Answer again."
        if reply.calls:
            results = [
                Result(call_id=it.call_id, name=it.name, text=advice, failed=True) for it in reply.calls
            ]
            self.said.append(LlmRequest(role="user", results=results))
        else:
            reply.unusable = not reply.text_of("text").strip()  # Providers refuse an empty message.
            self.said.append(LlmRequest(role="user", text=advice))


def _default_max_tokens(model: Model, call_settings: CallSettings) -> int:
    """Leave room for thinking. A limit set for the provider holds if no thinking was asked for."""
    settings = model.provider.settings
    thinks = call_settings.thinking or (
        "max_tokens" not in settings.model_fields_set
        and model.client.thinks_unasked(model.name, call_settings)
    )
    return max(settings.max_tokens, _THINKING_TOKENS) if thinks else settings.max_tokens


def outages(failures: int, said: list[Message]) -> int:
    """Return how many of a call's failed attempts got no reply. The others left theirs in `said`."""
    return max(failures - sum(isinstance(message, Reply) for message in said), 0)


def tool_calls(call_settings: CallSettings, reply: Reply) -> list[Part]:
    """Return the tool calls that need a result. There are none if the reply is the answer."""
    if call_settings.answer is not None and all(call.name == ANSWER_TOOL for call in reply.calls):
        return []
    return reply.calls


def _size_of(message: Message) -> int:
    if isinstance(message, Reply):
        texts = [f"{it.text}{it.name}{it.call_id}{it.signature or ''}" for it in message.parts]
    else:
        texts = [message.text, *(f"{it.text}{it.name}{it.call_id}" for it in message.results)]
    return sum(len(text.encode()) + _PART_TOKENS for text in texts)


def _size_of_part(part: documents.Part) -> int:
    own = len(part.encode()) if isinstance(part, str) else part.pages * _PICTURE_TOKENS + part.text_bytes
    return own + _PART_TOKENS
