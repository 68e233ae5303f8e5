"""Three tiny calls that show what a model can do: text, a structured answer and a tool call."""

import asyncio
from typing import Any, NamedTuple

from pydantic import BaseModel

from casework.core.model.conversation import LlmRequest, Reply
from casework.core.model.errors import ModelError
from casework.llm.call_settings import Answer, CallSettings, ToolSpec
from casework.llm.exchange import Exchange, Spent
from casework.llm.providers import Model, Providers
from casework.llm.settings import ModelSettings

_SECONDS = 120
_TOKENS = 2_048
"""This leaves room for a model that cannot be kept from thinking."""

_STOCK = ToolSpec(
    "stock",
    "Gives the number of items in stock.",
    {"type": "object", "properties": {"sku": {"type": "string"}}, "required": ["sku"]},
)


class _Total(BaseModel):
    total: int


class Trial(NamedTuple):
    name: str
    ability: str
    fault: str | None
    spent: list[Spent]


async def try_out(settings: ModelSettings, name: str) -> list[Trial]:
    """Return the trials that were made. If the model gives no text, the other two are left out."""
    providers = Providers(settings)
    try:
        model = await providers.model(name)
        text = await _trial(model, "text", "answers in text", "Say OK.")
        if text.fault:
            return [text]
        return [
            text,
            await _trial(
                model, "structured", "gives structured answers", "Add 2 and 3.", answer=Answer(_Total)
            ),
            await _trial(model, "tool", "calls tools", "Look up the stock of the SKU A7.", tools=[_STOCK]),
        ]
    except ModelError as error:
        return [Trial("text", "", str(error), [])]
    finally:
        await providers.close()


async def _trial(model: Model, name: str, ability: str, prompt: str, **asked: Any) -> Trial:
    call_settings = CallSettings(str(model), max_tokens=_TOKENS, **asked)
    exchange = Exchange(model, call_settings, [], [LlmRequest(role="user", text=prompt)])
    spent: list[Spent] = []
    try:
        async with asyncio.timeout(_SECONDS):
            await exchange.attempt(spent.append)
    except ModelError as error:
        return Trial(name, ability, str(error), spent)
    except TimeoutError:
        return Trial(name, ability, f"It did not answer within {_SECONDS} s.", spent)
    called = [call.name for it in exchange.said if isinstance(it, Reply) for call in it.calls]
    fault = (
        "It answered without calling the tool." if call_settings.tools and _STOCK.name not in called else None
    )
    return Trial(name, ability, fault, spent)
