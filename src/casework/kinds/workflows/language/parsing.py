"""Make parts and templates of a document's values. Each fault is noted, and the work goes on."""

import itertools
import re
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar

from pydantic import ValidationError

from casework.core.model import limits
from casework.core.model.errors import Invalid
from casework.core.model.schemas import Place, mistyped
from casework.core.model.text import suggest
from casework.kinds.workflows.language.format import Part
from casework.kinds.workflows.language.formulas import STRING, Formula, Path, paths_in
from casework.kinds.workflows.language.interpolation import (
    OPENING,
    Constant,
    Fields,
    Items,
    Secret,
    Template,
    joined,
    pieces,
)
from casework.kinds.workflows.language.yaml_text import Document, GivenUp, add_fault

P = TypeVar("P", bound=Part)

_TYPES = {"string": "string", "int": "integer", "bool": "boolean", "list": "array", "dict": "object"}
_TYPES |= {"model": "object", "decimal": "number"}
_OTHER_WORDS = {
    "continue-on-error": "continue_on_error",
    "on-error": "on_error",
    "catch": "on_error",
    "for_each": "each",
    "foreach": "each",
    "for": "each",
    "when": "if",
    "name": "title",
    "args": "with",
    "arguments": "with",
    "on": "triggers",
}
_SECRET = re.compile(r"secrets\.([A-Za-z][A-Za-z0-9_]{0,63})")


@dataclass(frozen=True)
class Scope:
    """What the expressions in one place can read."""

    variables: Mapping[str, Collection[str] | None]
    """Each variable comes with its fields, where those are known."""
    steps: frozenset[str] = frozenset()
    secrets: set[str] | None = field(default=None, compare=False)
    """Where secrets are allowed, this collects the names of those that are used."""

    def with_variables(self, *names: str) -> "Scope":
        return replace(self, variables={**self.variables, **dict.fromkeys(names)})

    def after(self, ids: Iterable[str]) -> "Scope":
        return replace(self, steps=self.steps.union(ids))


