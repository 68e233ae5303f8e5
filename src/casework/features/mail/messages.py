"""Read a fetched message, and store its files. These functions block."""

import hashlib
from email.parser import BytesHeaderParser
from email.policy import default

from casework.core.ledger.blobs import BlobStore
from casework.core.ledger.rows import FileRow
from casework.core.model import json_text
from casework.core.model.errors import UnreadableFile
from casework.core.model.text import clean_title
from casework.core.runtime.api.files import stored
from casework.core.runtime.api.inputs import file_of
from casework.core.runtime.api.mail import Mail
from casework.documents import workers
from casework.documents.mail import Attachment, ParsedMail
from casework.features.mail.imap import Fetched
from casework.features.mail.models import Incoming

_HEADER_BYTES = 64 * 1024


def parse(fetched: Fetched) -> ParsedMail | str:
    """Return the message, or why it cannot be read."""
    if fetched.fault:
        return f"The message cannot be read. {fetched.fault}"
    try:
        parsed: ParsedMail = workers.run("The message", "mail:parsed", fetched.content)[0]
    except UnreadableFile as error:
        return str(error)
    return parsed


def fingerprint(fetched: Fetched, parsed: ParsedMail | str) -> str:
    """Return what is the same in every delivery of a message. Each server on its way adds headers."""
    if not isinstance(parsed, str):
        return parsed.fingerprint()
    body = fetched.content.partition(b"\r\n\r\n")[2] or fetched.content or parsed.encode()
    return f"{_header(fetched.content, 'message-id')} {hashlib.sha256(body).hexdigest()}"


def as_incoming(
    blobs: BlobStore, fetched: Fetched, parsed: ParsedMail | str, answers_step_id: str | None
) -> Incoming:
    original, identity = (
        stored(blobs, "message.eml", "message/rfc822", fetched.content),
        fingerprint(fetched, parsed),
    )
    if isinstance(parsed, str):
        item = json_text.dump({"reason": parsed, "original": file_of(original).model_dump()})
        return Incoming(
            identity, _header(fetched.content, "subject") or "Unreadable message", item, [original], None
        )

    def keep(parts: list[Attachment]) -> list[FileRow]:
        return [stored(blobs, *it) for it in parts]

    attachments, pictures = keep(parsed.attachments), keep(parsed.pictures)
    files = {
        "attachments": list(map(file_of, attachments)),
        "pictures": list(map(file_of, pictures)),
        "original": file_of(original),
    }
    mail = Mail.model_validate(vars(parsed) | files | {"in_reply_to": next(iter(parsed.references), None)})
    title = mail.subject or f"Message from {mail.sender or 'nobody'}"
    rows = [*attachments, *pictures, original]
    return Incoming(identity, title, mail.model_dump_json(), rows, mail.kind, mail.sender, answers_step_id)


def _header(content: bytes, name: str) -> str:
    """Return a header of a message that cannot be read as a whole."""
    headers = BytesHeaderParser(policy=default).parsebytes(content[:_HEADER_BYTES])
    value = next((str(it) for key, it in headers.raw_items() if key.lower() == name), "")
    return clean_title(default.header_factory("subject", " ".join(value[:1_000].split())))
