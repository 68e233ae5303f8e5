"""Work out what some rules would have done to past steps."""

import json
from collections.abc import Iterable, Sequence

from casework.core.model import ids, limits
from casework.core.runtime.execution.facts import Facts, RuleContext
from casework.features.rules.evaluation import RuleEvaluator
from casework.features.rules.models import STRICTNESS, Backtest, Example, Rule
from casework.features.rules.store import PastStep

_EXAMPLES_OF_EACH = 10


def backtest(rules: Sequence[Rule], past: Iterable[PastStep]) -> Backtest:
    """Count what the rules decide about these steps.

    Each step is judged as it happened, whatever these rules would have done to the steps before it.
    """
    before, after = (RuleEvaluator(phase, [("", rule) for rule in rules]) for phase in ("before", "after"))
    found, context, case_cost = Backtest(), None, 0
    for step in past:
        if found.checked == limits.BACKTEST_STEPS:
            found.complete = False
            break
        if context is None or context.case_id != ids.case_of(step.id):
            context, case_cost = RuleContext(*step.context), 0
        estimate = None if step.unpriced and step.estimate is None else step.estimate or 0
        known = Facts(context, step.title, step.effect, json.loads(step.arguments), estimate, case_cost)
        matches, case_cost = before.decide(known), case_cost + step.cost
        if after and step.result is not None:
            known.result, known.cost, known.case_cost = (
                step.result,
                None if step.unpriced else step.cost,
                case_cost,
            )
            matches += after.decide(known)
        match = max(matches, key=lambda it: STRICTNESS.index(it.decision), default=None)
        decision = match.decision if match else "allow"
        found.checked += 1
        found.errors += bool(match and match.error)
        setattr(found, decision, getattr(found, decision) + 1)
        if match and decision != "allow" and getattr(found, decision) <= _EXAMPLES_OF_EACH:
            found.examples.append(
                Example(
                    step_id=step.id,
                    case_id=context.case_id,
                    title=step.title,
                    case_title=context.case_title,
                    arguments=known.arguments,
                    decision=decision,
                    rule=match.rule.name,
                    error=match.error,
                )
            )
    return found
