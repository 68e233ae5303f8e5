"""Casework's errors. Each message names the cause and the next move."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Literal, NamedTuple, Self


class CaseworkError(Exception):
    """The base of every error that Casework raises."""


class NotFound(CaseworkError):
    """The thing asked for does not exist."""


class Unidentified(CaseworkError):
    """The password, token or link is not one that lets anybody in."""


class Forbidden(CaseworkError):
    """The person's role does not allow this."""


class Throttled(CaseworkError):
    """There were too many attempts. The same one may work after `seconds`."""

    def __init__(self, message: str, seconds: int) -> None:
        super().__init__(message)
        self.seconds = seconds


class Conflict(CaseworkError):
    """The request does not fit the thing's present state."""


class TooLarge(CaseworkError):
    """An input is over its stated limit."""


class FieldError(NamedTuple):
    """One fault in a form. `field` is a dotted path, empty for the form as a whole."""

    field: str
    message: str

    def __str__(self) -> str:
        return f"{self.field}: {self.message}" if self.field else self.message


class Invalid(CaseworkError):
    """An input is not acceptable. Sending it again unchanged will not help."""

    def __init__(self, message: str, fields: Sequence[FieldError] = ()) -> None:
        super().__init__(message)
        self.fields = list(fields)

    @classmethod
    def listing(cls, subject: str, fields: Sequence[FieldError]) -> Self:
        """Make an error whose message has the first few faults, and which carries the first hundred."""
        shown = "; ".join(map(str, fields[:5]))
        more = f"; and {len(fields) - 5:,} more" if len(fields) > 5 else ""
        return cls(f"{subject}: {shown}{more}", fields[:100])

    @classmethod
    def from_pydantic(cls, subject: str, errors: Iterable[Mapping[str, Any]]) -> Self:
        """Make an error from the entries of a Pydantic validation error."""
        return cls.at(subject, ((it["loc"], it["msg"].removeprefix("Value error, ")) for it in errors))

    @classmethod
    def at(cls, subject: str, faults: Iterable[tuple[Sequence[str | int], str]]) -> Self:
        """Make an error from the path to each faulty part and what is wrong with it."""
        return cls.listing(subject, [FieldError(".".join(map(str, place)), why) for place, why in faults])


class Unavailable(CaseworkError):
    """Another service did not do what was asked of it."""


class NotReady(CaseworkError):
    """The engine is not up at the moment. The same request may work later."""


class StorageError(CaseworkError):
    """The ledger cannot be reached or written. The same request may work later."""


class DiskFull(StorageError):
    """There is no room to store more."""


class SetupError(CaseworkError):
    """Casework cannot start as it is set up."""


class AgentError(CaseworkError):
    """An agent's code uses Casework in a way that cannot work."""


class RunnerCrashed(CaseworkError):
    """The runner died each time that it ran this step or case."""


class CaseFailed(CaseworkError):
    """A case failed in a `job.map` with `fail_fast=True`."""


class DelegationFailed(CaseworkError):
    """The job that `case.delegate` started failed or was stopped."""


class Deadlock(CaseworkError):
    """`case.lock` would wait for ever, since the cases ahead of this one wait for a lock that it holds."""


class UnreadableFile(CaseworkError):
    """A file is damaged, too large, or of a format whose text cannot be read."""


class MailBounced(CaseworkError):
    """The mail whose reply a case waits for could not be delivered."""


class ModelError(CaseworkError):
    """A model call gave no whole answer. `reason` says why, for code that wants to handle one kind."""

    def __init__(
        self,
        message: str,
        reason: Literal[
            "setup", "rejected", "too_long", "unavailable", "refused", "cut_off", "invalid", "too_many_turns"
        ],
    ) -> None:
        super().__init__(message)
        self.reason = reason
