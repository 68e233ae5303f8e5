"""One request to a provider, through Pydantic AI. Nothing here retries: the step does."""

import asyncio
import re
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

import httpx2
from pydantic_ai import exceptions
from pydantic_ai.direct import model_request, model_request_stream
from pydantic_ai.messages import InstructionPart, ModelResponse
from pydantic_ai.models import Model, ModelRequestParameters
from pydantic_ai.output import OutputObjectDefinition
from pydantic_ai.settings import ModelSettings
from pydantic_ai.tools import ToolDefinition

from casework.governance.masking import Mask
from casework.llm import splicing, translation
from casework.llm.brief import ANSWER_TOOL, Advice, Brief, Reasoning
from casework.model.conversation import Message, Part, Reply
from casework.model.costs import Tokens
from casework.model.errors import ModelError
from casework.model.text import clean

if TYPE_CHECKING:
    from casework.llm.providers import Provider

NO_KEY = "none"
"""Without a key of ours, an SDK would send the one in its own variable, whoever the server is."""

_SHOW_EVERY = 0.25
_OVERFLOW = re.compile(r"context[ _](length|size|window)|prompt is too long", re.IGNORECASE)
"""Local servers and gateways say it in words alone."""


@dataclass
class Received:
    """What has come of a request so far, however it ends."""

    billable: bool = True
    tokens: Tokens | None = None
    """As far as the provider has counted them."""
    whole: bool = False
    reply: Reply | None = None
    finish: str | None = None
    refusal: str = ""
    retry_after: float | None = None
    show: Callable[[Reply], None] | None = None


class Wire(ABC):
    has_grammar = False
    """Whether to ask for a structured answer by its schema alone, since small models call no tools."""

    def __init__(self, provider: "Provider") -> None:
        self.provider = provider
        self.http = splicing.Client(
            timeout=httpx2.Timeout(None, connect=10),
            limits=httpx2.Limits(
                max_connections=None, max_keepalive_connections=provider.settings.concurrency
            ),
            trust_env=urlsplit(provider.base_url or "").hostname not in ("localhost", "127.0.0.1", "::1"),
        )

    @abstractmethod
    def adapter(self, model: str, brief: Brief) -> Model: ...

    @abstractmethod
    def reasoning(self, wanted: Reasoning, max_tokens: int) -> ModelSettings: ...

    async def close(self) -> None:
        await self.http.aclose()

    async def send(
        self, model: str, brief: Brief, messages: list[Message], max_tokens: int, into: Received
    ) -> None:
        with splicing.shortened(messages, brief.encoded) as shortened:
            await self._send(model, brief, shortened, max_tokens, into)

    async def _send(
        self, model: str, brief: Brief, messages: list[Message], max_tokens: int, into: Received
    ) -> None:
        adapter, history = self.adapter(model, brief), translation.outgoing(messages)
        reasoning = self.reasoning(brief.reasoning, max_tokens) if brief.reasoning else {}
        asked: dict[str, Any] = {
            "model_settings": {**_settings(brief, max_tokens), **reasoning},
            "model_request_parameters": self._parameters(brief),
            "instrument": False,
        }
        try:
            if not self.provider.settings.stream:
                _take(await model_request(adapter, history, **asked), into)
                return
            async with model_request_stream(adapter, history, **asked) as stream:
                showing = asyncio.create_task(_keep_showing(stream.get, into.show)) if into.show else None
                try:
                    async for _ in stream:
                        pass
                finally:
                    if showing is not None:
                        showing.cancel()
                    _take(stream.get(), into)
        except exceptions.ModelAPIError as error:
            into.whole, into.retry_after = False, error.retry_after
            into.billable = into.reply is not None or may_be_billed(error)
            raise self._explain(model, error, brief.advice) from None
        except exceptions.UserError as error:
            into.billable = False
            raise ModelError(
                f"{self.provider.name}:{model} cannot take this call: {error}", "rejected"
            ) from None
        except exceptions.UnexpectedModelBehavior as error:
            raise ModelError(
                f"{self.provider.name}:{model} gave a reply that cannot be read: {error.message}",
                "unavailable",
            ) from None

    def _parameters(self, brief: Brief) -> ModelRequestParameters:
        parameters = ModelRequestParameters(
            function_tools=[
                ToolDefinition(name=it.name, description=it.description, parameters_json_schema=it.schema)
                for it in brief.tools
            ],
            instruction_parts=[InstructionPart(brief.instructions)] if brief.instructions else [],
        )
        if brief.answer is not None:
            schema, about = brief.answer.schema, "Gives your answer, and ends the conversation."
            parameters.output_mode = "native" if self.has_grammar and not brief.tools else "auto"
            parameters.output_object = OutputObjectDefinition(schema, ANSWER_TOOL)
            parameters.output_tools = [
                ToolDefinition(
                    name=ANSWER_TOOL, description=about, parameters_json_schema=schema, kind="output"
                )
            ]
        return parameters

    def _explain(self, model: str, error: exceptions.ModelAPIError, advice: Advice) -> ModelError:
        provider, status = self.provider, getattr(error, "status_code", None)
        words = clean(Mask([provider.key or ""]).text(_words(error.body) or error.message), 1_000).rstrip(".")
        said = f"{provider.name}:{model} " + (
            f"answered {status}: {words}." if status else f"failed: {words}."
        )
        if isinstance(error, exceptions.ModelQuotaExceededError):
            return ModelError(f"{said} Check the credit and the limits of the account.", "rejected")
        if status in (401, 403):
            return ModelError(f"{said} Check {provider.key_setting}.", "rejected")
        if status == 404:
            return ModelError(f"{said} {advice.no_model}, and {provider.address_setting}.", "rejected")
        if isinstance(error, exceptions.ModelContextWindowExceededError) or _OVERFLOW.search(words):
            return ModelError(f"{said} {advice.too_long}", "too_long")
        if is_rejection(error):
            about_reasoning = re.search("reasoning|effort|thinking", words, re.IGNORECASE)
            return ModelError(
                f"{said} {advice.reasoning if about_reasoning else advice.rejected}", "rejected"
            )
        if status is None and not error.in_stream:
            said += f" If this lasts, check {provider.address_setting}."
        return ModelError(said, "unavailable")


