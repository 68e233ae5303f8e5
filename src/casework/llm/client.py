"""One request to a provider, through Pydantic AI. Nothing here retries: the step does."""

import asyncio
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

import httpx2
from pydantic_ai import exceptions
from pydantic_ai.direct import model_request, model_request_stream
from pydantic_ai.embeddings import EmbeddingModel
from pydantic_ai.messages import InstructionPart, ModelResponse
from pydantic_ai.models import Model, ModelRequestParameters
from pydantic_ai.output import OutputObjectDefinition
from pydantic_ai.settings import ModelSettings
from pydantic_ai.tools import ToolDefinition

from casework.core.model import limits
from casework.core.model.conversation import Message, Part, Reply
from casework.core.model.costs import Tokens
from casework.core.model.errors import ModelError
from casework.documents.parts import Sight
from casework.llm import failures, schemas, translation
from casework.llm.call_settings import ANSWER_TOOL, Advice, CallSettings, Reasoning

if TYPE_CHECKING:
    from casework.llm.provider_config import Provider


NO_KEY = "none"
"""This stands in for a missing key.

Without one, an SDK would send the key in its own variable, whoever the server is.
"""

_SHOW_EVERY = 0.25


@dataclass
class Received:
    """What has come of a request so far, however it ends."""

    billable: bool = True
    tokens: Tokens | None = None
    """These are the tokens that the provider has counted so far."""
    whole: bool = False
    reply: Reply | None = None
    finish: str | None = None
    refusal: str = ""
    retry_after: float | None = None
    show: Callable[[Reply], None] | None = None


class ProviderClient(ABC):
    has_grammar = False
    """This says whether to ask for a structured answer by its schema alone, since small models call no tools.
    """
    pdf_bytes = 10 * limits.MIB
    """A larger PDF is sent as its text and its pages. Providers limit a whole request to 20 MB or more."""

    def __init__(self, provider: "Provider") -> None:
        self.provider = provider
        self.http = httpx2.AsyncClient(
            timeout=httpx2.Timeout(None, connect=10),
            limits=httpx2.Limits(
                max_connections=None, max_keepalive_connections=provider.settings.concurrency
            ),
            trust_env=urlsplit(provider.base_url or "").hostname not in ("localhost", "127.0.0.1", "::1"),
        )

    @abstractmethod
    def adapter(self, model: str, call_settings: CallSettings) -> Model: ...

    def reasoning(self, wanted: Reasoning, max_tokens: int) -> ModelSettings:
        return {} if wanted.effort == "off" else {"thinking": wanted.effort}

    def thinks_unasked(self, model: str, call_settings: CallSettings) -> bool:
        profile = self.adapter(model, call_settings).profile
        by_default = call_settings.thinking is None and profile.get("thinking_enabled_by_default")
        return bool(by_default or profile.get("thinking_always_enabled"))

    async def sight(self, model: str, call_settings: CallSettings) -> Sight:
        """Return the most that the model is known to take."""
        profile = self.adapter(model, call_settings).profile
        if not profile.get("supports_image_input", True):
            return "text"
        flags = (
            profile.get("supports_document_input", True),
            profile.get("openai_chat_supports_document_input", True),
        )
        return "pdfs" if all(flags) else "pictures"

    def embedding_adapter(self, model: str) -> EmbeddingModel:
        raise ModelError(
            f"The provider {self.provider.name!r} has no embedding models. Name another.", "setup"
        )

    async def embed(
        self, model: str, texts: list[str], *, is_query: bool
    ) -> tuple[Sequence[Sequence[float]], int]:
        """Return a vector for each text, and the tokens that the provider counted."""
        try:
            result = await self.embedding_adapter(model).embed(
                texts, input_type="query" if is_query else "document"
            )
        except exceptions.ModelAPIError as error:
            raise failures.explain(
                self.provider, model, error, Advice(rejected="Check that it is an embedding model.")
            ) from None
        except (exceptions.UserError, exceptions.UnexpectedModelBehavior, ValueError) as error:
            raise ModelError(
                f"{model} gave no embeddings: {error}. Check that it is an embedding model.", "setup"
            ) from None
        return result.embeddings, result.usage.input_tokens

    async def close(self) -> None:
        await self.http.aclose()

    async def send(
        self,
        model: str,
        call_settings: CallSettings,
        messages: list[Message],
        max_tokens: int,
        into: Received,
    ) -> None:
        adapter, history = (
            self.adapter(model, call_settings),
            translation.outgoing(messages, call_settings.files),
        )
        reasoning = self.reasoning(call_settings.reasoning, max_tokens) if call_settings.reasoning else {}
        settings: ModelSettings = {**_settings(call_settings, max_tokens), **reasoning}
        try:
            asked: dict[str, Any] = {
                "model_settings": settings,
                "model_request_parameters": self._parameters(adapter, call_settings, settings),
                "instrument": False,
            }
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
            into.billable = into.reply is not None or failures.may_be_billed(error)
            raise failures.explain(self.provider, model, error, call_settings.advice) from None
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

    def _parameters(
        self, adapter: Model, call_settings: CallSettings, settings: ModelSettings
    ) -> ModelRequestParameters:
        parameters = ModelRequestParameters(
            function_tools=[
                ToolDefinition(name=it.name, description=it.description, parameters_json_schema=it.schema)
                for it in call_settings.offered_tools
            ],
            instruction_parts=[InstructionPart(call_settings.instructions)]
            if call_settings.instructions
            else [],
        )
        if call_settings.answer is not None:
            schema, about = call_settings.answer.schema, "Gives your answer, and ends the conversation."
            has_grammar = self.has_grammar and adapter.profile.get("supports_json_schema_output")
            parameters.output_mode = "native" if has_grammar and not call_settings.tools else "auto"
            parameters.output_object = OutputObjectDefinition(schema, ANSWER_TOOL)
            parameters.output_tools = [
                ToolDefinition(
                    name=ANSWER_TOOL, description=about, parameters_json_schema=schema, kind="output"
                )
            ]
            if schemas.has_open_object(schema) and _closes_objects(adapter, settings, parameters):
                parameters.output_mode = "prompted"
        return parameters


