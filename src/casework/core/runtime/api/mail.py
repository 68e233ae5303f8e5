"""`Mail`, which a mailbox gives to a case, and the extension point through which a case sends one."""

from abc import ABC, abstractmethod
from datetime import datetime
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, ConfigDict, Field

from casework.core.model import limits
from casework.core.model.text import is_email
from casework.core.runtime.api.inputs import File, LongText
from casework.core.runtime.execution.passes import Pass
from casework.documents.mail_kinds import MailKind


class Mail(BaseModel):
    """An email that has arrived. Anybody can write anything in one, its sender's address included."""

    model_config = ConfigDict(frozen=True)

    sender: str = ""
    """This is the address alone, in lower case, as those in `to`, `cc` and `reply_to` are."""
    sender_name: str = ""
    to: list[str] = []
    cc: list[str] = []
    reply_to: list[str] = []
    subject: str = ""
    text: LongText = ""
    """A message that has only HTML gives that as Markdown."""
    new_text: LongText = Field(default_factory=lambda given: given.get("text", ""))
    """This is the text without the earlier mail that it quotes, as far as that can be told."""
    date: datetime | None = None
    message_id: str = ""
    in_reply_to: str | None = None
    kind: MailKind = "message"
    attachments: list[File] = []
    pictures: list[File] = []
    """These are shown inside the message's text, as a logo or a pasted photo is."""
    original: File | None = None
    """This is the whole message as it came."""


def _addresses(given: str | list[str]) -> list[str]:
    addresses = [it.strip() for it in ([given] if isinstance(given, str) else given)]
    for address in addresses:
        if not is_email(address):
            raise ValueError(f"{address[:80]!r} is not an email address. Write one alone, or a list of them")
    if not 1 <= len(addresses) <= limits.RECIPIENTS:
        raise ValueError(f"Give 1 to {limits.RECIPIENTS} addresses")
    return addresses


Addresses = Annotated[str | list[str], AfterValidator(_addresses)]


class OutgoingMail(BaseModel):
    """An email that a case sends. Once it is checked, its addresses are lists."""

    model_config = ConfigDict(extra="forbid", defer_build=True, use_attribute_docstrings=True)

    to: Addresses
    subject: str
    body: str
    """Plain text."""
    cc: Addresses | None = None
    reply_to: Addresses | None = None
    attachments: Annotated[list[File], Field(max_length=limits.FILES_PER_CALL)] = []
    in_reply_to: Annotated[str, Field(pattern=r"^(<[!-;=?-~]{1,250}>)?$")] | None = None
    """The `message_id` of the mail that this one answers."""
    replies: bool = True
    """A reply goes to this case as the event mail.reply. With false, it is a new message to its mailbox."""


class Mailer(ABC):
    @abstractmethod
    async def send(self, run: Pass, mail: OutgoingMail) -> dict[str, Any]:
        """Send a mail from inside a step. Return its `message_id`, and the recipients that were `refused`."""
