"""One exchange with the assistant: the tool loop, with a journaled step for each model call and tool call."""

import asyncio
import logging
from collections import Counter
from collections.abc import Callable, Coroutine
from datetime import timedelta
from typing import Any

import restate
from pydantic import BaseModel

from casework.core.engine import retry_policy
from casework.core.ledger.ledger import Ledger
from casework.core.model.conversation import LlmRequest, Message, Part, Reply, Result, continued, told
from casework.core.model.errors import SetupError
from casework.core.model.text import clean, count
from casework.kinds.assistant import prompts, restate_sessions, settings, tools
from casework.kinds.assistant.calls import Attempt, Caller
from casework.kinds.assistant.context import Context
from casework.kinds.assistant.models import Activity
from casework.kinds.assistant.state import Assignment, News
from casework.kinds.workflows.published import WorkflowStore
from casework.llm.loop import Turn, converse

log = logging.getLogger(__name__)

_RETRIES, _FIRST_PAUSE = 5, 1.0
_THOUGHT_CHARS = 1_000
_MOST_REPEATS = 5
_ON_OUR_OWN_FAULT = 3
"""A step that raises is tried this often.

A failure of the model or of a tool does not raise, and is the step's result.
"""


class _Outset(BaseModel):
    context: Context
    call_budget: int | None = None
    fault: str | None = None
    most_repeats: int | None = None
    """This is in the journal, so that an exchange which an older release began replays as it ran."""


class _Ended(Exception):
    def __init__(self, *, reply: str | None = None, error: str | None = None) -> None:
        self.reply, self.error = reply, error


class _Calls:
    """The model calls in flight. One outlives a broken connection to Restate, and the replay joins it."""

    def __init__(self) -> None:
        self._tasks: dict[str, asyncio.Task[Attempt]] = {}

    async def join(self, call_id: str, begin: Callable[[], Coroutine[None, None, Attempt]]) -> Attempt:
        if call_id not in self._tasks:
            self._tasks[call_id] = asyncio.create_task(begin())
        try:
            return await asyncio.shield(self._tasks[call_id])
        except Exception:
            self.drop(call_id)
            raise

    def drop(self, call_id: str) -> None:
        if task := self._tasks.pop(call_id, None):
            task.cancel()


def service(ledger: Ledger, workflow_store: WorkflowStore) -> restate.Service:
    exchanges = restate.Service(
        restate_sessions.EXCHANGES,
        inactivity_timeout=retry_policy.SILENCE,
        abort_timeout=retry_policy.AS_LONG_AS_IT_TAKES,
        journal_retention=timedelta(0),
        ingress_private=True,
        invocation_retry_policy=retry_policy.PERSISTENT,
    )

    calls = _Calls()

    async def set_out() -> _Outset:
        context = await asyncio.to_thread(Context.take, workflow_store)
        try:
            return _Outset(context=context, call_budget=settings.call_budget(), most_repeats=_MOST_REPEATS)
        except SetupError as error:
            return _Outset(context=context, fault=str(error))

    @exchanges.handler(name=restate_sessions.RUN)
    async def run(ctx: restate.Context, job: Assignment) -> None:
        try:
            outset = await ctx.run_typed(
                "outset", set_out, restate.RunOptions(max_attempts=_ON_OUR_OWN_FAULT)
            )
            _tell(ctx, job, reply=await _Exchange(ctx, job, outset, ledger, workflow_store, calls).run())
        except _Ended as ended:
            _tell(ctx, job, reply=ended.reply, error=ended.error)
        except Exception as error:  # Restate would retry an uncaught error for ever.
            _tell(ctx, job, error=f"The exchange broke off: {clean(str(error), 1_000)}")
            if not isinstance(error, restate.TerminalError):
                log.exception("An exchange with the assistant broke off.")

    return exchanges


def _tell(ctx: restate.Context, job: Assignment, **news: Any) -> None:
    told = News(turn_id=job.turn_id, **news).model_dump_json().encode()
    ctx.generic_send(restate_sessions.SERVICE, restate_sessions.RECORD, told, key=job.session_id)


