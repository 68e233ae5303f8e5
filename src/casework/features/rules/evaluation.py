"""Check rules, and judge steps by them."""

import re
from collections.abc import Callable, Iterable, Sequence
from functools import cache, lru_cache
from operator import attrgetter
from typing import Any

from pydantic_core import from_json

from casework.core.model import ids
from casework.core.model.arguments import plain, readable
from casework.core.model.errors import FieldError, Invalid
from casework.core.model.money import NANOS
from casework.core.model.records import Phase
from casework.core.runtime.execution.facts import Facts
from casework.expressions import ANYTHING, FIELDS, NUMBER, TEXT, Expression, Language, Unevaluable
from casework.features.rules.models import STRICTNESS, Match, Rule

_BEFORE = {
    **dict.fromkeys(("step.title", "step.effect", "case.id", "case.title", "case.lane"), TEXT),
    **dict.fromkeys(
        ("job.id", "job.title", "job.agent", "job.started_by", "mission.id", "mission.name"), TEXT
    ),
    **dict.fromkeys(("step.args", "case.metadata", "mission.metadata"), FIELDS),
    **dict.fromkeys(("step.estimate", "case.cost"), NUMBER),
    "case.item": ANYTHING,
}
_AFTER = {"step.result": ANYTHING, "step.cost": NUMBER}
_KIND = ("step.title", "step.effect", "case.lane", "job.agent")
_PATTERN = re.compile(r"""\.matches\(\s*([rR]?(?:"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'))\s*\)""")

_UNKNOWN = object()


_READERS: dict[str, Callable[[Facts], Any]] = {
    "step.title": attrgetter("title"),
    "step.effect": lambda it: it.effect or "",
    "step.args": lambda it: readable(it.arguments),
    "step.estimate": lambda it: _UNKNOWN if it.estimate is None else it.estimate / NANOS,
    "step.cost": lambda it: _UNKNOWN if it.cost is None else it.cost / NANOS,
    "step.result": lambda it: plain(from_json(it.result)),
    "case.id": attrgetter("context.case_id"),
    "case.title": attrgetter("context.case_title"),
    "case.lane": attrgetter("context.lane"),
    "case.metadata": attrgetter("context.case_labels"),
    "case.item": attrgetter("context.item_value"),
    "case.cost": lambda it: it.case_cost / NANOS,
    "job.id": lambda it: ids.job_of(it.context.case_id),
    "job.title": attrgetter("context.job_title"),
    "job.agent": attrgetter("context.agent"),
    "job.started_by": attrgetter("context.started_by"),
    "mission.id": attrgetter("context.mission_id"),
    "mission.name": attrgetter("context.mission_name"),
    "mission.metadata": attrgetter("context.mission_labels"),
}


@cache
def _language(phase: Phase) -> Language:
    return Language(_BEFORE | _AFTER if phase == "after" else _BEFORE)


@lru_cache(maxsize=4096)
def condition(when: str, phase: Phase) -> Expression:
    try:
        compiled = _language(phase).compile(when)
    except Invalid as error:
        if late := next((name for name in _AFTER if f"no {name!r}" in str(error)), None):
            raise Invalid(f'{late} is known only after the step. Set the phase to "after".') from None
        raise
    if not compiled.may_be_boolean:
        raise Invalid("It must be true or false. Compare it with something, as in step.args.amount > 100.")
    for pattern in _PATTERN.findall(when):
        try:
            _language(phase).compile(f'"".matches({pattern})').evaluate({})
        except Unevaluable as error:
            raise Invalid(str(error)) from None
    return compiled


def check(rules: Sequence[Rule]) -> None:
    faults = []
    for number, rule in enumerate(rules):
        try:
            condition(rule.when, rule.phase)
        except Invalid as error:
            faults.append(FieldError(f"rules.{number}.when", f"In {rule.name!r}: {error}"))
    if faults:
        raise Invalid.listing("The rules are not valid", faults)


class RuleEvaluator:
    """The rules of one phase, each with its scope.

    Most steps match none, and that is found quickly. What kind of step it is settles most rules, once for
    all steps of that kind, and one evaluation then tries the rest together.
    """

    def __init__(self, phase: Phase, rules: Iterable[tuple[str, Rule]]) -> None:
        self._phase, self._rules = phase, [(scope, rule) for scope, rule in rules if rule.phase == phase]
        self._open_for = lru_cache(maxsize=4096)(self._still_open)

    def __bool__(self) -> bool:
        return bool(self._rules)

    def decide(self, facts: Facts) -> list[Match]:
        """Return the strictest of the rules that apply."""
        rules, any_of_them = self._open_for(
            facts.title, facts.effect or "", facts.context.lane, facts.context.agent
        )
        if not rules or (
            any_of_them is not None and any_of_them.is_false(variables_of(facts, any_of_them.variables))
        ):
            return []
        matches = [match for scope, rule in rules if (match := self._match(scope, rule, facts))]
        strictest = max((match.decision for match in matches), key=STRICTNESS.index, default=None)
        return [match for match in matches if match.decision == strictest]

    def _still_open(self, *kind: str) -> tuple[list[tuple[str, Rule]], Expression | None]:
        known = dict(zip(_KIND, kind, strict=True))
        try:
            rules = [it for it in self._rules if not condition(it[1].when, self._phase).is_false(known)]
            return rules, condition(
                " || ".join(["false", *(f"({it.when}\n)" for _, it in rules)]), self._phase
            )
        except Invalid:
            # The rules are too deep when joined, or an earlier release with higher limits saved them.
            return self._rules, None

    def _match(self, scope: str, rule: Rule, facts: Facts) -> Match | None:
        try:
            expression = condition(rule.when, self._phase)
            value = expression.evaluate(variables_of(facts, expression.variables))
        except (Unevaluable, Invalid) as error:
            return Match(scope, rule, str(error))
        if not isinstance(value, bool):
            return Match(scope, rule, "Its value is neither true nor false.")
        return Match(scope, rule, None) if value else None


def variables_of(facts: Facts, names: Iterable[str]) -> dict[str, Any]:
    """Return the values of these variables. Unknown ones are left out, so a rule that reads one pauses."""
    return {name: value for name in names if (value := _READERS[name](facts)) is not _UNKNOWN}
