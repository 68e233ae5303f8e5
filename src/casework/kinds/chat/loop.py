"""The conversation of a turn or a worker: the tool loop, within a time and a context."""

import asyncio
from collections.abc import Callable, Coroutine, Iterable
from dataclasses import replace
from typing import Any

from casework.core.model import limits
from casework.core.model.clock import SECOND
from casework.core.model.conversation import LlmRequest, Message, Part, Reply, Result, continued
from casework.core.model.errors import Forbidden, ModelError
from casework.core.model.records import SentFile
from casework.core.model.status import Status
from casework.core.runtime.execution import timers
from casework.core.runtime.execution.model_files import ModelFiles
from casework.core.runtime.execution.model_steps import Conversation
from casework.core.runtime.execution.passes import Pass
from casework.core.runtime.execution.tool_calls import CallableTool
from casework.core.runtime.values.codec import codec_for
from casework.kinds.chat import compaction
from casework.kinds.chat.models import CONVERSATION_KEY
from casework.kinds.chat.research import Research
from casework.kinds.chat.timing import TimedOut
from casework.llm.call_settings import CallSettings
from casework.llm.loop import Turn, converse

_RETRIES, _CALL_TIMEOUT = 5, 600 * SECOND
_FULL = 0.75
"""A conversation is summed up once it fills this share of the context."""
_SUMMARY_TOKENS = 4_000
_MOST_REPEATS = 5
"""This says how often in a row a model may make the same calls when all of them fail."""


class ChatLoop(Conversation):
    """Runs one conversation.

    `may_use` is asked before each tool call, since an admin may have taken a tool away.
    """

    def __init__(
        self,
        run: Pass,
        call_settings: CallSettings,
        tools: dict[str, CallableTool],
        may_use: Callable[[str], bool],
        research: Research,
        deadline: int,
        context_tokens: int,
    ) -> None:
        name, call_settings = (
            run.name_within(CONVERSATION_KEY, "", "Model call"),
            replace(call_settings, tools=[it.spec for it in tools.values()]),
        )
        codec = codec_for("The reply", str)
        super().__init__(
            run,
            name,
            "",
            run.find(name, ""),
            call_settings,
            tools,
            codec,
            _RETRIES,
            _CALL_TIMEOUT,
            is_watched=True,
        )
        self._may_use, self._research, self._deadline, self._context = (
            may_use,
            research,
            deadline,
            context_tokens,
        )
        self._calls, self._task, self._refusals = 0, "", dict[str, Exception | None]()
        self.files = ModelFiles(run, are_optional=True)  # One bad upload must not fail every later turn.
        self._failed_calls: list[tuple[str, str]] = []
        self._repeats = 0

    async def have(self, past: list[Message], text: str, uploads: Iterable[SentFile] = ()) -> str:
        """Hold the conversation and return the last reply.

        What is recorded is gone through even if the time is up.
        """
        self._task, left = text, (self._deadline - self.run.now()) / SECOND
        limit = asyncio.timeout(left if left > 0 else None)
        try:
            with self.run.supervisor.busy(), timers.unrecorded():  # The deadline is recorded in its own way.
                async with limit:
                    reply: str = await converse(
                        self, self.call_settings, *continued(past, text, uploads), limits.TURNS
                    )
        except TimeoutError:
            if limit.expired():
                raise self._time_is_up() from None
            raise
        return reply

    async def ask(self, turn: int, history: list[Message], request: LlmRequest) -> Turn:
        self._check_repeats(history, request)
        tokens = compaction.tokens_in([*history, request], self.call_settings.size)
        room = round(self._context * _FULL) - min(self.call_settings.max_tokens or 0, self._context // 4)
        is_due = tokens > room and history and self._key(self._calls + 1) not in self.run.steps
        if is_due or self._summary_key() in self.run.steps:
            return await self._ask_afresh(history, request, self._context)
        try:
            return await self._ask(history, request)
        except ModelError as error:
            if error.reason != "too_long" or not history:
                raise
        return await self._ask_afresh(history, request, min(tokens, self._context) // 2)

    async def _ask(self, history: list[Message], request: LlmRequest) -> Turn:
        self._calls += 1
        self._check_time(self._key(self._calls))
        return await Conversation.ask(self, self._calls, history, request)

    async def _ask_afresh(self, history: list[Message], request: LlmRequest, context: int) -> Turn:
        run, name = self.run, self.run.name_within(self._summary_key(), "", "Sum up")
        self._check_time(name.key)
        words = max(min(_SUMMARY_TOKENS, context // 8) // 2, 100)
        call_settings = CallSettings(
            self.call_settings.model,
            f"{compaction.INSTRUCTIONS} Use at most {words} words.",
            max_tokens=4 * words,
        )
        summing = Conversation(
            run, name, "", run.find(name, ""), call_settings, {}, self.codec, self.retries, self.timeout
        )
        _, summary = await summing.ask(
            1, [], LlmRequest(role="user", text=compaction.as_text(history, context // 2))
        )
        history.clear()
        return await self._ask(history, compaction.afresh(summary, self._task, request, context // 4))

    def use(self, number: int, call: Part) -> Coroutine[Any, Any, Result]:
        self._refusals[call.call_id] = self._research.refusal(call)

        async def use() -> Result:
            self._research.note(call, result := await Conversation.use(self, number, call))
            return result

        return use()

    def tool_for(self, call: Part) -> CallableTool:
        tool = Conversation.tool_for(self, call)
        if not self._may_use(call.name):
            raise Forbidden(f"{call.name} has been taken away from this agent.")
        if refusal := self._refusals[call.call_id]:
            raise refusal
        if self.run.now() >= self._deadline:
            raise self._time_is_up()
        return tool

    def _check_repeats(self, history: list[Message], request: LlmRequest) -> None:
        """End a conversation whose model is stuck, which would be paid for until its time ran out."""
        has_failed = bool(request.results) and all(it.failed for it in request.results)
        reply = history[-1] if has_failed and history else None
        failed = [(it.name, it.text) for it in reply.calls] if isinstance(reply, Reply) else []
        self._repeats = self._repeats + 1 if failed and failed == self._failed_calls else 1
        self._failed_calls = failed
        if self._repeats >= _MOST_REPEATS and self._key(self._calls + 1) not in self.run.steps:
            raise ModelError(
                f"The model has made the same failing call of {failed[0][0]} {self._repeats} times in a row. "
                "Put the task in other words, or use a stronger model.",
                "too_many_turns",
            )

    def _key(self, number: int) -> str:
        return CONVERSATION_KEY if number == 1 else f"{CONVERSATION_KEY}/{number}"

    def _summary_key(self) -> str:
        return f'step.llm="summary {self._calls}"'

    def _check_time(self, key: str) -> None:
        is_over = key in self.run.steps and self.run.steps[key].status in (Status.COMPLETED, Status.FAILED)
        if not is_over and self.run.now() >= self._deadline:
            raise self._time_is_up()

    def _time_is_up(self) -> TimedOut:
        return TimedOut("Its time ran out.")
