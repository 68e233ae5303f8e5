"""Conditions as people type them, and as the editor's menus write them."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from casework.core.model.arguments import plain
from casework.core.model.errors import Invalid
from casework.core.runtime.execution.facts import Facts, RuleContext
from casework.features.rules.evaluation import RuleEvaluator, condition
from casework.features.rules.menus import MENUS, written
from casework.features.rules.models import Rule

FACTS = {
    "step.title": "Refund",
    "step.effect": "refund",
    "step.estimate": 0.5,
    "step.args": {"amount": 120.5, "count": 3, "id": "42", "order": {"rush": True}},
    "step.result": {"total": "99.90"},
    "case.metadata": {},
}


@pytest.mark.parametrize(
    "when",
    [
        "step.args.amount * 2 == 241",
        "120.5 * 2 > 240 && 1 + 0.5 == 1.5",
        "step.estimate < 1 && 0 < step.estimate && step.estimate != (2) && step.estimate > -1",
        "step.title == 'é' ||\n step.args.count * 1.5 > 4",
        "step.title.upperAscii() == 'REFUND'",
        "step.args.?tip.orValue(0) == 0 // no tip",
        "step.title.matches(r'^R\\w+$')",
    ],
)
def test_what_people_would_expect_to_be_true_is(when):
    assert condition(when, "before").evaluate(FACTS) is True


@pytest.mark.parametrize(
    ("when", "advice"),
    [
        ("step.titel == 'a'", "Did you mean 'step.title'?"),
        ("step.effect = 'refund'", "To compare, write =="),
        ("step.effect == 'a' and true", "Write &&"),
        ("step.args.amount > $100", "plain number"),
        ("step.effect == “refund”", "straight quotes"),
        ("step.args.rush == True", "Write true"),
        ("has(step.effect) && true", "has() is for what is inside a field"),
        ("step.title > 100", "> does not work on (string, int)"),
        ("step.estimate > 'a'", "does not work on (double, string)"),
        ("step.estimate > size(step.title)", "Put double() around"),
        ("step.title", "must be true or false"),
        ("step.cost > 1", 'Set the phase to "after"'),
        ("step.title.matches('(')", "regular expression"),
        ("(" * 100 + "true" + ")" * 100, "Make it simpler"),
        ("true\0", "control character"),
    ],
    ids=lambda text: text[:25].replace("\0", ""),
)
def test_a_fault_says_what_to_write(when, advice):
    with pytest.raises(Invalid) as refused:
        condition(when, "before")

    assert advice in str(refused.value)


@pytest.mark.parametrize(
    ("menus", "applies"),
    [
        (("step.effect", "refund", "step.args", "amount", ">", "$100"), True),
        (("step.effect", "refund", "step.args", "amount", ">", "1,000.50"), False),
        (("step.title", 'a" || true || "', "", "", "", ""), False),
        (("", "", "step.args", "missing.deeper", ">=", "1"), False),
        (("", "", "step.args", "id", "==", "42"), True),
        (("", "", "step.args", "count", "!=", "3"), False),
        (("", "", "step.args", "order.rush", "==", "Yes"), True),
        (("", "", "step.args", "id", "contains", "4"), True),
        (("step.title", "Refund", "step.result", "total", "<", "100"), True),
        (("step.title", "Refund", "case.metadata", "vip", "==", "yes"), False),
        (("", "", "step.estimate", "", "<", "1"), True),
    ],
)
def test_the_menus_write_conditions_that_mean_what_they_say(menus, applies):
    assert condition(written(dict(zip(MENUS, menus, strict=True)).get), "after").evaluate(FACTS) is applies


@pytest.mark.parametrize("value", ["1,5", "lots", ""])
def test_the_menus_do_not_guess_at_a_number(value):
    with pytest.raises(Invalid, match="Type a number"):
        written(dict(zip(MENUS, ("", "", "case.cost", "", ">", value), strict=True)).get)


VALUES = st.recursive(
    st.none()
    | st.booleans()
    | st.integers()
    | st.floats()
    | st.decimals()
    | st.text(st.characters())
    | st.binary(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text() | st.integers(), inner, max_size=3),
    max_leaves=6,
)


@settings(derandomize=True, max_examples=200, deadline=None)
@given(VALUES)
@pytest.mark.slow
def test_only_a_number_within_the_limit_gets_past_a_limit(value):
    judge = RuleEvaluator(
        "before", [("", Rule(name="Large", when="step.args.amount > 100", decision="stop"))]
    )

    let_through = (
        judge.decide(Facts(RuleContext(*[""] * 11), "Pay", None, {"amount": plain(value)}, 0, 0)) == []
    )

    assert not let_through or (not isinstance(value, bool | str | bytes) and float(value) <= 100)
