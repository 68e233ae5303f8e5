"""The form of an approval, and the checks of the names in a question's terms."""

from collections.abc import Iterable

from casework.core.model import limits
from casework.core.model.errors import AgentError
from casework.core.model.text import clean_title

APPROVAL_FORM = {
    "type": "object",
    "properties": {"approved": {"type": "boolean"}, "note": {"type": "string", "maxLength": 2_000}},
    "required": ["approved"],
    "additionalProperties": False,
}


def names_in(option: str, people: str | Iterable[str | None] | None) -> list[str]:
    """Return the addresses and the names of groups that an option gives, as they are compared."""
    given = [people] if isinstance(people, str) or not isinstance(people, Iterable) else list(people)
    if not all(it is None or isinstance(it, str) for it in given) or len(given) > limits.NAMES_PER_QUESTION:
        raise AgentError(
            f"`{option}` takes up to {limits.NAMES_PER_QUESTION} email addresses or names of groups, "
            f"not {people!r:.80}."
        )
    return list(dict.fromkeys(clean_title(it).lower() for it in given if it is not None))
