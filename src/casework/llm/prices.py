"""Work out what a model's tokens cost: as the project declares, or else by the data that ships with
`genai-prices`.
"""

import contextlib
from collections.abc import Callable
from urllib.parse import urlsplit

from genai_prices import Usage, calc_price

from casework.core.model.costs import Tokens
from casework.core.model.money import NANOS
from casework.llm.settings import ProviderSettings

Tariff = Callable[[Tokens], int]
"""This function gives the cost of some tokens, in nanodollars."""


def tariff_of(provider: ProviderSettings, model: str, *, has_output: bool = True) -> Tariff | None:
    """Return a model's tariff, or None if its price is unknown."""
    if model in provider.prices:
        return provider.prices[model].cost
    # OpenAI's regional addresses, such as eu.api.openai.com, are not in the price list.
    is_regional = (urlsplit(provider.base_url or "").hostname or "").endswith(".api.openai.com")
    prices_of = provider.prices_of or ("openai" if is_regional else None)

    def listed(tokens: Tokens) -> int:
        usage = Usage(
            input_tokens=tokens.input_tokens,
            cache_read_tokens=tokens.cached_tokens,
            cache_write_tokens=tokens.cache_write_tokens,
            output_tokens=tokens.output_tokens,
        )
        if prices_of is not None:
            return round(calc_price(usage, model, provider_id=prices_of).total_price * NANOS)
        return round(calc_price(usage, model, provider_api_url=provider.base_url).total_price * NANOS)

    # An entry without prices comes out as free, and only a declared price may say that.
    with contextlib.suppress(LookupError):
        if listed(Tokens(input_tokens=1_000)) and (not has_output or listed(Tokens(output_tokens=1_000))):
            return listed
    return None
