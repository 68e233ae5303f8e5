"""One attempt of one of the assistant's model calls, within the budgets."""

import asyncio

from pydantic import BaseModel

from casework.core.ledger.ledger import Ledger
from casework.core.model.conversation import Message
from casework.core.model.costs import ChargeRow
from casework.core.model.errors import ModelError
from casework.core.runtime.execution.provider_rate import ProviderRate
from casework.kinds.assistant import store
from casework.kinds.assistant.store import ASSISTANT_PAYER
from casework.llm.call_settings import CallSettings
from casework.llm.exchange import Exchange, Spent, outages
from casework.llm.providers import Choice, Providers

_LOOK_AGAIN_SECONDS = 0.5
_GRACE_SECONDS = 30


class Attempt(BaseModel):
    said: list[Message] = []
    """The attempt added these messages to the conversation."""
    answer: str | None = None
    error: str | None = None
    retry_after: float | None = None
    """Another attempt may follow after this many seconds. It is None if no other attempt can help."""
    costs: list[int | None] = []


class Caller:
    def __init__(
        self, ledger: Ledger, providers: Providers, call_settings: CallSettings, timeout_ms: int
    ) -> None:
        self._ledger, self._providers, self._call_settings = ledger, providers, call_settings
        self._seconds = timeout_ms / 1_000

    async def attempt(
        self, call_id: str, history: list[Message], said: list[Message], failures: int
    ) -> Attempt:
        """Make one attempt of a model call. `call_id` is the same if a crash has this attempt made again."""
        choice = await self._providers.choose(self._call_settings.model, outages(failures, said))
        try:
            exchange = Exchange(
                await self._providers.model(choice.model), self._call_settings, history, [*said]
            )
            lost = ChargeRow("", exchange.model.provider.name, str(exchange.model), None)
            async with self._providers.slot(choice.model, ASSISTANT_PAYER.id):
                rate = ProviderRate(self._ledger, self._providers, choice.model)
                await rate.wait(history, said)
                reserving = call_id, exchange.max_cost(), self._seconds + _GRACE_SECONDS, lost
                while not await self._ledger.write(store.reserve, *reserving):  # noqa: ASYNC110
                    await asyncio.sleep(_LOOK_AGAIN_SECONDS)
                done = await self._send(call_id, exchange, choice, rate)
        except ModelError as error:
            return Attempt(error=str(error))
        done.said = exchange.said[len(said) :]
        return done

    async def _send(self, call_id: str, exchange: Exchange, choice: Choice, rate: ProviderRate) -> Attempt:
        done, charges = Attempt(), list[ChargeRow]()

        def spend(spent: Spent) -> None:
            charges.append(spent.as_charge(exchange.model))
            done.costs.append(spent.cost)

        try:
            async with asyncio.timeout(self._seconds):
                done.answer = await exchange.attempt(spend)
        except ModelError as error:
            done.error, done.retry_after = str(error), choice.retry_after(error, exchange.retry_after)
        except TimeoutError as error:
            done.retry_after = choice.retry_after(error, None)
            done.error = (
                f"{exchange.model} did not answer within {self._seconds:g} s. "
                "Send another instruction to try again, or raise ASSIST_CALL_TIMEOUT_MS for a new session."
            )
        finally:
            rate.settle(charges, exchange.retry_after)
            await asyncio.shield(self._ledger.write(store.settle, call_id, charges))
        return done
