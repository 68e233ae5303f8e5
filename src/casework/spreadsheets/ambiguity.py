"""Cells that can be read two ways, and the questions that settle them."""

from collections.abc import Mapping

from casework.core.model.errors import Invalid

QUESTIONS = {
    "date_order": (
        "Which comes first in {!r}?",
        {"day-first": "The day, as in 31/12/2026", "month-first": "The month, as in 12/31/2026"},
    ),
    "decimal_mark": (
        "Which mark sets off the decimals in numbers such as {!r}?",
        {"point": "A point, as in 1,234.50", "comma": "A comma, as in 1.234,50"},
    ),
}
"""This gives, for each choice, its question and the label of each answer."""


class TwoWays(ValueError):
    def __init__(self, message: str, choice: str) -> None:
        super().__init__(message)
        self.choice = choice


class Ambiguous(Invalid):
    """A table that can be read once a person has made the choices in `doubts`."""

    def __init__(self, doubts: Mapping[str, str]) -> None:
        questions = " ".join(QUESTIONS[choice][0].format(cell) for choice, cell in doubts.items())
        super().__init__(f"The table can be read two ways. {questions}")
        self.doubts = dict(doubts)
