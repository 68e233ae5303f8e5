"""Compile and evaluate CEL as people write it: whole numbers and fractions mix, and a fault says what to
write instead.
"""

import operator
import re
from collections.abc import Mapping
from decimal import ROUND_HALF_UP, Context, Decimal
from typing import Any

from cel_expr_python import cel
from cel_expr_python.ext import ext_math, ext_optional, ext_strings

from casework.core.model.errors import CaseworkError, Invalid
from casework.core.model.text import clean, suggest

TEXT, NUMBER, ANYTHING = cel.Type.STRING, cel.Type.DOUBLE, cel.Type.DYN
FIELDS = cel.Type.Map(cel.Type.STRING, cel.Type.DYN)

_ARITHMETIC = {"+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.truediv}
_JSON_TYPES = {
    "BOOL": "boolean",
    "INT": "integer",
    "DOUBLE": "number",
    "STRING": "string",
    "LIST": "array",
    "MAP": "object",
}
_STRING = r""""(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'"""
_FAULT = re.compile(r"ERROR: <input>:(\d+):(\d+): (.*)")
_MIXED = re.compile(r"overload for '_([<>=!]=?)_' applied to '\((double, int|int, double)\)'")
_HINTS = {
    r"\b(and|or|not)\b": "Write &&, || and ! in place of and, or and not.",
    r"(?<![=!<>])=(?!=)": "To compare, write ==.",
    r"\b(True|False|None)\b": "Write true, false and null.",
    r"has\(\w+\.\w+\)": "has() is for what is inside a field, as in has(step.args.amount).",
    r"[$€£]": "Write an amount as a plain number, such as 100.",
    r"[“”\u2018\u2019]": "Write straight quotes.",
}


class Unevaluable(CaseworkError):
    """An expression has no value for these facts."""


class Expression:
    def __init__(self, program: cel.Expression, variables: list[str]) -> None:
        self._program = program
        self.variables = variables
        """The expression may read these variables.

        Each one that is handed over costs time, whether it is read or not.
        """

    @property
    def may_be_boolean(self) -> bool:
        return self._program.return_type() in (cel.Type.BOOL, cel.Type.DYN)

    @property
    def json_type(self) -> str | None:
        """Return the JSON type of the expression's value, if that is known before it runs."""
        return _JSON_TYPES.get(self._program.return_type().name().partition("<")[0])

    def is_false(self, facts: Mapping[str, Any]) -> bool:
        """Return whether the expression is false.

        If facts are left out, this is true only if it is false whatever they are.
        """
        try:
            return self._program.eval(None, facts).value() is False
        except RuntimeError:
            return False

    def evaluate(self, facts: Mapping[str, Any]) -> Any:
        try:
            value = self._program.eval(None, facts)
        except RuntimeError as error:
            raise Unevaluable(_explain_failure(str(error))) from None
        if value.type() == cel.Type.ERROR:
            raise Unevaluable(_explain_failure(str(value.value())))
        try:
            return value.plain_value()
        except Exception:
            raise Unevaluable("It gives an optional value. End it with .orValue(...).") from None


class Language:
    """Expressions over some variables. A dotted name is one variable, so a misspelt one is found at once."""

    def __init__(self, variables: Mapping[str, cel.Type]) -> None:
        self._variables = variables
        # Not the lists extension, with whose `range` one line can fill the memory.
        extensions = [
            ext_strings.ExtStrings(),
            ext_math.ExtMath(),
            ext_optional.ExtOptional(),
            _mixed_numbers(),
            _helpers(),
        ]
        self._environment = cel.NewEnv(variables=variables, extensions=extensions)

    def compile(self, source: str) -> Expression:
        """Parse and type-check, or raise `Invalid`."""
        if clean(source, len(source)) != source:
            raise Invalid("It holds a control character. Remove it.")
        text, read = source, [name for name in self._variables if all(it in source for it in name.split("."))]
        while True:
            try:
                return Expression(self._environment.compile(text), read)
            except RuntimeError as error:
                fault = _FAULT.search(str(error))
                if fault is None:
                    raise Invalid(f"{_without_codes(str(error))} Make it simpler.") from None
                line, column, message = int(fault[1]), int(fault[2]), fault[3]
                at = sum(len(it) + 1 for it in text.split("\n")[: line - 1]) + column - 1
                if (widened := _widen(text, at, message)) is None:
                    place = f"line {line}, column {column}" if "\n" in text else f"column {column}"
                    raise Invalid(f"{self._explain_fault(text, message)} ({place})") from None
                text = widened

    def _explain_fault(self, text: str, message: str) -> str:
        code = re.sub(_STRING, '""', text)
        hint = next((hint for pattern, hint in _HINTS.items() if re.search(pattern, code)), "")
        if unknown := re.match(r"undeclared reference to '(.*?)'", message):
            return f"There is no {unknown[1]!r}. {hint or suggest(unknown[1], self._variables)}"
        if misfit := re.match(r"found no matching overload for '(.*?)' applied to '(.*?)'", message):
            hint = "Put double() around the whole number." if _MIXED.search(message) else hint
            return f"{misfit[1].strip('_@')} does not work on {misfit[2]}. {hint or 'Check the types.'}"
        return f"{_without_codes(message)} {hint}".strip()


def _mixed_numbers() -> cel.CelExtension:
    pairs = ([cel.Type.DOUBLE, cel.Type.INT], [cel.Type.INT, cel.Type.DOUBLE])
    functions = [
        cel.FunctionDecl(
            f"_{sign}_",
            [cel.Overload(f"mixed_{do.__name__}_{n}", NUMBER, it, impl=do) for n, it in enumerate(pairs)],
        )
        for sign, do in _ARITHMETIC.items()
    ]
    return cel.CelExtension("mixed_numbers", functions)


def _helpers() -> cel.CelExtension:
    """Return the functions that people look for in CEL and do not find."""
    number, whole = cel.Type.DYN, cel.Type.INT
    overloads = {
        "sum": cel.Overload("sum_list", number, [cel.Type.LIST], impl=_sum),
        "round": cel.Overload("round_places", NUMBER, [number, whole], impl=_round),
    }
    return cel.CelExtension("helpers", [cel.FunctionDecl(name, [it]) for name, it in overloads.items()])


def _sum(numbers: list[Any]) -> float:
    """Add up numbers as the decimals that they print as, so that 0.1 and 0.2 make 0.3."""
    total = sum(map(_decimal, numbers), Decimal())
    return int(total) if all(type(it) is int for it in numbers) else float(total)


def _round(number: Any, places: int) -> float:
    if abs(places) > 15:
        raise ValueError("round takes up to 15 places")
    return float(_decimal(number).quantize(Decimal(10) ** -places, ROUND_HALF_UP, Context(400)))


def _decimal(number: Any) -> Decimal:
    if type(number) not in (int, float):
        raise ValueError(f"{number!r:.40} is not a number")
    return Decimal(repr(number))


def _widen(text: str, at: int, message: str) -> str | None:
    """Rewrite an expression that CEL's checker refuses only because it compares a fraction with a whole
    number, or chooses between a text and null.
    """
    if "'_?_:_' applied to '(bool," in message:
        literals = rf"{_STRING}|(?<!dyn\()(?<![\w.])(null|\d+)(?![\w.])"
        loosened = re.sub(literals, lambda it: f"dyn({it[1]})" if it[1] else it[0], text)
        return None if loosened == text else loosened
    if (mixed := _MIXED.search(message)) is None:
        return None
    if mixed[2] == "double, int":
        literal = re.compile(r"[\s(-]*\d+(?![\w.])").match(text, at + len(mixed[1]))
    else:
        literal = re.compile(r"(?<![\w.])\d+(?=[\s)]*$)").search(text, 0, at)
    return literal and f"{text[: literal.end()]}.0{text[literal.end() :]}"


def _explain_failure(message: str) -> str:
    if missing := re.search(r'Key not found in map : "(.*)"', message):
        return f"It reads {missing[1][:80]!r}, which is not there. Test first with has()."
    if unknown := re.search(r'No value with name "(.*?)"', message):
        return f"{unknown[1]} is unknown here."
    if misfit := re.search(r"No matching overloads found : (.*?)(\(.*\))", message):
        hint = "Put double() around a number that is text." if "string" in misfit[2] else "Check the types."
        return f"{misfit[1].strip('_@')} does not work on {misfit[2]}. {hint}"
    if "teration budget" in message:
        return "It goes through more than 10,000 items. Use a step with code for that."
    return _without_codes(message)


def _without_codes(message: str) -> str:
    words = clean(re.sub(r"^[A-Z_]+: | \[[A-Z_]+\]$", "", message), 300).rstrip(".")
    return f"{words[:1].upper()}{words[1:]}."
