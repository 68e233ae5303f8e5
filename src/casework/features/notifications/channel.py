"""The extension point for the ways in which people are notified."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any, Generic, NamedTuple, TypeVar

from pydantic import BaseModel

from casework.core.model import limits
from casework.core.model.errors import Unavailable
from casework.core.runtime.values.settings import SettingsSection
from casework.core.workspace.workspace import Workspace

M = TypeVar("M", bound=BaseModel)

OUTSIDE = "question.outside"


class Notification(NamedTuple):
    """One message for one recipient. It has the same id in every attempt, so repeats can be dropped."""

    id: str
    recipient: str
    type: str
    """This is `questions.waiting`, `budget.warning`, `question.outside` or the type of a notice."""
    data: dict[str, Any]
    workspace: Workspace

    @property
    def is_notice(self) -> bool:
        """Return whether this is an alert, an event or comes from `store.announce`. Those have a `subject`, a
        `text` and a `path`.
        """
        return "subject" in self.data

    @property
    def console_url(self) -> str:
        return self.workspace.url


class Declined(Unavailable):
    """The receiver did not take a message, and wants no other for `retry_after` seconds."""

    def __init__(self, message: str, retry_after: float) -> None:
        super().__init__(message)
        self.retry_after = min(retry_after, limits.RETRY_AFTER_SECONDS)


class Undeliverable(Unavailable):
    """The recipient cannot be reached through this channel, so the message is not tried again."""


class Channel(SettingsSection, ABC, Generic[M]):
    """A way to send notifications. The fields of its settings model join the workspace's settings."""

    name: str
    """Queued messages are stored under this name."""
    switch: str
    """The channel is on while this setting has a value."""
    is_personal = False
    """A personal channel sends to each person's email address. Any other sends one message for everybody."""

    @abstractmethod
    async def send(self, settings: M, notification: Notification) -> None:
        """Send one message. After an exception it is tried again, with growing pauses, for about a day."""

    def wants_events(self, settings: M) -> bool:
        """Return whether it is for programs, and gets a message for each job that ends and each case that
        fails.
        """
        return False

    def describe(self, values: Mapping[str, Any]) -> str:
        """Return what the settings page says of the channel while it is on."""
        return "On"