def _settings(brief: Brief, max_tokens: int) -> ModelSettings:
    # A conversation that has no second request would pay for writing to the cache and never read it.
    settings = ModelSettings(cache={"messages": bool(brief.tools)})
    if not brief.uncapped:
        settings["max_tokens"] = max_tokens
    if brief.thinking is not None:
        settings["thinking"] = brief.thinking
    if brief.temperature is not None:
        settings["temperature"] = brief.temperature
    return settings


async def _keep_showing(so_far: Callable[[], ModelResponse], show: Callable[[Reply], None]) -> None:
    shown = ""
    while True:
        await asyncio.sleep(_SHOW_EVERY)
        if (text := translation.incoming(so_far()).text_of("text")) != shown:
            show(
                Reply(
                    role="assistant",
                    parts=[Part(kind="text", text=text)],
                    model="",
                    unusable=True,
                    partial=True,
                )
            )
            shown = text


def tokens_of(response: ModelResponse) -> Tokens | None:
    """None if the provider has counted none."""
    if not ((usage := response.usage).input_tokens or usage.output_tokens):
        return None
    return Tokens(
        max(usage.input_tokens, usage.cache_read_tokens + usage.cache_write_tokens),
        usage.cache_read_tokens,
        usage.cache_write_tokens,
        usage.output_reasoning_tokens or usage.details.get("reasoning_tokens", 0),
        usage.output_tokens,
    )


def is_rejection(error: exceptions.ModelAPIError) -> bool:
    """Whether the same request would fail again."""
    status = getattr(error, "status_code", None) or 500
    is_ours = status < 500 and status not in (408, 409, 429) and not error.in_stream
    return is_ours or isinstance(error, exceptions.ModelRequestRejectedError)


def _take(response: ModelResponse, into: Received) -> None:
    into.tokens = tokens_of(response) or into.tokens
    into.reply, into.finish = translation.incoming(response), response.finish_reason
    into.whole = response.state == "complete"
    into.refusal = str((response.provider_details or {}).get("refusal") or "")


def may_be_billed(error: exceptions.ModelAPIError) -> bool:
    """Not if it never arrived, or was turned away."""
    if isinstance(error, exceptions.ModelHTTPError | exceptions.ModelRequestRejectedError):
        return False
    return getattr(error, "phase", None) not in ("pool", "connect")


def _words(body: object) -> str:
    while isinstance(body, dict):
        body = body.get("error") or body.get("message") or body.get("detail") or str(body)
    return " ".join(str(body or "").split())
