"""Read an HTTP answer: its kind, its text, its file name and its Retry-After."""

import contextlib
import re
import time
from collections.abc import Mapping
from email.message import EmailMessage
from email.utils import mktime_tz, parsedate_tz
from typing import TYPE_CHECKING

import webencodings
from bs4.dammit import EncodingDetector, UnicodeDammit

if TYPE_CHECKING:
    from casework.tools.network import Answer


_TEXT_TYPES = re.compile(r"text/.*|.*[/+-](json|ndjson|xml|yaml|csv|javascript|urlencoded)")
_BINARY_TYPES = re.compile(r"(image|audio|video|font)/.*|application/(pdf|zip|gzip)")


def media_type_of(answer: "Answer") -> str:
    return answer.headers.get("content-type", "").partition(";")[0].strip().lower()


def is_text(answer: "Answer") -> bool:
    """Go by the media type. Where that says nothing, it is text if it names a charset or is UTF-8."""
    media_type, content = media_type_of(answer), answer.content
    if not content or content.startswith(b"%PDF-"):
        return not content
    if _TEXT_TYPES.fullmatch(media_type):
        return True
    if _BINARY_TYPES.fullmatch(media_type) or b"\0" in content:
        return False
    return bool(answer.charset) or content.decode(errors="ignore").encode() == content


def text_of(answer: "Answer") -> str:
    """Decode by the header's charset, else by what the document declares, else as UTF-8 or Windows-1252."""
    declared = EncodingDetector.find_declared_encoding(
        answer.content, is_html="html" in media_type_of(answer)
    )
    named = [
        it.codec_info.name for it in map(webencodings.lookup, (answer.charset or "", declared or "")) if it
    ]
    decoded = UnicodeDammit(answer.content, named, user_encodings=["utf-8", "windows-1252"])
    return (decoded.unicode_markup or "").removeprefix("\ufeff")


def file_name_of(answer: "Answer") -> str:
    headers = EmailMessage()
    with contextlib.suppress(ValueError):
        headers["content-disposition"] = answer.headers.get("content-disposition", "")
    return headers.get_filename() or answer.url.path.rpartition("/")[2]


def retry_after(headers: Mapping[str, object]) -> float:
    """Return the seconds that `Retry-After` asks for, or 0. A date counts by the server's own clock."""
    asked = str(headers.get("retry-after", "")).strip()
    if re.fullmatch(r"[0-9]+(\.[0-9]+)?", asked):
        return float(asked)
    if (then := parsedate_tz(asked)) is None:
        return 0
    now = parsedate_tz(str(headers.get("date", "")))
    try:
        return max(mktime_tz(then) - (mktime_tz(now) if now else time.time()), 0)
    except (ValueError, OverflowError):
        return 0