class Parser:
    def __init__(self, document: Document) -> None:
        self.document = document
        self.formulas: list[Formula] = []
        self._expressions = itertools.count(1)
        self.out_of_reach: list[tuple[Formula, Path]] = []
        """This collects references to steps that have no result here.

        What is wrong with them shows once all steps are known.
        """

    def note(self, place: Place, message: str, *, at_key: bool = False, near: str = "") -> None:
        add_fault(self.document.faults, self.document.fault(place, message, at_key=at_key, near=near))

    def part(self, model: type[P], value: Any, place: Place) -> P:
        """Parse one part of the file.

        A faulty key counts as left out, and a required key that is left out is None.
        """
        if not isinstance(value, dict):
            self.note(place, f"{mistyped(['object'], value)}.")
            return model.model_construct(**_required(model))
        keys = {it.alias or name: name for name, it in model.model_fields.items()}
        # A key with nothing after it is as good as none, except where null is a value.
        given = {
            k: v
            for k, v in value.items()
            if v is not None or k in ("output", "result", "if") or k not in keys
        }
        try:
            return model.model_validate(given)
        except ValidationError as error:
            faulty: dict[str, list[Any]] = {}
            for fault in error.errors():
                faulty.setdefault(str(fault["loc"][0]), []).append(fault)
        for key, faults in faulty.items():
            self._note_key(place, key, faults, keys)
        sound = {keys[key]: it for key, it in given.items() if key not in faulty}
        return model.model_construct(**_required(model) | sound)

    def _note_key(self, place: Place, key: str, faults: list[Any], keys: Collection[str]) -> None:
        kind, inside = faults[0]["type"], faults[0]["loc"][1:]
        if kind == "extra_forbidden" and not inside:
            meant = (
                f"Did you mean {_OTHER_WORDS[key]!r}?"
                if _OTHER_WORDS.get(key) in keys
                else suggest(key, keys)
            )
            return self.note((*place, key), f"There is no key {key!r}. {meant}", at_key=True)
        if kind == "missing":
            advice = " A test must expect something." if key == "expect" else ""
            return self.note(
                (*place, *faults[0]["loc"][:-1]), f"This needs `{faults[0]['loc'][-1]}`.{advice}"
            )
        types = [_TYPES.get(it["type"].removesuffix("_type")) for it in faults]
        if all(types):
            why = mistyped([str(it) for it in types], faults[0]["input"])
        elif kind == "too_long":
            why = f"It has at most {faults[0]['ctx']['max_length']:,} entries"
        elif kind == "string_pattern_mismatch":
            dash = " or `-`" if "-]" in faults[0]["ctx"]["pattern"] else ""
            why = f"Use up to 64 letters, digits, `_`{dash}, and begin with a letter"
            why = "Write it on one line" if "x00" in faults[0]["ctx"]["pattern"] else why
        else:
            why = faults[0]["msg"].removeprefix("Value error, ").replace("Input should", "It must")
        self.note((*place, key, *inside), f"`{key}`: {why}.")

    def template(self, value: Any, place: Place, scope: Scope) -> Template:
        if isinstance(value, str) and OPENING in value:
            return self._text(value, place, scope)
        parts: list[Template] = []
        if isinstance(value, list):
            parts = [self.template(item, (*place, number), scope) for number, item in enumerate(value)]
        elif isinstance(value, dict):
            parts = [self.template(item, (*place, name), scope) for name, item in value.items()]
            for name in (name for name in value if OPENING in name):
                self.note(
                    (*place, name),
                    "A key cannot hold an expression. Make the whole mapping one.",
                    at_key=True,
                )
        if all(isinstance(part, Constant) for part in parts):
            return Constant(value)
        return Items(parts) if isinstance(value, list) else Fields(dict(zip(value, parts, strict=True)))

    def condition(self, text: str, place: Place, scope: Scope) -> Formula | None:
        """Parse a condition, around which ${{ }} may be left out."""
        faults = len(self.document.faults)
        made = (
            self._text(text, place, scope) if OPENING in text else self._formula(text.strip(), place, scope)
        )
        if isinstance(made, Formula) and made.json_type in (None, "boolean"):
            return made
        if faults == len(self.document.faults):
            self.note(
                place,
                "A condition is one expression that gives true or false, such as ${{ item.total > 5 }}.",
            )
        return None

    def _text(self, text: str, place: Place, scope: Scope) -> Template:
        parts: list[str | Formula | Secret | None] = []
        try:
            for plain, source in pieces(text):
                parts.append(plain)
                if source is not None:
                    parts.append(self._secret(source, place, scope) or self._formula(source, place, scope))
        except Invalid as error:
            self.note(place, str(error))
            return Constant(text)
        if None in parts:
            return Constant(text)
        is_url = "with" in place and re.fullmatch(r"(.*_)?ur[il]", str(place[-1])) is not None
        if is_url and not str(parts[0]).strip() and isinstance(first := parts[1], Formula):
            self._check_address(first)
        return joined([part for part in parts if part is not None], is_url=is_url)

    def _check_address(self, formula: Formula) -> None:
        if re.search(r"\+|\.(format|join|replace)\(", re.sub(STRING, "", formula.source)):
            advice = (
                "Write the URL as text with expressions in it, such as https://shop.example/${{ item.id }}."
            )
            self.note(formula.place, f"A URL that an expression puts together is not escaped. {advice}")

    def _secret(self, source: str, place: Place, scope: Scope) -> Secret | None:
        if scope.secrets is not None and (found := _SECRET.fullmatch(source)):
            scope.secrets.add(found[1])
            return Secret(found[1])
        return None

    def _formula(self, source: str, place: Place, scope: Scope) -> Formula | None:
        if (expressions := next(self._expressions)) > limits.WORKFLOW_EXPRESSIONS:
            self.note(place, f"A workflow has at most {expressions - 1:,} expressions. Use sub-workflows.")
            raise GivenUp
        line = self.document.fault(place, "", near=source).line
        try:
            if any(path.names[0] == "secrets" for path in paths_in(source)):
                raise Invalid(
                    "A secret goes under a step's `with`, in an expression of its own: ${{ secrets.NAME }}."
                )
            formula = Formula(source, tuple(scope.variables), place, line)
        except Invalid as error:
            self.note(place, re.sub(r" \((line \d+, )?column \d+\)$", "", str(error)), near=source)
            return None
        self.formulas.append(formula)
        for path in (path for path in formula.paths if len(path.names) > 1):
            root, name = path.names[:2]
            if root in ("steps", "errors") and name not in scope.steps:
                self.out_of_reach.append((formula, path))
            elif (known := scope.variables[root]) is not None and name not in known:
                self.note(place, f"{root} has no {name!r}. {suggest(name, known)}", near=path.text)
        return formula


def _required(model: type[Part]) -> dict[str, Any]:
    return {name: None for name, it in model.model_fields.items() if it.is_required()}
