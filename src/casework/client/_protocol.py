"""One call of the API: how it is sent, when it is sent again, and which error its refusal raises."""

import string
import time
from collections.abc import Generator, Mapping
from dataclasses import dataclass, field
from typing import Any, TypeVar
from urllib.parse import quote

import httpx2
from pydantic_core import to_jsonable_python

from casework.core.model import errors, ids

T = TypeVar("T")

_ERRORS: dict[int, type[errors.CaseworkError]] = {
    401: errors.Unidentified,
    403: errors.Forbidden,
    404: errors.NotFound,
    409: errors.Conflict,
    413: errors.TooLarge,
}
PAUSE_SECONDS = 0.25


@dataclass
class Call:
    method: str
    path: str
    query: Mapping[str, Any] | None = None
    body: Any = None
    file: tuple[str, bytes] | None = None
    key: str | None = None
    is_repeatable: bool = False
    """This is set if the call does no harm when it arrives twice."""
    _failing_since: float | None = field(default=None, init=False)

    def arguments(self, url: str, token: str) -> dict[str, Any]:
        """Return the arguments of `httpx2`'s `request`."""
        self.key = self.key or ids.new_id()
        given = {
            name: it for name, it in to_jsonable_python(dict(self.query or {})).items() if it is not None
        }
        return {
            "method": self.method,
            "url": f"{url}/api{self.path}",
            "params": given or None,
            "json": to_jsonable_python(self.body, by_alias=True),
            "files": self.file and {"file": self.file},
            "headers": {
                "authorization": f"Bearer {token}",
                "idempotency-key": quote(self.key, safe=string.punctuation + " "),
            },
        }

    def may_retry(self, outcome: httpx2.Response | httpx2.TransportError, seconds: float) -> bool:
        """Return whether the server is away for a moment, and the call can safely be sent again."""
        if isinstance(outcome, httpx2.Response):
            is_away, has_not_arrived = outcome.status_code in (503, 504) or _is_from_a_proxy(outcome), False
        else:
            is_away, has_not_arrived = True, isinstance(outcome, httpx2.ConnectError | httpx2.ConnectTimeout)
        self._failing_since = self._failing_since or time.monotonic()
        is_safe = has_not_arrived or self.is_repeatable or self.method == "GET"
        return is_away and is_safe and time.monotonic() < self._failing_since + seconds


Operation = Generator[Call | float, Any, T]
"""An operation yields each call and is sent its JSON, or yields the seconds for which to sleep."""


def answer_of(outcome: httpx2.Response | httpx2.TransportError, url: str) -> Any:
    """Return the JSON of a response, or raise the error that it stands for."""
    if isinstance(outcome, httpx2.TransportError):
        raise errors.Unavailable(
            f"Casework at {url} does not answer: {outcome}. Check that it is running."
        ) from outcome
    if outcome.status_code == 204:
        return None
    if "json" not in outcome.headers.get("content-type", ""):
        raise errors.Unavailable(
            f"{url} answered {outcome.status_code} without JSON. Check that it is Casework's address."
        )
    answer = outcome.json()
    if outcome.is_success:
        return answer
    detail = str(answer.get("detail", outcome.reason_phrase))
    if outcome.status_code == 422:
        raise errors.Invalid(detail, [errors.FieldError(**it) for it in answer.get("errors", ())])
    if outcome.status_code == 429:
        raise errors.Throttled(detail, int(outcome.headers.get("retry-after", 1)))
    raise _ERRORS.get(outcome.status_code, errors.Unavailable)(detail)


def checked_url(url: str) -> str:
    if not url.startswith(("http://", "https://")):
        raise errors.Invalid(f"{url!r} is not an address. Write one such as https://casework.example.")
    return url.rstrip("/").removesuffix("/api")


def _is_from_a_proxy(response: httpx2.Response) -> bool:
    return response.status_code == 502 and "json" not in response.headers.get("content-type", "")
