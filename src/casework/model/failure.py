"""An error as the ledger keeps it."""

import re
from typing import Any

from pydantic import BaseModel

# Quoted text, addresses, and words with digits. A number that an error code would be is kept.
_PARTICULARS = re.compile(
    r"""(?<!\w)'[^']*'|"[^"]*"|(?<!\S)(?=\S*[@/])\S+|(?<![\w.-])(?![45]\d\d\b)(?=[\w.-]*\d)[\w.-]+"""
)


class Failure(BaseModel):
    """Why a step, case or job did not complete, with enough detail to raise the same error again."""

    type: str
    message: str
    traceback: str | None = None
    lineage: list[str] = []
    """The exception's class and its bases, nearest first, each as `module:qualified.name`."""
    args: list[Any] | None = None
    attributes: dict[str, Any] = {}
    members: list["Failure"] = []
    """The exceptions of an exception group."""
    steps: list[str] = []
    """For a case: the steps that made it fail, which a retry runs again."""

    def __str__(self) -> str:
        return f"{self.type}: {self.message}" if self.message else self.type

    def cause(self) -> str:
        """What failures for one reason have in common."""
        return _PARTICULARS.sub("…", str(self).partition("\n")[0])[:200]

    def to_json(self) -> str:
        return self.model_dump_json(exclude_defaults=True)
