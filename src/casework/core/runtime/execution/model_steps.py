"""The tool loop on a case's steps: one for each model call, and one for each tool call."""

from collections.abc import Coroutine
from dataclasses import dataclass, field, replace
from typing import Any

from casework.core.ledger.changes import attempts
from casework.core.ledger.rows import ExchangeRow, StepRow
from casework.core.model import conversation, ids
from casework.core.model.conversation import LlmRequest, Message, Part, Reply, Result
from casework.core.model.costs import ChargeRow, MaxCost
from casework.core.model.errors import Invalid, ModelError, NotFound
from casework.core.model.status import Status
from casework.core.model.text import clean_title, suggest
from casework.core.runtime.execution.attempt_state import AttemptState
from casework.core.runtime.execution.model_files import ModelFiles
from casework.core.runtime.execution.names import Name
from casework.core.runtime.execution.passes import Pass
from casework.core.runtime.execution.provider_rate import ProviderRate
from casework.core.runtime.execution.step_executor import AttemptOutcome, StepExecutor
from casework.core.runtime.execution.tool_calls import CallableTool
from casework.core.runtime.values import digests
from casework.core.runtime.values.codec import PLAIN, Codec
from casework.llm.call_settings import CallSettings
from casework.llm.exchange import Exchange, outages, tool_calls
from casework.llm.loop import Turn
from casework.llm.providers import Choice

EFFECT = "llm"


@dataclass(slots=True)
class Conversation:
    """One call of `case.llm`.

    The key of each later step extends the first one's, and its digest is the id of the step that caused it.
    """

    run: Pass
    name: Name
    digest: str
    record: StepRow | None
    """This is the record of the conversation's first step, if an earlier pass made one."""
    call_settings: CallSettings
    tools: dict[str, CallableTool]
    codec: Codec
    retries: int
    timeout: int
    first_step_id: str = ""
    _latest: StepRow | None = None
    is_watched: bool = False
    """If this is set, the model's replies are recorded while they stream in."""
    files: ModelFiles = field(init=False)

    def __post_init__(self) -> None:
        self.files = ModelFiles(self.run)

    async def ask(self, turn: int, history: list[Message], request: LlmRequest) -> Turn:
        run, name, digest, record = self.run, self.name, self.digest, self.record
        if turn > 1:
            name, digest = run.name_within(name.key, f"/{turn}", name.title), self.first_step_id
            record = run.find(name, digest, may_renew=True)
        said: list[Message] = (record and await self._said_in(record)) or [request]
        step = ModelStep(
            run, name, digest, EFFECT, self.retries, self.timeout, False, self, history, request, said
        )
        answer = await step.result(record)
        self._latest = run.steps[name.key]
        self.first_step_id = self.first_step_id or self._latest.id
        return Turn(step.said, answer)

    def use(self, number: int, call: Part) -> Coroutine[Any, Any, Result]:
        assert self._latest is not None
        name = self.run.name_within(self._latest.key, f".{number}", clean_title(call.name) or "Tool")
        return self._use(name, self._latest.id, call)

    async def _use(self, name: Name, digest: str, call: Part) -> Result:
        run = self.run
        step = run.find(name, digest, may_renew=True)
        if step is None or step.status not in (Status.COMPLETED, Status.FAILED):
            try:
                tool = self.tool_for(call)
                function = tool.with_arguments(call.text)
            except Exception as error:  # A validator of the agent's can raise anything.
                await self._decline(step or run.new_step(name, digest), error)
            else:
                try:
                    await tool.perform(run, name, digest, step, function)
                except Exception:
                    if name.key not in run.steps or run.steps[name.key].status != Status.FAILED:
                        raise
            step = run.steps[name.key]
        return conversation.result_of(call, step.status, step.result, step.error)

    def tool_for(self, call: Part) -> CallableTool:
        if call.name not in self.tools:
            raise NotFound(f"There is no tool {call.name!r}. {suggest(call.name, self.tools)}")
        return self.tools[call.name]

    async def _decline(self, step: StepRow, error: Exception) -> None:
        await self.run.check_open()
        with self.run.supervisor.busy():
            await self.run.refuse(
                step, error.with_traceback(None) if isinstance(error, Invalid | NotFound) else error
            )

    async def _said_in(self, step: StepRow) -> list[Message] | None:
        """Return the messages of a step's earlier attempts, or None if it starts afresh, as after an
        operator's retry.
        """
        if step.result is None and not step.failures:
            return None
        stored = (await self.run.exchanges()).get(step.id)
        return (
            None
            if stored is None
            else [it for it in conversation.load(stored) if not conversation.is_partial(it)]
        )


