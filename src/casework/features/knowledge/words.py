"""Turn a text into the terms by which it is found. Documents and queries go through the same steps."""

import re
import unicodedata
from functools import lru_cache

import Stemmer

_ACCENTS = re.compile("[\u0300-\u036f]")
_LETTERS = str.maketrans({"ø": "o", "ł": "l", "đ": "d", "æ": "ae", "œ": "oe", "\u0131": "i", "\u00ad": None})
_WITHOUT_SPACES = re.compile("[\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff]+")
# The signs of Indic scripts belong to their words, although Python does not count them as letters.
_WORD = re.compile(r"(?:[^\W_]|[\u0900-\u0963\u0966-\u0dff\u0e00-\u0e7f\u3099\u309a])+")
_CODE = re.compile(r"(?<![a-z0-9])(?:[a-z0-9]++[-/._]){0,8}[a-z0-9]++")
_LONGEST = 64
_FILLER_WORDS = (
    "a an and any are as at be been by can could do does for from has have how i if in is it its me my of on "
    "or our should that the their there these this to was we were what when where which who why will with "
    "would you your"
)
_FILLERS = frozenset(_FILLER_WORDS.split())


def terms_of(text: str, language: str) -> list[str]:
    """Return the stems of a text's words, without case or accents, and each code also in one piece."""
    text = _ACCENTS.sub("", unicodedata.normalize("NFKD", text).casefold()).translate(_LETTERS)
    words = _WORD.findall(_WITHOUT_SPACES.sub(_as_pairs, text))
    if language == "english":
        words = [it for it in words if it not in _FILLERS] or words
    codes = [form for code in _CODE.findall(text) if not code.isalpha() for form in _forms_of(code)]
    return [it[:_LONGEST] for it in (*Stemmer.Stemmer(language, 0).stemWords(words), *codes) if it]


def _as_pairs(run: re.Match[str]) -> str:
    return " ".join(["", *(run[0][start : start + 2] for start in range(max(len(run[0]) - 1, 1))), ""])


@lru_cache(maxsize=4_096)
def _forms_of(code: str) -> list[str]:
    """Return what else a code such as INV-2031/0417 may be typed as: inv20310417, and 20310417."""
    if not (digits := re.sub(r"\D", "", code)):
        return []
    return [it for it in dict.fromkeys((re.sub(r"[-/._]", "", code), digits)) if it != code and len(it) > 3]
