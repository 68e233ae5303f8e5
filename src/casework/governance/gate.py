"""The rules that hold in each mission, ready to use.

The ledger turns away a step that was judged by outdated rules, so no process acts on a stale copy.
"""

import asyncio
import hashlib
from typing import TYPE_CHECKING, Any

from casework.governance.arguments import to_keep
from casework.ledger.ledger import Ledger
from casework.ledger.queries import rules as queries
from casework.ledger.queries.rules import Policy
from casework.ledger.rows import Ruling, StepRow
from casework.model import limits
from casework.model.rules import Match

if TYPE_CHECKING:
    from casework.governance.rules import Judge


class Rulebook:
    def __init__(self, policy: Policy) -> None:
        self.policy = policy
        self.judges: dict[str, Judge] = {}
        """By phase, for those that have rules."""
        if policy.rules:
            from casework.governance import rules  # CEL is large, and many missions have no rules

            self.judges = {
                phase: rules.Judge(phase, policy.rules) for phase in {it.phase for _, it in policy.rules}
            }


def ruling_on(
    matches: list[Match], phase: str, step: StepRow, arguments: dict[str, Any], digest: str
) -> Ruling | None:
    """`digest` stands for the arguments as they are, also where rules see a mask."""
    if not matches:
        return None
    if matches[0].decision != "pause":
        return Ruling(phase, matches[0].decision, matches)
    if phase == "before":
        show = to_keep(arguments, limits.VALUE_BYTES)
        covered = f"{step.effect} {digest} {show}"
    else:
        show, covered = f'{{"arguments":{step.arguments},"result":{step.result}}}', step.result or ""
    return Ruling(phase, "pause", matches, show, hashlib.sha256(covered.encode()).hexdigest())


class Gate:
    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger
        self._rulebooks: dict[str, Rulebook] = {}
        self._loading = asyncio.Lock()

    def known(self, mission_id: str) -> Rulebook | None:
        return self._rulebooks.get(mission_id)

    async def load(self, mission_id: str, outdated: Rulebook | None) -> Rulebook:
        """Read the ledger, unless another pass has just replaced `outdated`."""
        async with self._loading:
            if self.known(mission_id) is outdated:
                policy = await self._ledger.read(queries.policy, mission_id)
                if outdated is None or outdated.policy.number != policy.number:
                    self._rulebooks[mission_id] = (
                        await asyncio.to_thread(Rulebook, policy) if policy.rules else Rulebook(policy)
                    )
            return self._rulebooks[mission_id]
