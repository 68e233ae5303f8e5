"""Recognise the text that identifies a person, and take it out of values."""

import html
import json
import re
import unicodedata
from collections.abc import Iterator
from typing import Any
from urllib.parse import quote

ERASED = "(erased)"

_SPACE = r"(?:\s|\\[nrt]|%20|\+|&nbsp;)+"
_AFTER_AN_ESCAPE = r"(?<=\\[nrt])|(?<=%[0-9a-f]{2})|(?<=\\u[0-9a-f]{4})"
_LETTER = r"[a-z\u00df-\u052f]"


class Identifier:
    """An address, a name or a number, in any letter case and however JSON, URLs or HTML would spell it.

    It is not matched inside a longer word, number or address, since that is somebody else's.
    """

    def __init__(self, text: str) -> None:
        self.text = text = unicodedata.normalize("NFC", " ".join(text.split()))
        same_before = _kind_of(text[0]) and ("[a-z0-9]" if "@" in text else _kind_of(text[0]))
        alone = f"(?<!{same_before})" + r"(?<![a-z0-9]\.)" * ("@" in text)
        before = f"(?:{alone}|{_AFTER_AN_ESCAPE})" if same_before else ""
        after = f"(?!{kind})" if (kind := _kind_of(text[-1])) else ""
        spelt = "".join(map(_spellings, text))
        self._anywhere = re.compile(spelt, re.IGNORECASE)
        self._pattern = re.compile(before + spelt + after, re.IGNORECASE)
        self.plain_part: str = max(re.findall("[a-zA-Z0-9]+", text), key=len, default="").lower()
        """Every spelling has this in it, so the database can pass over the rows that do not."""

    def is_in(self, text: object) -> bool:
        return isinstance(text, str) and bool(self._anywhere.search(text) and self._pattern.search(text))

    def is_in_bytes(self, content: bytes) -> bool:
        """Look for it as UTF-8, Windows-1252 and UTF-16 would have it."""
        squeezed = content.replace(b"\0", b"")
        if self.plain_part.encode() not in squeezed.lower():
            return False
        return any(
            self.is_in(it.decode(encoding, "replace"))
            for it, encoding in ((content, "utf-8"), (squeezed, "cp1252"), (content, "utf-16"))
        )

    def replaced_in(self, value: Any, by: str = ERASED) -> Any:
        """Return a text or a JSON value with the text replaced wherever it is. Lists keep their lengths."""
        if isinstance(value, dict):
            return {self.replaced_in(name): self.replaced_in(it) for name, it in value.items()}
        if isinstance(value, list):
            return list(map(self.replaced_in, value))
        if isinstance(value, str):
            return self._pattern.sub(by, value)
        return 0 if self._is_number_of(value) else value

    def without_entries(self, value: Any) -> Any:
        """Return a JSON value without the entries of its lists that are about the person."""
        if isinstance(value, dict):
            return {name: self.without_entries(it) for name, it in value.items() if not self.is_in(name)}
        if isinstance(value, list):
            return [self.without_entries(it) for it in value if not self._is_about(it)]
        return value

    def parts_of(self, value: Any) -> Iterator[Any]:
        """Yield the parts of a JSON value that are about the person, and none of its other entries."""
        if isinstance(value, dict):
            for name, it in value.items():
                yield from [{name: it}] if self.is_in(name) else ({name: part} for part in self.parts_of(it))
        elif isinstance(value, list):
            for it in value:
                yield from [it] if self._is_about(it) else self.parts_of(it)
        elif self._is_about(value):
            yield value

    def _is_about(self, value: Any) -> bool:
        """Return whether a value has the text, other than inside a list of records of its own."""
        if isinstance(value, dict):
            return any(self.is_in(name) or self._is_about(it) for name, it in value.items())
        if isinstance(value, list):
            return any(self._is_about(it) for it in value if not isinstance(it, dict | list))
        return self.is_in(value) or self._is_number_of(value)

    def _is_number_of(self, value: object) -> bool:
        return type(value) in (int, float) and self.is_in(str(value))


def _kind_of(character: str) -> str:
    """Return the pattern of the characters that would go on the same word or number."""
    return next((it for it in (r"\d", _LETTER) if re.fullmatch(it, character, re.IGNORECASE)), "")


def _spellings(character: str) -> str:
    if character == " ":
        return _SPACE
    if character.isascii() and character.isalnum():
        return character
    forms = {
        form
        for it in {character, character.lower(), character.upper()}
        for form in (
            it,
            unicodedata.normalize("NFD", it),
            json.dumps(it)[1:-1],
            quote(it, safe=""),
            html.escape(it),
        )
    }
    return f"(?:{'|'.join(map(re.escape, sorted(forms | {f'&#{ord(character)};'})))})"
