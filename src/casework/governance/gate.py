"""The gate that every attempt of a step passes, before and after it runs."""

from collections.abc import Sequence
from typing import Any, NamedTuple, Protocol


class Crossing(NamedTuple):
    """One attempt of a step, as a check sees it. Money is in nanodollars."""

    mission_id: str
    agent: str
    step_id: str
    title: str
    effect: str | None
    estimate: int | None
    args: tuple[Any, ...]


class Check(Protocol):
    """Either method may raise, and the step then fails with that error and is not retried."""

    async def before(self, crossing: Crossing) -> None: ...

    async def after(self, crossing: Crossing, spent: int, result: str | None) -> None:
        """`result` is the JSON that the step would give, or None if the attempt failed."""


class Gate:
    """Runs the checks in order. A stop needs none: the ledger refuses the step's first write."""

    def __init__(self, checks: Sequence[Check] = ()) -> None:
        self._checks = checks

    async def before(self, crossing: Crossing) -> None:
        for check in self._checks:
            await check.before(crossing)

    async def after(self, crossing: Crossing, spent: int, result: str | None) -> None:
        for check in self._checks:
            await check.after(crossing, spent, result)
