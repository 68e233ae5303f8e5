"""Turn the rule editor's menus into a condition in CEL, and a condition back into the menus."""

import ast
import json
import re
from collections.abc import Callable

from casework.core.model.errors import FieldError, Invalid

STEPS = {
    "": "Any step",
    "step.effect": "Steps with the effect",
    "step.title": "Steps with the title",
    "job.agent": "Steps of the agent",
}
SUBJECTS = {
    "": "Always",
    "step.args": "If the argument",
    "step.result": "If the result's field",
    "case.metadata": "If the case's label",
    "step.estimate": "If its estimate",
    "step.cost": "If its cost",
    "case.cost": "If the case's cost",
}
TESTS = {
    ">": "is more than",
    ">=": "is at least",
    "<": "is less than",
    "==": "is",
    "!=": "is not",
    "contains": "contains",
}
MENUS = ("steps", "named", "subject", "field", "test", "value")
AFTERWARDS = ("step.result", "step.cost")

_WITH_FIELDS = ("step.args", "step.result", "case.metadata")
_NUMBER = re.compile(r"(-?)\$?((?:\d{1,3}(?:,\d{3})+|\d+)(?:\.\d+)?)", re.ASCII)
_TEXT = r"""(?:"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*')"""
_PLAIN = r"(?:-?\d+(?:\.\d+)?|true|false)"
_CONDITION = re.compile(
    rf"(?:(?P<steps>step\.effect|step\.title|job\.agent) *== *(?P<named>{_TEXT})(?: *&& *(?=.)|$))?"
    r"(?P<guards>(?:has\([\w.]+\) *&& *)*)(?P<comparison>.*)"
)
_EITHER = rf"(?P<path>[\w.]+) in \[(?P<other>{_PLAIN}), (?P<value>{_TEXT})\]"
_COMPARISONS = (
    (rf"(?P<path>[\w.]+) *(?P<test>>=|>|<|==|!=) *(?P<value>{_PLAIN}|{_TEXT})", None),
    (rf"double\((?P<path>[\w.]+)\) *(?P<test>>=|>|<|==|!=) *(?P<value>{_PLAIN})", None),
    (rf"(?P<path>[\w.]+)\.lowerAscii\(\)\.contains\((?P<value>{_TEXT})\.lowerAscii\(\)\)", "contains"),
    (_EITHER, "=="),
    (rf"!\({_EITHER}\)", "!="),
)


def written(chosen: Callable[[str], str]) -> str:
    """Return the condition that the menus stand for, or the empty string if nothing is chosen."""
    steps, named, subject, field, test, value = (chosen(name).strip() for name in MENUS)
    if steps not in STEPS or subject not in SUBJECTS or (subject and test not in TESTS):
        raise _fault("Choose from the menus.")
    if bool(steps) != bool(named):
        raise _fault("Choose which steps, and type their effect, title or agent.")
    parts = [f"{steps} == {_text(named)}"] if steps else []
    if not subject:
        if field or value:
            raise _fault("Choose what to compare, in place of Always.")
        return "".join(parts)
    if subject in _WITH_FIELDS and (field or subject != "step.result"):
        if not re.fullmatch(r"[A-Za-z_]\w*(\.[A-Za-z_]\w*)*", field, re.ASCII):
            raise _fault("Type its name, such as amount or order.total.")
        for name in field.split("."):
            subject += f".{name}"
            # A named kind of step should have it, and one that does not is better paused than let through.
            if steps not in ("step.effect", "step.title") or subject.startswith("case."):
                parts.append(f"has({subject})")
    return " && ".join([*parts, _comparison(subject, test, value)])


def _comparison(subject: str, test: str, value: str) -> str:
    if test == "contains":
        return f"{subject}.lowerAscii().contains({_text(value)}.lowerAscii())"
    number = (found := _NUMBER.fullmatch(value)) and found[1] + found[2].replace(",", "")
    if test in ("==", "!=") and subject.startswith(_WITH_FIELDS):
        # The agent may keep what looks like a number as text.
        other = number or {"yes": "true", "true": "true", "no": "false", "false": "false"}.get(value.lower())
        if not other:
            return f"{subject} {test} {_text(value)}"
        either = f"{subject} in [{other}, {_text(value)}]"
        return either if test == "==" else f"!({either})"
    if not number:
        raise _fault("Type a number to compare with, such as 100 or 99.50.")
    # A result is read as JSON, in which a Decimal is text.
    return f"{f'double({subject})' if subject.startswith('step.result') else subject} {test} {number}"


def _text(value: str) -> str:
    return json.dumps(value, ensure_ascii=False)


def _fault(message: str) -> Invalid:
    return Invalid(message, [FieldError("menus", message)])


def menus_for(when: str) -> dict[str, str] | None:
    """Return the choices that show this condition, or None if it says more than the menus can."""
    if (found := _CONDITION.fullmatch(" ".join(when.split()) if "\n" in when else when.strip())) is None:
        return None
    chosen = dict.fromkeys(MENUS, "") | {"test": ">"}
    try:
        if found["steps"]:
            chosen |= {"steps": found["steps"], "named": _value(found["named"])}
        if found["comparison"]:
            chosen |= _comparison_in(found["comparison"])
        written(chosen.__getitem__)
    except (ValueError, SyntaxError, Invalid):
        return None
    path = ".".join(filter(None, (chosen["subject"], chosen["field"])))
    guards = re.findall(r"has\(([\w.]+)\)", found["guards"])
    return (
        chosen
        if any(chosen[it] for it in ("steps", "subject"))
        and all(f"{path}.".startswith(f"{it}.") for it in guards)
        else None
    )


def _comparison_in(text: str) -> dict[str, str]:
    for pattern, test in _COMPARISONS:
        if found := re.fullmatch(pattern, text):
            path = found["path"]
            subject = next((it for it in SUBJECTS if it and f"{path}.".startswith(f"{it}.")), None)
            value, other = _value(found["value"]), found.groupdict().get("other")
            # `in [100, "100"]` is how the menus write "is 100", but `in [1, "2"]` is something else.
            if subject is not None and (other is None or f"[{other}, " in _comparison(path, "==", value)):
                field = path.removeprefix(subject).removeprefix(".")
                return {"subject": subject, "field": field, "test": test or found["test"], "value": value}
    raise ValueError("The menus have no such comparison.")


def _value(literal: str) -> str:
    return str(ast.literal_eval(literal)) if literal[0] in "'\"" else literal
