"""The extension point for the ways in which people are notified."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any, Generic, NamedTuple, TypeVar

from pydantic import BaseModel

from casework.core.model import limits
from casework.core.model.errors import Unavailable
from casework.core.runtime.values.settings import SettingsSection

M = TypeVar("M", bound=BaseModel)


class Notification(NamedTuple):
    """One message for one recipient. It has the same id in every attempt, so repeats can be dropped."""

    id: str
    recipient: str
    type: str
    """This is `questions.waiting` or `budget.warning`."""
    data: dict[str, Any]
    console_url: str


class Declined(Unavailable):
    """The receiver did not take a message, and wants no other for `retry_after` seconds."""

    def __init__(self, message: str, retry_after: float) -> None:
        super().__init__(message)
        self.retry_after = min(retry_after, limits.RETRY_AFTER_SECONDS)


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

    def describe(self, values: Mapping[str, Any]) -> str:
        """Return what the settings page says of the channel while it is on."""
        return "On"
