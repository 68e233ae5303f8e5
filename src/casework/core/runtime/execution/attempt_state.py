"""Keep what the running attempt of a step has spent and produced."""

import contextvars
import threading
from collections.abc import Callable

from casework.core.ledger.rows import OutputRow, StepRow
from casework.core.model import ids, limits
from casework.core.model.costs import ChargeRow
from casework.core.model.errors import AgentError, TooLarge
from casework.core.model.money import to_dollars, to_nanos
from casework.core.runtime.project.definition import AgentDefinition
from casework.core.runtime.values.settings import Settings


class AttemptState:
    """What one attempt has spent and produced so far. Its function may use it from any thread."""

    def __init__(
        self,
        row: StepRow,
        agent: AgentDefinition,
        settings: Settings,
        write_line: Callable[[StepRow, int, str], None],
    ) -> None:
        self.row, self.agent, self.settings, self.write_line = row, agent, settings, write_line
        self._charges: dict[str, ChargeRow] = {}
        self.outputs: list[OutputRow] = []
        self.lines = 0
        self.over = False
        self.lock = threading.Lock()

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
