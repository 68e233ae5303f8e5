"""Keeps the rules of each mission in memory, ready to judge steps.

The ledger turns away a step that was judged by outdated rules, so no process acts on a stale copy.
"""

import asyncio
from abc import ABC, abstractmethod
from collections.abc import Container

from casework.core.ledger.ledger import Ledger
from casework.core.ledger.rows import StepRow
from casework.core.runtime.execution.facts import Facts


class Rulebook(ABC):
    """One revision of the rules that hold in a mission, together with what they can read of the mission."""

    revision: int
    mission_name: str
    mission_metadata: str
    phases: Container[str]
    """These are the phases, "before" and "after", in which it has any rules."""

    @abstractmethod
    def judge(self, phase: str, facts: Facts, step: StepRow, digest: str) -> object | None:
        """Return the decision that goes to the gate with the step, or None if no rule applies.

        `digest` stands for the step's real arguments, also where the facts have a mask.
        """


class RuleSource(ABC):
    """The extension point from which the gate gets its rulebooks."""

    @abstractmethod
    async def load(self, ledger: Ledger, mission_id: str, known: Rulebook | None) -> Rulebook:
        """Return the mission's current rulebook, which is `known` itself if nothing has changed."""


class Gate:
    """A process's cache of rulebooks."""

    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger
        self._rulebooks: dict[str, Rulebook] = {}
        self._loading = asyncio.Lock()

    def known(self, mission_id: str) -> Rulebook | None:
        return self._rulebooks.get(mission_id)

    async def load(self, mission_id: str, outdated: Rulebook | None) -> Rulebook:
        """Read the mission's rules from the ledger, unless another pass has just replaced `outdated`."""
        async with self._loading:
            if self.known(mission_id) is outdated:
                source = self._ledger.extensions.one(RuleSource)
                self._rulebooks[mission_id] = await source.load(self._ledger, mission_id, outdated)
            return self._rulebooks[mission_id]