class _Exchange:
    """Runs the steps of the tool loop as journaled Restate steps."""

    def __init__(
        self,
        ctx: restate.Context,
        job: Assignment,
        outset: _Outset,
        ledger: Ledger,
        workflow_store: WorkflowStore,
        calls: _Calls,
    ) -> None:
        self._ctx, self._job, self._outset, self._workflow_store = ctx, job, outset, workflow_store
        self._call_settings = prompts.call_settings_for(job.settings, outset.context)
        self._caller = Caller(
            ledger, workflow_store.project.registry.providers, self._call_settings, job.settings.timeout_ms
        )
        self._calls, self._replies = calls, 0
        self._summary: str | None = None
        """This is the summary of the exchange's proposal, once it has one."""
        self._desk: tools.ToolContext | None = None
        self._failed_calls: Counter[tuple[str, str]] = Counter()

    async def run(self) -> str:
        job = self._job
        text = prompts.opening(job, self._outset.context)
        _tell(self._ctx, job, said=[LlmRequest(role="user", text=text)])
        if self._outset.fault:
            raise _Ended(error=self._outset.fault)
        reply: str = await converse(
            self, self._call_settings, *continued(job.history, text), None, together=False
        )
        return reply

    async def ask(self, turn: int, history: list[Message], request: LlmRequest) -> Turn:
        if self._summary is not None:
            raise _Ended(reply=self._summary)
        self._check_repeats()
        said: list[Message] = [request]
        for number in range(_RETRIES + 1):
            self._check_budget()
            call_id = f"{self._ctx.request().id}-{turn}-{number}"
            done = await self._attempt(call_id, history, said, number)
            said, replies = said + done.said, [it for it in done.said if isinstance(it, Reply)]
            self._replies += len(replies)
            again = done.retry_after is not None and number < _RETRIES
            activity = (
                [Activity(text=f"{done.error} It is tried again.", failed=True)] if again else _aside(replies)
            )
            _tell(self._ctx, self._job, said=done.said, costs=done.costs, activity=activity)
            if done.error is None:
                return Turn(said, done.answer)
            if not again:
                break
            await self._ctx.sleep(timedelta(seconds=max(done.retry_after or 0, _FIRST_PAUSE * 2**number)))
        raise _Ended(error=done.error)

    async def _attempt(
        self, call_id: str, history: list[Message], said: list[Message], failures: int
    ) -> Attempt:
        async def attempt() -> Attempt:
            return await self._calls.join(
                call_id, lambda: self._caller.attempt(call_id, history, said, failures)
            )

        try:
            done = await self._ctx.run_typed(
                "model", attempt, restate.RunOptions(max_attempts=_ON_OUR_OWN_FAULT)
            )
        except restate.TerminalError:
            self._calls.drop(call_id)
            raise
        self._calls.drop(call_id)
        return done

    def _check_budget(self) -> None:
        if self._replies == self._outset.call_budget:
            raise _Ended(
                error=f"The exchange has reached its budget of {count(self._replies, 'model call')}, which "
                "ASSIST_MAX_ITERATIONS sets. What it has done is kept: send another instruction to go on."
            )

    def _check_repeats(self) -> None:
        for (tool, _), number in self._failed_calls.most_common(1):
            if self._outset.most_repeats is not None and number >= self._outset.most_repeats:
                raise _Ended(
                    error=f"The assistant was repeating itself: the same call of {tool} failed {number} "
                    "times. What it has done is kept. Give it a hint, or try another model."
                )

    async def use(self, number: int, call: Part) -> Result:
        if self._summary is not None:
            return told(call, "This call was not made, since a workflow had been proposed.", failed=True)
        options = restate.RunOptions(type_hint=tools.Used, max_attempts=_ON_OUR_OWN_FAULT)
        used = await self._ctx.run_typed("tool", self._use, options, call)
        self._failed_calls[call.name, call.text] += used.result.failed or used.activity.failed
        said = [LlmRequest(role="user", results=[used.result])]
        _tell(
            self._ctx,
            self._job,
            said=said,
            activity=[used.activity],
            tests=used.tests,
            proposal=used.proposal,
        )
        self._summary = used.proposal.summary if used.proposal else None
        return used.result

    async def _use(self, call: Part) -> tools.Used:
        if self._desk is None:
            job, context = self._job, self._outset.context
            base = job.base if job.spec is None else job.spec
            self._desk = tools.ToolContext(
                context, await context.environment(self._workflow_store), base, job.proposed
            )
        return await tools.use(self._desk, call)


def _aside(replies: list[Reply]) -> list[Activity]:
    """Return what the model thought, and what it said beside its calls."""
    texts = (
        text for it in replies for text in (it.text_of("thinking"), it.text_of("text") if it.calls else "")
    )
    return [Activity(text=clean(text.strip(), _THOUGHT_CHARS)) for text in texts if text.strip()]
