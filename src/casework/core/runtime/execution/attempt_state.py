"""Keep what the running attempt of a step has spent and produced."""

import contextlib
import contextvars
import threading
import time
from collections.abc import Iterable, Iterator
from typing import Protocol

from casework.core.ledger.ledger import Ledger
from casework.core.ledger.rows import OutputRow, StepRow
from casework.core.model import ids, limits
from casework.core.model.costs import ChargeRow
from casework.core.model.errors import AgentError, TooLarge
from casework.core.model.money import to_dollars, to_nanos
from casework.core.model.vault import Vault
from casework.core.runtime.execution.connections import ConnectionScope
from casework.core.runtime.project.definition import AgentDefinition
from casework.core.runtime.project.registry import AgentRegistry
from casework.core.runtime.values.settings import Settings


class AttemptOwner(Protocol):
    """The pass in which an attempt runs."""

    ledger: Ledger
    vault: Vault
    registry: AgentRegistry
    agent: AgentDefinition
    settings: Settings

    def write_line(self, step: StepRow, number: int, text: str) -> None: ...


class AttemptState:
    """What one attempt has spent and produced so far. Its function may use it from any thread."""

    def __init__(self, row: StepRow, owner: AttemptOwner) -> None:
        self.row, self.agent, self.write_line, self._owner = row, owner.agent, owner.write_line, owner
        self._queued_before, self._queued_since, self._queueing = 0.0, 0.0, 0
        self._charges: dict[str, ChargeRow] = {}
        self.outputs: list[OutputRow] = []
        self.lines = 0
        self.over = False
        self.lock = threading.Lock()

    @property
    def settings(self) -> Settings:
        return self._owner.settings

    @property
    def registry(self) -> AgentRegistry:
        return self._owner.registry

    @property
    def connections(self) -> ConnectionScope:
        owner = self._owner

        def hide(secrets: Iterable[str]) -> None:
            owner.settings = owner.settings.also_masking(secrets)

        return ConnectionScope(owner.ledger, owner.vault, owner.registry.settings, hide, self._in_queue)

    def seconds_queued(self) -> float:
        """Return for how long any request of this attempt has waited for the limits of its connection."""
        return self._queued_before + (time.monotonic() - self._queued_since if self._queueing else 0)

    @contextlib.contextmanager
    def _in_queue(self) -> Iterator[None]:
        self._count_queueing(1)
        try:
            yield
        finally:
            self._count_queueing(-1)
        if self.over:
            raise AgentError(f"The step {self.row.title!r} has ended, so its request was not sent.")

    def _count_queueing(self, change: int) -> None:
        self._queued_before, self._queued_since = self.seconds_queued(), time.monotonic()
        self._queueing += change

    def charge(self, new: ChargeRow) -> None:
        """Add a charge. Charges of the same provider are added up."""
        if old := self._charges.get(new.provider):
            units = None if old.units is None and new.units is None else (old.units or 0) + (new.units or 0)
            new = new._replace(cost=to_nanos(to_dollars((old.cost or 0) + (new.cost or 0))), units=units)
        elif len(self._charges) >= limits.PROVIDERS_PER_ATTEMPT:
            raise TooLarge(
                f"An attempt names at most {limits.PROVIDERS_PER_ATTEMPT} providers. Use several steps."
            )
        self._charges[new.provider] = new

    def charges(self) -> list[ChargeRow]:
        return [
            charge._replace(id=ids.charge_id(self.row.id, self.row.attempts, number))
            for number, charge in enumerate(self._charges.values(), 1)
        ]

    def end(self) -> None:
        with self.lock:
            self.over = True

    def check_open(self) -> None:
        if self.over:
            raise AgentError(
                f"The step {self.row.title!r} has ended. Add costs and outputs before it returns."
            )


current_attempt: contextvars.ContextVar[AttemptState | None] = contextvars.ContextVar("running", default=None)
