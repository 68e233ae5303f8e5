"""An error as the ledger keeps it."""

import re
from http import HTTPStatus
from typing import Any

from pydantic import BaseModel

_PARTICULARS = re.compile(r"""(?<!\w)'[^']*'|"[^"]*"|(?<!\S)(?=\S*[@/])\S+|(?<![\w.-])(?=[\w.-]*\d)[\w.-]+""")
"""This matches quoted text, addresses, and words with digits."""
_HTTP_STATUS = re.compile(
    r"(?i:\b(?:HTTP(?:/[\d.]+)?|status|error|code|status_code|answered|responded|returned)(?: with)?\W{1,3})"
    r"([45]\d\d)\b(?![.,-]\d)|\b([45]\d\d) (?i:(?:client|server) error|from https?|"
    + "|".join(re.escape(it.phrase) for it in HTTPStatus if it >= 400)
    + r")\b"
)
"""This matches a number from 400 to 599 where the words around it show that it is an HTTP status."""
_MISSING_NAME = re.compile(r"KeyError: '[a-z]+(_[a-z]+)*'|(AttributeError|NameError): .*")
"""In these errors the quoted name is part of the code, and so it is the cause itself."""


class Failure(BaseModel):
    """Why a step, case or job did not complete, with enough detail to raise the same error again."""

    type: str
    message: str
    traceback: str | None = None
    lineage: list[str] = []
    """These are the exception's class and its bases, nearest first, each as `module:qualified.name`."""
    args: list[Any] | None = None
    attributes: dict[str, Any] = {}
    exact: dict[str, Any] = {}
    """These attributes, and perhaps `args`, are not plain JSON, so they are stored with their types."""
    in_doubt: bool = False
    """The step may have had its effect although it failed, so a retry must ask a person first."""
    members: list["Failure"] = []
    """An exception group has its exceptions here."""
    steps: list[str] = []
    """The failure of a case lists the steps that made it fail, which a retry runs again."""

    def __str__(self) -> str:
        return f"{self.type}: {self.message}" if self.message else self.type

    @property
    def leaves_doubt(self) -> bool:
        """Return whether the step may have had its effect. Older releases did not store `in_doubt`."""
        return (
            self.in_doubt
            or self.type == "RunnerCrashed"
            or (self.type == "TimeoutError" and "took longer than its timeout" in self.message)
            or (
                self.type in ("AgentError", "TooLarge", "Invalid")
                and self.message.startswith("The result of")
            )
        )

    def cause(self) -> str:
        """Return the error without what differs between failures for one reason. An HTTP status is kept."""
        line = str(self).partition("\n")[0]
        if _MISSING_NAME.fullmatch(line):
            return line[:200]
        found = _HTTP_STATUS.finditer(line, len(self.type))
        statuses = {it.start(it.lastindex or 0) for it in found}
        return _PARTICULARS.sub(lambda it: it[0] if _is_status(it, statuses) else "…", line)[:200]

    def to_json(self) -> str:
        return self.model_dump_json(exclude_defaults=True)


def _is_status(part: re.Match[str], statuses: set[int]) -> bool:
    """Return whether a word is an HTTP status, or quoted text is one with its phrase."""
    return part.start() + (part[0][0] in "'\"") in statuses
