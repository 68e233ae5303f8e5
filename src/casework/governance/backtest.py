"""What some rules would have done to past steps."""

import json
from collections.abc import Iterable, Sequence

from casework.governance import facts
from casework.governance.rules import Judge
from casework.ledger.queries.rules import PastStep
from casework.model import ids, limits
from casework.model.rules import STRICTNESS, Backtest, Example, Rule

_EXAMPLES_OF_EACH = 10


def backtest(rules: Sequence[Rule], past: Iterable[PastStep]) -> Backtest:
    """Each step is judged as it happened, whatever these rules would have done to the steps before it."""
    before, after = (Judge(phase, [("", rule) for rule in rules]) for phase in ("before", "after"))
    found, case_id, case_cost, around = Backtest(), "", 0, facts.Facts()
    for step in past:
        if found.checked == limits.BACKTEST_STEPS:
            found.complete = False
            break
        if ids.case_of(step.id) != case_id:
            case_id, case_cost, around = ids.case_of(step.id), 0, _around(step)
        arguments = json.loads(step.arguments)
        estimate = None if step.unpriced and step.estimate is None else step.estimate or 0
        matches = before.decide(
            around | facts.of_step(step.title, step.effect, arguments, estimate, case_cost)
        )
        case_cost += step.cost
        if after and step.result is not None:
            known = around | facts.of_step(step.title, step.effect, arguments, estimate, case_cost)
            matches += after.decide(known | facts.of_result(step.result, step.cost, step.unpriced))
        match = max(matches, key=lambda it: STRICTNESS.index(it.decision), default=None)
        decision = match.decision if match else "allow"
        found.checked += 1
        found.errors += bool(match and match.error)
        setattr(found, decision, getattr(found, decision) + 1)
        if match and decision != "allow" and getattr(found, decision) <= _EXAMPLES_OF_EACH:
            found.examples.append(
                Example(
                    step_id=step.id,
                    case_id=case_id,
                    title=step.title,
                    case_title=step.case_title,
                    arguments=arguments,
                    decision=decision,
                    rule=match.rule.name,
                    error=match.error,
                )
            )
    return found


def _around(step: PastStep) -> facts.Facts:
    return (
        facts.of_mission(step.mission_id, step.mission_name, step.mission_metadata)
        | facts.of_job(ids.job_of(step.id), step.job_title, step.agent, step.started_by)
        | facts.of_case(ids.case_of(step.id), step.case_title, step.lane, step.case_metadata, step.item)
    )
