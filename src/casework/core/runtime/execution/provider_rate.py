"""Keep model calls within their provider's `rate`."""

from collections.abc import Iterable

from casework.core.ledger.ledger import Ledger
from casework.core.model import conversation
from casework.core.model.conversation import Message
from casework.core.model.costs import ChargeRow
from casework.core.runtime.execution.throttle import Throttle
from casework.llm.providers import Providers

_CHARS_PER_TOKEN = 4


class ProviderRate:
    """One call's use of the rate. Its tokens are estimated beforehand, and corrected once they are known."""

    def __init__(self, ledger: Ledger, providers: Providers, model: str | None) -> None:
        name, rate = providers.rate_of(model)
        self._requests = Throttle(ledger, f"provider {name}", rate.requests) if rate.requests else None
        self._tokens = Throttle(ledger, f"provider {name} tokens", rate.tokens) if rate.tokens else None
        self._estimate = 0

    async def wait(self, history: list[Message], said: list[Message]) -> None:
        if self._tokens is not None:
            self._estimate = len(conversation.dump([*history, *said])) // _CHARS_PER_TOKEN
        for throttle, amount in ((self._tokens, self._estimate), (self._requests, 1)):
            if throttle is not None:
                async with throttle.turn(amount):
                    pass

    def settle(self, charges: Iterable[ChargeRow], retry_after: float | None) -> None:
        """Count what the call really used, and pause all calls if the provider has asked for that."""
        if self._tokens is not None:
            self._tokens.correct(sum(it.input_tokens + it.output_tokens for it in charges) - self._estimate)
        if retry_after and (throttle := self._requests or self._tokens):
            throttle.pause(retry_after).cancel()
