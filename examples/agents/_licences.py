"""Telling what kind of licence a package declares. The kinds come from the ScanCode licence database."""

import re
from typing import Literal

from license_expression import AND, ExpressionError, get_license_index, get_spdx_licensing
from pydantic import BaseModel

Kind = Literal["permissive", "weak copyleft", "copyleft", "unknown"]

_MILDEST_FIRST: list[Kind] = ["permissive", "weak copyleft", "copyleft", "unknown"]
_CATEGORIES: dict[str, Kind] = {
    "Permissive": "permissive",
    "Public Domain": "permissive",
    "Copyleft Limited": "weak copyleft",
    "Copyleft": "copyleft",
}
_SPDX = get_spdx_licensing()
_SPDX.parse("MIT OR 0BSD")  # it builds its tokenizer on first use, which is not safe from many threads
_KINDS = {
    entry["spdx_license_key"]: _CATEGORIES[entry["category"]]
    for entry in get_license_index()
    if entry["category"] in _CATEGORIES
}

# For names that are not SPDX ids, as in "GNU Lesser General Public License v3". The first match decides.
_FAMILIES: list[tuple[str, Kind]] = [
    (r"proprietary|non-?commercial|commons clause|\bnot\b", "unknown"),
    (r"affero|\b(a?gpl|eupl|sspl)|(?<!lesser )(?<!library )general public", "copyleft"),
    (r"lesser|library general|mozilla|eclipse|\b(lgpl|mpl|epl|cddl)", "weak copyleft"),
    (
        r"\b(mit|bsd|apache|isc|zlib|psf|unlicense|cc0)\b|python software foundation|public domain",
        "permissive",
    ),
]
_LONGEST_NAME = 200


class Licence(BaseModel):
    name: str
    kind: Kind


def classify(declared: list[str]) -> Licence:
    """Of several declarations the strictest counts, since nothing says that they are alternatives."""
    name = "; ".join(text.splitlines()[0][:_LONGEST_NAME] for text in declared) or "none declared"
    return Licence(name=name, kind=max(map(_kind_of, declared), key=_MILDEST_FIRST.index, default="unknown"))


def _kind_of(text: str) -> Kind:
    if len(text) > _LONGEST_NAME:  # a whole licence, pasted in: a person has to read it
        return "unknown"
    try:
        return _kind_of_expression(_SPDX.parse(text, validate=True))
    except (ExpressionError, IndexError):
        return next(
            (kind for pattern, kind in _FAMILIES if re.search(pattern, text, re.IGNORECASE)), "unknown"
        )


def _kind_of_expression(expression: object) -> Kind:
    if parts := getattr(expression, "args", ()):
        choose = max if isinstance(expression, AND) else min
        return choose(map(_kind_of_expression, parts), key=_MILDEST_FIRST.index)
    symbol = getattr(expression, "license_symbol", expression)  # of "A WITH exception", A
    return _KINDS.get(str(symbol), "unknown")
