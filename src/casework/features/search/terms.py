"""Turn texts and filters into the terms of the index.

A term has only letters and digits, so it needs no escaping. Its first letter says what it is: `w` for a word
anywhere in the case, `q` for a word in the titles of an open question, and `f` for a value to filter by.
"""

import hashlib
import json
import re
import unicodedata
from functools import lru_cache
from typing import Literal, NamedTuple

Scope = Literal["w", "q"]

_ACCENTS = re.compile("[\u0300-\u036f\u00ad]")
_ESCAPE = re.compile(r"(?:\\u[0-9a-fA-F]{4})+|\\.")
_WITHOUT_SPACES = re.compile("[\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff]+")
_WORD = re.compile(r"\d+|[^\W\d_]+")
_LONGEST, _SHORTEST_BEGINNING = 40, 3


class Term(NamedTuple):
    text: str
    is_beginning: bool = False
    """If this is set, it also matches the terms that begin with it."""


Query = list[list[Term]]
"""An entry matches if it has at least one term of each list."""


def unescaped(stored: str) -> str:
    """Return JSON text with its escapes read, which is all that finding its words needs."""
    return _ESCAPE.sub(lambda it: json.loads(f'"{it[0]}"') if it[0][2:] else " ", stored)


def folded(text: str) -> str:
    """Return a text without case and accents."""
    if text.isascii():
        return text.lower()
    return _ACCENTS.sub("", unicodedata.normalize("NFKD", text).casefold())


def words_of(text: str) -> list[str]:
    """Return the runs of letters and the runs of digits in a text, so that INV4711 is found by 4711."""
    if not (text := folded(text)).isascii():
        text = _WITHOUT_SPACES.sub(_as_pairs, text)
    return [it[:_LONGEST] for it in _WORD.findall(text)]


def query_for(search: str, scope: Scope) -> Query:
    """Return the query for what somebody typed. A word may be cut short, and a number must be whole."""
    return [
        [Term(scope + it, not it.isdecimal() and (len(it) >= _SHORTEST_BEGINNING or not it.isascii()))]
        for it in dict.fromkeys(words_of(search))
    ]


@lru_cache(maxsize=4_096)
def label(name: str, value: str | None) -> str:
    """Return the term which says that a case has this value, such as a status or an agent."""
    return "f" + hashlib.sha256(f"{name} {value or ''}".encode(errors="replace")).hexdigest()[:12]


def _as_pairs(run: re.Match[str]) -> str:
    """Split a script that has no spaces into overlapping pairs of characters."""
    return " ".join(["", *(run[0][start : start + 2] for start in range(max(len(run[0]) - 1, 1))), ""])
