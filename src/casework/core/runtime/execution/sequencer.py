"""Give a case's code its outcomes one at a time, in the same order in every pass.

An outcome is the end of a call, such as `case.step` or `case.ask`, or the firing of an asyncio timer. After
each one the event loop turns until the code has reacted, and only then does the next one follow. Code that
races, times out or uses `as_completed` therefore takes the same branch whenever it is given the same order.
"""

import asyncio
import heapq
import itertools
from collections.abc import Callable
from dataclasses import dataclass

from casework.core.runtime.execution.supervisor import QUIET_TURNS, Supervisor

Rank = tuple[int, float]
"""A lower rank goes first. It is `(RECORDED, position)`, or `(NEW, the time at which it happened)`."""
RECORDED, NEW = 0, 1


@dataclass(eq=False, slots=True)
class Turn:
    """This is the place of one call or timer in the queue."""

    rank: Rank | None = None
    """This is None while it is not known when the outcome comes."""
    deliver: Callable[[], None] | None = None
    """This is set once the outcome is ready. A turn that has a rank and is not ready holds up later ones."""


class Sequencer:
    """Delivers outcomes in order.

    `on_idle` is called whenever the code is at rest and there is nothing to deliver.
    """

    def __init__(self, supervisor: Supervisor, on_idle: Callable[[], None]) -> None:
        self._supervisor, self._on_idle = supervisor, on_idle
        self._loop = asyncio.get_running_loop()
        self._queue: list[tuple[Rank, int, Turn]] = []
        self._arrivals = itertools.count()
        self._newcomers: list[asyncio.Future[None]] = []
        self._turns_left = 0

    @property
    def is_held_up(self) -> bool:
        """Return whether the first outcome in the queue is still on its way."""
        return (first := self._first()) is not None and first.deliver is None

    def rank(self, turn: Turn, rank: Rank | None) -> None:
        """Give a turn its place in the queue, or with None take it out."""
        turn.rank = rank
        if rank is not None:
            heapq.heappush(self._queue, (rank, next(self._arrivals), turn))
        self.review()

    async def catch_up(self) -> None:
        """Wait until the recorded outcomes have been delivered, since one of them may cancel the caller."""
        self._newcomers.append(future := self._loop.create_future())
        self.review()
        await future

    def review(self) -> None:
        """Look at the queue once the code has been quiet for some turns of the event loop."""
        if not self._turns_left:
            self._supervisor.keep_going(self)
            self._loop.call_soon(self._count_turn)
        self._turns_left = QUIET_TURNS

    def _count_turn(self) -> None:
        if self._turns_left == 1 and not self._supervisor.closed:
            self._go_on()
        self._turns_left -= 1
        if self._turns_left:
            self._loop.call_soon(self._count_turn)
        else:
            self._supervisor.let_go(self)

    def _go_on(self) -> None:
        first = self._first()
        if self._newcomers and not (first and first.rank and first.rank[0] == RECORDED):
            for future in self._newcomers:
                if not future.done():
                    future.set_result(None)
            self._newcomers = []
            self.review()
        elif first is None:
            self._on_idle()
        elif (deliver := first.deliver) is not None:
            self.rank(first, None)
            deliver()

    def _first(self) -> Turn | None:
        while self._queue and self._queue[0][0] is not self._queue[0][2].rank:
            heapq.heappop(self._queue)
        return self._queue[0][2] if self._queue else None
