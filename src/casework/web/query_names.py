"""Notice query parameters that a route does not have, since an ignored filter gives a wrong list."""

import difflib
import logging
from collections.abc import Collection, Iterator
from functools import lru_cache
from urllib.parse import quote

from fastapi import Request, Response
from fastapi.dependencies.models import Dependant

from casework.core.model.errors import FieldError, Invalid
from casework.core.model.text import clean, suggest

log = logging.getLogger(__name__)

_MISSPELLING = 0.8
"""A name that is this similar to a real one is taken for a misspelling of it."""
_MOST_WARNINGS = 5


def names_in(dependant: Dependant) -> Iterator[str]:
    yield from (it.alias for it in dependant.query_params)
    for inner in dependant.dependencies:
        yield from names_in(inner)


def check_names(request: Request, route: str, known: Collection[str]) -> list[str]:
    """Refuse a misspelt name, and return a warning for each other unknown one.

    Programs add parameters of their own, for example to get past a cache, and those must keep working.
    """
    warnings = []
    for name in [clean(it, 80) for it in request.query_params if it not in known][:_MOST_WARNINGS]:
        if difflib.get_close_matches(name.lower(), known, n=1, cutoff=_MISSPELLING):
            fault = FieldError(name, f"There is no such parameter. {suggest(name, known)}")
            raise Invalid.listing("The request is not valid", [fault])
        advice = f"It takes {', '.join(sorted(known))}." if known else "It takes none."
        warnings.append(f"{route} has no parameter {name!r}, so that was ignored. {advice}")
        _log_once(warnings[-1])
    return warnings


def add_warnings(response: Response, texts: list[str]) -> None:
    for text in texts[:_MOST_WARNINGS]:
        response.headers.append("warning", f'299 casework "{quote(clean(text, 300), safe=_SAFE_IN_HEADER)}"')


_SAFE_IN_HEADER = " '/{},:?=`()"


@lru_cache(maxsize=1_000)
def _log_once(text: str) -> None:
    log.warning("%s", text)
