"""Keep secrets out of what is stored and shown."""

import base64
import html
import json
from collections.abc import Iterable
from typing import Any
from urllib.parse import quote, quote_plus

from casework.core.model import json_text

MASK = "[secret]"
SHORTEST = 4
"""A secret has at least this many characters, since masking anything shorter would garble ordinary text."""
_REMEMBERED = 10_000
_seen: dict[str, None] = {}
"""These are the spellings of the latest secrets that any mask of this process was given."""


class Mask:
    """Replaces secrets, also in the spellings that URLs, JSON, HTML, `repr` and Base64 give them."""

    def __init__(self, secrets: Iterable[str] = ()) -> None:
        spellings = {spelling for secret in secrets if len(secret) >= SHORTEST for spelling in _spell(secret)}
        if not spellings <= _seen.keys():
            _remember(spellings)
        self._spellings = sorted(spellings, key=len, reverse=True)

    def extended(self, secrets: Iterable[str]) -> "Mask":
        """Return a mask for these secrets as well."""
        wider = Mask(secrets)
        wider._spellings = sorted({*self._spellings, *wider._spellings}, key=len, reverse=True)
        return wider

    def text(self, text: str) -> str:
        for spelling in self._spellings:
            text = text.replace(spelling, MASK)
        return text

    def content(self, content: bytes) -> bytes:
        for spelling in self._spellings:
            content = content.replace(spelling.encode(), MASK.encode())
        return content

    def value(self, value: Any) -> Any:
        """Return a JSON value without its secrets. Only its strings are masked, so it keeps its shape."""
        if not self._spellings:
            return value
        if isinstance(value, dict):
            return {self.value(name): self.value(part) for name, part in value.items()}
        if isinstance(value, list):
            return [self.value(part) for part in value]
        return self.text(value) if isinstance(value, str) else value

    def json(self, text: str) -> str:
        """Return a JSON text without its secrets. If it holds none, the result is the very same object."""
        if not self._spellings or (masked := self.value(value := json.loads(text))) == value:
            return text
        return json_text.dump(masked)


def without_any_secret(text: str) -> str:
    """Mask every secret that this process has used. This is for its own output, which all agents share."""
    for spelling in sorted((it for it in _seen.copy() if it in text), key=len, reverse=True):
        text = text.replace(spelling, MASK)
    return text


def _remember(spellings: set[str]) -> None:
    _seen.update(dict.fromkeys(spellings))
    for oldest in list(_seen)[:-_REMEMBERED]:
        _seen.pop(oldest, None)


def _spell(secret: str) -> set[str]:
    raw = secret.encode()
    spellings = {secret, repr(secret)[1:-1], repr(raw)[2:-1], json.dumps(secret)[1:-1], html.escape(secret)}
    spellings |= {json_text.dump(secret)[1:-1], quote(secret), quote(secret, safe=""), quote_plus(secret)}
    # Within longer text, as in HTTP's Basic scheme, Base64 has three spellings. Their edges vary.
    for offset, skipped in ((0, 0), (1, 2), (2, 3)):
        whole = (offset + len(raw)) * 4 // 3
        if len(middle := base64.b64encode(bytes(offset) + raw).decode()[skipped:whole]) >= 2 * SHORTEST:
            spellings.add(middle)
    return spellings


NO_MASK = Mask()
