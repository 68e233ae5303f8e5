"""Tell a file's format, by its content wherever that says it."""

import re
from pathlib import PurePath
from typing import Literal

Format = Literal["pdf", "picture", "office", "web_page", "mail", "text"]

_PICTURE = re.compile(
    rb"\x89PNG\r\n|\xff\xd8\xff|GIF8[79]a|RIFF.{4}WEBP|II\*\0|MM\0\*|BM.{4}\0{4}|.{4}ftyp(hei|mif1|avif)",
    re.DOTALL,
)
# Some programs put a few bytes of their own before a PDF's header, and PDF viewers allow that.
_PDF = re.compile(rb"%PDF-|.{0,1024}%PDF-[12]\.\d\s*%[\x80-\xff]|(\xef\xbb\xbf)?\s*%PDF-", re.DOTALL)
_OFFICE = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_WEB_PAGE = re.compile(rb"(\xef\xbb\xbf)?\s*<(!doctype html|html)", re.IGNORECASE)
_BY_ENDING: dict[str, Format] = {
    ".eml": "mail",
    ".html": "web_page",
    ".htm": "web_page",
    ".xhtml": "web_page",
}


def format_of(content: bytes, name: str) -> Format:
    """Return the format. Whatever has no other is taken for text."""
    if _PICTURE.match(content):
        return "picture"
    if content.startswith(_OFFICE):
        return "office"
    if _PDF.match(content):
        return "pdf"
    return _BY_ENDING.get(PurePath(name).suffix.lower(), "web_page" if _WEB_PAGE.match(content) else "text")