@dataclass(slots=True)
class ModelStep(StepExecutor):
    conversation_state: Conversation
    history: list[Message]
    request: LlmRequest
    said: list[Message]
    _exchange: Exchange | None = None
    _choice: Choice = field(init=False)
    _rate: ProviderRate = field(init=False)

    FIRST_PAUSE = 1.0

    def codec(self) -> Codec:
        return PLAIN if self._calls() else self.conversation_state.codec

    def arguments(self) -> dict[str, Any]:
        call_settings, request = self.conversation_state.call_settings, self.request
        return {
            "model": call_settings.model or self.run.registry.providers.settings.default_model or "",
            "prompt": "\n\n".join([*(result.text for result in request.results), request.text]).strip(),
            "tools": [tool.name for tool in call_settings.tools],
        } | ({"files": [file.name for file in files]} if (files := request.all_files) else {})

    def settings_digest(self) -> str:
        it = self.conversation_state.call_settings
        model = it.model or self.run.registry.providers.settings.default_model
        return digests.digest(model, it.fingerprint)

    def restore(self, messages: list[Message]) -> None:
        self.said = messages

    async def attempt(self, step: StepRow) -> tuple[StepRow, AttemptOutcome]:
        """Wait for a slot with the provider and for its rate, and then make the attempt.

        A call that waits for a slot holds no money and uses up none of its time.
        """
        providers = self.run.registry.providers
        self._choice = await providers.choose(
            self.conversation_state.call_settings.model, outages(step.failures, self.said)
        )
        async with providers.slot(self._choice.model, self.run.claim.job.top_job_id):
            self._rate = ProviderRate(self.run.ledger, providers, self._choice.model)
            await self._rate.wait(self.history, self.said)
            if self.run.supervisor.closed:
                return step, AttemptOutcome(held=True)
            return await StepExecutor.attempt(self, step)

    async def prepare(self, step: StepRow) -> MaxCost:
        model = await self.run.registry.providers.model(self._choice.model)
        if step.status == Status.ACTIVE:
            lost = ChargeRow(ids.charge_id(step.id, step.attempts, 1), model.provider.name, str(model), None)
            await self.run.write(attempts.charge_lost, lost)
        call_settings, messages = self.conversation_state.call_settings, [*self.history, *self.said]
        if files := await self.conversation_state.files.parts(model, call_settings, messages):
            call_settings = replace(call_settings, files=files)
        self._exchange = Exchange(model, call_settings, self.history, self.said)
        return self._exchange.max_cost()

    async def invoke(self, attempt_state: AttemptState) -> Any:
        assert self._exchange is not None
        model = self._exchange.model

        def show(so_far: Reply) -> None:
            row = self.exchange(attempt_state.row)._replace(messages=conversation.dump([*self.said, so_far]))
            self.run.submit(attempts.show_progress, row).cancel()

        try:
            answer = await self._exchange.attempt(
                lambda spent: attempt_state.charge(spent.as_charge(model)),
                show if self.conversation_state.is_watched else None,
            )
        except ModelError as error:
            if self.conversation_state.files.send_less_after(model, error):
                self._exchange.retry_after = 0
            raise
        finally:
            self._rate.settle(attempt_state.charges(), self._exchange.retry_after)
        return {"tool_calls": [call.name for call in calls]} if (calls := self._calls()) else answer

    def retry_after(self, error: BaseException) -> float | None:
        return self._choice.retry_after(error, self._exchange.retry_after if self._exchange else None)

    def exchange(self, step: StepRow) -> ExchangeRow:
        return ExchangeRow(
            step.id, self.conversation_state.first_step_id or step.id, conversation.dump(self.said)
        )

    def _calls(self) -> list[Part]:
        return (
            tool_calls(self.conversation_state.call_settings, last)
            if isinstance(last := self.said[-1], Reply)
            else []
        )
