"""A model whose every request is a step."""

import asyncio
import contextlib
from collections import Counter
from collections.abc import AsyncGenerator
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from pydantic import TypeAdapter
from pydantic_ai import RunContext
from pydantic_ai.exceptions import ModelAPIError
from pydantic_ai.messages import ModelMessage, ModelMessagesTypeAdapter, ModelResponse
from pydantic_ai.models import CompletedStreamedResponse, Model, ModelRequestParameters, StreamedResponse
from pydantic_ai.models.wrapper import WrapperModel
from pydantic_ai.settings import ModelSettings
from pydantic_core import to_json

from casework.core.ledger.changes import attempts
from casework.core.ledger.rows import ExchangeRow, StepRow
from casework.core.model import conversation, ids, json_text
from casework.core.model.conversation import LlmRequest, Message
from casework.core.model.costs import ChargeRow, MaxCost, Tokens
from casework.core.model.status import Status
from casework.core.runtime.execution.attempt_state import AttemptState
from casework.core.runtime.execution.model_steps import EFFECT
from casework.core.runtime.execution.names import Name
from casework.core.runtime.execution.passes import Pass
from casework.core.runtime.execution.step_executor import StepExecutor
from casework.core.runtime.values.codec import PLAIN, Codec
from casework.core.runtime.values.digests import digest
from casework.llm import client, translation
from casework.llm import failures as model_failures
from casework.llm.prices import Tariff, tariff_of
from casework.llm.settings import ProviderSettings

_REPLY_TOKENS = 16_384
"""This many tokens are reserved for a reply if the agent sets no `max_tokens`."""
_FRAME_TOKENS = 1_100
_RESPONSE = TypeAdapter(ModelResponse)


@dataclass
class Calls:
    """The model calls of one run.

    The key of each later step extends the first one's, and its digest is the id of the step that caused it.
    """

    run: Pass
    name: Name
    retries: int
    first: StepRow | None = None
    latest: StepRow | None = None
    number: int = 0
    tools: Counter[str] = field(default_factory=Counter)


class SteppedModel(WrapperModel):
    def __init__(self, wrapped: Model, calls: Calls) -> None:
        super().__init__(wrapped)
        self._calls = calls

    async def request(
        self,
        messages: list[ModelMessage],
        model_settings: ModelSettings | None,
        model_request_parameters: ModelRequestParameters,
    ) -> ModelResponse:
        calls, run, request = self._calls, self._calls.run, translation.request_in(messages[-1])
        calls.number += 1
        name, fingerprint = calls.name, digest(request.text)
        if calls.first is not None:
            name, fingerprint = run.name_within(name.key, f"/{calls.number}", name.title), calls.first.id
            request.instructions = ""
        asked = self.wrapped, messages, model_settings, model_request_parameters
        step = _ModelStep(
            run, name, fingerprint, EFFECT, calls.retries, None, False, calls, request, *asked, [request]
        )
        try:
            record = run.find(name, fingerprint, may_renew=True)
            stored = await run.call(name, record, partial(step.result, record))
            return _RESPONSE.validate_json(json_text.dump(stored))
        finally:
            calls.latest = run.steps.get(name.key)
            calls.first = calls.first or calls.latest

    @contextlib.asynccontextmanager
    async def request_stream(
        self,
        messages: list[ModelMessage],
        model_settings: ModelSettings | None,
        model_request_parameters: ModelRequestParameters,
        run_context: RunContext[Any] | None = None,
    ) -> AsyncGenerator[StreamedResponse]:
        """Stream a reply. It reaches the agent only once it is recorded, so its events come all at once."""
        response = await self.request(messages, model_settings, model_request_parameters)
        yield CompletedStreamedResponse(
            response, model_request_parameters=model_request_parameters, replay_events=True
        )


