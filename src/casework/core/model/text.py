"""Make other people's text safe to store and show."""

import codecs
import difflib
import itertools
import re
from collections.abc import Container, Iterable

from casework.core.model import limits
from casework.core.model.errors import Invalid

# PostgreSQL stores no NUL, UTF-8 has no lone surrogates, and a terminal obeys control codes.
_UNSAFE = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\ud800-\udfff]")
SLUG = r"[A-Za-z0-9][A-Za-z0-9_.-]{0,63}"
MEDIA_TYPE = re.compile(r"[\w.+-]{1,127}/[\w.+-]{1,127}( ?; ?[\w-]{1,40}=[\w.+\"-]{1,80}){0,5}", re.ASCII)
_EMAIL = re.compile(r"""[^\s@<>()\[\],;:"\\]+@[\w-]+(\.[\w-]+)*""")


def clean(text: str, limit: int) -> str:
    """Replace what cannot be stored or shown, and cut to `limit` characters."""
    if len(text) > limit:
        text = text[: limit - 1] + "…"
    return _UNSAFE.sub("\ufffd", text)


def decoded(content: bytes) -> str:
    """Return the text of a file that a person saved, with plain line ends."""
    wide = content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    try:
        return with_plain_line_ends(content.decode("utf-16" if wide else "utf-8"))
    except UnicodeDecodeError:
        raise Invalid("It is not text in UTF-8. Save it as that.") from None


def with_plain_line_ends(text: str) -> str:
    return re.sub("\r\n?", "\n", text.removeprefix("\ufeff"))


def clean_title(text: object) -> str:
    """Return one line of at most the title limit."""
    return clean(" ".join(str(text).split()), limits.TITLE_CHARS)


def label(name: str) -> str:
    """Write a name from code as a person would: `due_date` becomes "Due date"."""
    words = re.sub("[-_]+", " ", name).strip()
    return words[:1].upper() + words[1:]


def unused_name(name: str, taken: Container[str]) -> str:
    """Return the file name itself, or if it is taken, one such as "report (2).md"."""
    stem, dot, ending = name.rpartition(".")
    others = (f"{stem} ({n}){dot}{ending}" if stem else f"{name} ({n})" for n in itertools.count(2))
    return next(it for it in itertools.chain([name], others) if it not in taken)


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def suggest(name: str, known: Iterable[str]) -> str:
    """Return a sentence that offers the nearest known name, or lists them."""
    names = sorted(known)
    folded = {it.lower(): it for it in names}
    if close := difflib.get_close_matches(name[: limits.TITLE_CHARS].lower(), folded, n=1):
        return f"Did you mean {folded[close[0]]!r}?"
    return f"Known: {', '.join(names[:20])}." if names else "There are none yet."


def is_email(text: str) -> bool:
    return len(text) <= 254 and text.isprintable() and bool(_EMAIL.fullmatch(text))


def duration(seconds: float) -> str:
    for unit, name in ((86_400, "d"), (3_600, "h"), (60, "min"), (1, "s")):
        if seconds >= unit:
            return f"{seconds / unit:,.{1 if seconds < 10 * unit else 0}f} {name}".replace(".0 ", " ")
    return f"{max(seconds, 0) * 1000:.0f} ms"


def percent(share: float) -> str:
    """Write a share with as many decimals as tell it from none and from all."""
    digits = 2 if 0 < min(share, 1 - share) < 0.01 else 1
    return f"{share * 100:.{digits}f}".rstrip("0").rstrip(".") + "%"
