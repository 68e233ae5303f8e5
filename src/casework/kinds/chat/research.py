"""Hold a worker to its search budget, and to citing only what it has seen."""

import contextlib
import json
import re
from collections import Counter
from urllib.parse import unquote, urldefrag

from casework.core.model.conversation import Part, Result
from casework.core.model.errors import CaseworkError
from casework.kinds.chat.models import UPDATE_CHECKLIST, Item

MOST_QUESTIONS = 8
MARK = " [unverified: this address was never fetched or seen in search results]"

_CITED = re.compile(
    r"(?P<link>\]\(<?)?"
    r"""(?P<url>https?://(?:[^\s<>()\[\]"`]|\([^\s<>()]*\))+)"""
    r"""(?P<end>(?(link)>?(?: "[^"\n]*")?\)|>?))""",
    re.IGNORECASE,
)
_FETCHED = re.compile(r"Address: (\S+)")


class OverBudget(CaseworkError):
    pass


class Research:
    """Follows a worker's searches.

    It is told of each call in the order of the conversation, so every pass comes to the same result.
    """

    def __init__(self, searches_per_question: int | None) -> None:
        self._allowance, self._checklist = searches_per_question, list[Item]()
        self._searches = Counter[str]()
        self._seen: set[str] = set()

    def refusal(self, call: Part) -> OverBudget | None:
        """Return the error for a call that is over the search budget of the current question, which is the
        checklist's active item.
        """
        if call.name == UPDATE_CHECKLIST:
            with contextlib.suppress(ValueError, TypeError, KeyError, RecursionError):
                self._checklist = [Item(**it) for it in json.loads(call.text)["items"]]
        if call.name != "web_search" or self._allowance is None:
            return None
        question = next((it.text for it in self._checklist if it.status == "active"), "")
        in_all = self._allowance * min(max(len(self._checklist), 1), MOST_QUESTIONS)
        if self._searches.total() >= in_all:
            return OverBudget(
                f"The search budget is spent: {in_all} for this checklist. Work with what you have."
            )
        if self._searches[question] >= self._allowance:
            return OverBudget(
                f"The search budget of this question is spent: {self._allowance}. "
                "Work with what you have, or mark the next question as active."
            )
        self._searches[question] += 1
        return None

    def note(self, call: Part, result: Result) -> None:
        if call.name == "web_search" and not result.failed:
            self._seen.update(_same(it["url"]) for it in json.loads(result.text))
        elif call.name == "web_fetch" and not result.failed:
            self._seen.update(map(_same, [json.loads(call.text)["url"], *_FETCHED.findall(result.text)[:1]]))

    def marked(self, text: str) -> str:
        def mark(found: re.Match[str]) -> str:
            url = found["url"] if found["end"] else found["url"].rstrip(".,;:!?*_'")
            if _same(url) in self._seen or text.startswith(MARK, found.end()):
                return found[0]
            return found[0] + MARK if found["end"] else url + MARK + found["url"][len(url) :]

        return _CITED.sub(mark, text)


def _same(url: str) -> str:
    """Return what two spellings of one address have in common."""
    try:
        _, _, rest = urldefrag(url.strip()).url.partition("://")
    except ValueError:
        return url
    host, _, path = rest.partition("/")
    return f"{host.lower().removeprefix('www.')}/{unquote(path).rstrip('/')}"
