"""Gives the gate the rules that are stored for a mission and for the workspace."""

import asyncio
import hashlib
from typing import TYPE_CHECKING

from casework.core.ledger.ledger import Ledger
from casework.core.ledger.rows import StepRow
from casework.core.model import limits
from casework.core.model.arguments import to_keep
from casework.core.runtime.execution.facts import Facts
from casework.core.runtime.execution.gate import Rulebook, RuleSource
from casework.features.rules import store
from casework.features.rules.models import Ruling
from casework.features.rules.store import MissionRules

if TYPE_CHECKING:
    from casework.features.rules.evaluation import RuleEvaluator


class StoredRules(RuleSource):
    async def load(self, ledger: Ledger, mission_id: str, known: Rulebook | None) -> Rulebook:
        policy = await ledger.read(store.mission_rules, mission_id)
        if known is not None and known.revision == policy.number:
            return known
        return await asyncio.to_thread(CompiledRules, policy) if policy.rules else CompiledRules(policy)


class CompiledRules(Rulebook):
    def __init__(self, policy: MissionRules) -> None:
        self.revision, self.mission_name, self.mission_metadata = policy.number, policy.name, policy.metadata
        self._judges: dict[str, RuleEvaluator] = {}
        if policy.rules:
            from casework.features.rules import evaluation as rules

            self._judges = {
                phase: rules.RuleEvaluator(phase, policy.rules)
                for phase in {it.phase for _, it in policy.rules}
            }
        self.phases = self._judges.keys()

    def judge(self, phase: str, facts: Facts, step: StepRow, digest: str) -> Ruling | None:
        if not (matches := self._judges[phase].decide(facts)):
            return None
        if matches[0].decision != "pause":
            return Ruling(phase, matches[0].decision, matches)
        if phase == "before":
            show = to_keep(facts.arguments, limits.VALUE_BYTES)
            covered = f"{step.effect} {digest} {show}"
        else:
            show, covered = f'{{"arguments":{step.arguments},"result":{step.result}}}', step.result or ""
        return Ruling(phase, "pause", matches, show, hashlib.sha256(covered.encode()).hexdigest())