@dataclass(slots=True)
class _ModelStep(StepExecutor):
    calls: Calls
    request: LlmRequest
    model: Model
    messages: list[ModelMessage]
    settings: ModelSettings | None
    parameters: ModelRequestParameters
    said: list[Message]
    _tariffs: dict[str, Tariff | None] = field(default_factory=dict)

    FIRST_PAUSE = 1.0

    def codec(self) -> Codec:
        return PLAIN

    def arguments(self) -> dict[str, Any]:
        prompt = "\n\n".join([*(it.text for it in self.request.results), self.request.text]).strip()
        return {
            "model": _named(self.model),
            "prompt": prompt,
            "tools": [it.name for it in self.parameters.function_tools],
        }

    def settings_digest(self) -> str:
        given = self.parameters
        offered = [
            given.function_tools,
            given.output_tools,
            given.output_object,
            self.model.settings,
            self.settings,
        ]
        instructions = getattr(self.messages[-1], "instructions", None)
        return digest(
            _named(self.model), instructions, to_json(offered, fallback=lambda it: type(it).__name__)
        )

    async def prepare(self, step: StepRow) -> MaxCost:
        if step.status == Status.ACTIVE:
            lost = ChargeRow(
                ids.charge_id(step.id, step.attempts, 1), self.model.system, _named(self.model), None
            )
            await self.run.write(attempts.charge_lost, lost)
        candidates: list[Model] = getattr(self.model, "models", [self.model])  # A fallback has several.
        self._tariffs = {_named(it): await asyncio.to_thread(self._tariff, it) for it in candidates}
        sent, reply = (
            self._most_input(),
            {**(self.model.settings or {}), **(self.settings or {})}.get("max_tokens"),
        )
        reply = reply if isinstance(reply, int) else _REPLY_TOKENS
        if unknown := next((name for name, it in self._tariffs.items() if it is None), None):
            return MaxCost(
                None, sent + reply, f"Give {unknown} a price, under its provider in casework.toml."
            )
        costs = (
            it(Tokens(sent, 0, written, 0, reply))
            for it in self._tariffs.values()
            if it
            for written in (0, sent)
        )
        return MaxCost(max(costs), sent + reply)

    async def invoke(self, attempt_state: AttemptState) -> Any:
        try:
            response = await self.model.request(self.messages, self.settings, self.parameters)
        except (ModelAPIError, asyncio.CancelledError) as error:
            if isinstance(error, asyncio.CancelledError) or model_failures.may_be_billed(error):
                attempt_state.charge(ChargeRow("", self.model.system, _named(self.model), None))
            raise
        # The model's name may have a date after it.
        answered = f"{response.provider_name}:{response.model_name}"
        name = next((it for it in self._tariffs if answered.startswith(it)), next(iter(self._tariffs)))
        tokens, tariff = client.tokens_of(response), self._tariffs[name]
        cost = tariff(tokens) if tariff and tokens else None
        attempt_state.charge(
            ChargeRow("", name.partition(":")[0], name, cost, None, False, *(tokens or Tokens()))
        )
        self.said = [self.request, translation.incoming(response)]
        return _RESPONSE.dump_python(response, mode="json")

    def retry_after(self, error: BaseException) -> float | None:
        is_passing = isinstance(error, ModelAPIError) and not model_failures.is_rejection(error)
        return (getattr(error, "retry_after", None) or 0) if is_passing else None

    def exchange(self, step: StepRow) -> ExchangeRow:
        return ExchangeRow(
            step.id, (self.calls.first or step).id, self.run.mask.json(conversation.dump(self.said))
        )

    def _tariff(self, model: Model) -> Tariff | None:
        """Return a model's tariff, by the provider in `casework.toml` with its address or else its name."""
        declared, address = self.run.registry.providers.settings.providers, (model.base_url or "").rstrip("/")
        provider = next(
            (it for it in declared.values() if it.base_url and it.base_url.rstrip("/") == address), None
        )
        provider = (
            provider or declared.get(model.system) or ProviderSettings(type="openai", prices_of=model.system)
        )
        return tariff_of(provider, model.model_name)

    def _most_input(self) -> int:
        """Return the most input tokens there can be, counting one for each byte that the provider has not yet
        counted.
        """
        replies = [
            (at, it)
            for at, it in enumerate(self.messages, 1)
            if isinstance(it, ModelResponse) and it.usage.input_tokens
        ]
        at, counted = (replies[-1][0], replies[-1][1].usage.total_tokens) if replies else (0, 0)
        tools = to_json(
            [self.parameters.function_tools, self.parameters.output_tools, self.parameters.output_object],
            fallback=str,
        )
        return (
            counted + len(ModelMessagesTypeAdapter.dump_json(self.messages[at:])) + len(tools) + _FRAME_TOKENS
        )


def _named(model: Model) -> str:
    return f"{model.system}:{model.model_name}"
