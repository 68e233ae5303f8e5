"""How far a folder has been read, and a message that is ready to be recorded."""

from typing import NamedTuple

from pydantic import BaseModel

from casework.core.ledger.rows import FileRow
from casework.documents.mail_kinds import MailKind


class Position(BaseModel):
    """The UIDs up to which a folder has been read.

    Replies are also read while no agent takes new messages, as when it is paused or cannot be loaded. Those
    messages must still be there afterwards, so they have a UID of their own.
    """

    folder: str = ""
    """This names the server, the folder and its UIDVALIDITY. If any of them changes, all is read again."""
    replies: int = 0
    cases: int = 0


class Incoming(NamedTuple):
    fingerprint: str
    title: str
    item: str
    """This is the `Mail` as JSON, or for a message that cannot be read its `reason` and its `original`."""
    files: list[FileRow]
    kind: MailKind | None
    """This is None for a message that cannot be read."""
    sender: str = ""
    answers_step_id: str | None = None
    """This step has sent the mail that the message answers."""