def _closes_objects(adapter: Model, settings: ModelSettings, parameters: ModelRequestParameters) -> bool:
    """Return whether the provider would be sent a schema of the answer in which no object is open."""
    try:
        _, prepared = adapter.prepare_request(settings, parameters)
    except exceptions.UserError:
        return True
    sent = [it.parameters_json_schema for it in prepared.output_tools]
    sent += [prepared.output_object.json_schema] if prepared.output_object else []
    return not any(map(schemas.has_open_object, sent))


def _settings(call_settings: CallSettings, max_tokens: int) -> ModelSettings:
    # A conversation that has no second request would pay for writing to the cache and never read it.
    settings = ModelSettings(cache={"messages": bool(call_settings.tools)})
    if not call_settings.uncapped:
        settings["max_tokens"] = max_tokens
    if call_settings.thinking is not None:
        settings["thinking"] = call_settings.thinking
    if call_settings.temperature is not None:
        settings["temperature"] = call_settings.temperature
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
    """Return the tokens of a response, or None if the provider has counted none."""
    if not ((usage := response.usage).input_tokens or usage.output_tokens):
        return None
    return Tokens(
        max(usage.input_tokens, usage.cache_read_tokens + usage.cache_write_tokens),
        usage.cache_read_tokens,
        usage.cache_write_tokens,
        usage.output_reasoning_tokens or usage.details.get("reasoning_tokens", 0),
        usage.output_tokens,
    )


def _take(response: ModelResponse, into: Received) -> None:
    into.tokens = tokens_of(response) or into.tokens
    into.reply, into.finish = translation.incoming(response), response.finish_reason
    into.whole = response.state == "complete"
    into.refusal = str((response.provider_details or {}).get("refusal") or "")
