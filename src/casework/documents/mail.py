"""Take an email apart: its headers, its text and its attachments."""

import email.policy
import hashlib
import mimetypes
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import UTC, datetime
from email import errors, policy
from email.message import MIMEPart
from email.utils import getaddresses
from typing import NamedTuple

import webencodings
from mailparser_reply import EmailReplyParser

from casework.core.model import limits
from casework.core.model.errors import Invalid
from casework.core.model.text import clean, clean_title, with_plain_line_ends
from casework.documents import mail_kinds
from casework.documents.mail_kinds import MailKind

_MESSAGE_ID = re.compile(r"<[^<>\s]{1,250}>")
_SIGNATURES = ("application/pgp-signature", "application/pkcs7-signature", "application/x-pkcs7-signature")
_SEALED = ("multipart/encrypted", "application/pkcs7-mime", "application/x-pkcs7-mime")
_BROKEN_CONTENT = (errors.InvalidBase64LengthDefect, errors.InvalidBase64CharactersDefect)
_REFERENCES_KEPT = 200
_LANGUAGES = ["en", "de", "fr", "es", "it", "nl"]
_SEARCHED_CHARS = 20_000
"""Quoted mail is looked for in this much of a text, since the search is slow."""
_AS_IT_CAME = email.policy.default.clone(refold_source="none")


class Attachment(NamedTuple):
    name: str
    media_type: str
    content: bytes


@dataclass
class ParsedMail:
    sender: str
    sender_name: str
    to: list[str]
    cc: list[str]
    reply_to: list[str]
    subject: str
    date: datetime | None
    message_id: str
    kind: MailKind
    text: str = ""
    new_text: str = ""
    references: list[str] = field(default_factory=list)
    """These are the ids of the messages that this one answers, the nearest first."""
    attachments: list[Attachment] = field(default_factory=list)
    pictures: list[Attachment] = field(default_factory=list)
    """The message's HTML shows these in its text."""

    def fingerprint(self) -> str:
        """Return what is the same in every delivery of this message, and differs for any other.

        The Message-ID alone would not do, since some senders leave it out and some use one many times.
        """
        contents = [hashlib.sha256(it.content).hexdigest() for it in (*self.attachments, *self.pictures)]
        facts = [self.message_id or self.date, self.sender, self.subject, self.text.split(), contents]
        return hashlib.sha256(repr(facts).encode()).hexdigest()


def parsed(content: bytes) -> Iterator[ParsedMail]:
    """Yield what `parse` returns, which is the form that a worker runs."""
    yield parse(content)


def parse(content: bytes) -> ParsedMail:
    """Read a message, or raise `Invalid` if something in it would be lost."""
    message = email.message_from_bytes(
        content.removeprefix(b"\xef\xbb\xbf").lstrip(), policy=email.policy.default
    )
    if not any(name in message for name in ("from", "sender", "return-path", "subject")):
        raise Invalid("It has none of the headers of an email.")
    senders = _addresses(message, "from") or _addresses(message, "sender") or [("", "")]
    to, cc, reply_to = ([it for _, it in _addresses(message, name)] for name in ("to", "cc", "reply-to"))
    date = getattr(message["date"], "datetime", None)
    mail = ParsedMail(
        senders[0][1],
        senders[0][0],
        to,
        cc,
        reply_to,
        clean_title(message["subject"] or ""),
        date and date.replace(tzinfo=date.tzinfo or UTC),
        next(iter(_ids_in(message, "message-id")), ""),
        mail_kinds.kind_of(message),
    )
    if mail.kind != "bounce":  # A bounce often returns only the beginning of a message.
        _check_is_whole(message)
    mail.text = clean(with_plain_line_ends(_text_of(message)).strip(), limits.MAIL_TEXT_CHARS)
    mail.new_text = _without_quotes(mail.text)
    references = [*_ids_in(message, "in-reply-to"), *reversed(_ids_in(message, "references"))]
    if mail.kind != "message":
        references += _returned_ids(message, mail.text)
    mail.references = list(dict.fromkeys(references))[:_REFERENCES_KEPT]
    _collect_files(message, mail)
    return mail


def _raw_headers(message: MIMEPart, name: str) -> list[str]:
    return [str(value) for key, value in message.raw_items() if key.lower() == name]


def _addresses(message: MIMEPart, name: str) -> list[tuple[str, str]]:
    """Return the names and the addresses in a header."""
    # The header classes raise an error for some of the addresses that real servers write.
    pairs = getaddresses([" ".join(it.split()) for it in _raw_headers(message, name)])
    readable = email.policy.default.header_factory
    return [
        (clean_title(readable("subject", person)), clean_title(readable("subject", address)).lower())
        for person, address in pairs
        if "@" in address
    ]


def _ids_in(message: MIMEPart, name: str) -> list[str]:
    # Some programs, Python's among them, write an id that is longer than a line as encoded words.
    written = " ".join(
        str(policy.default.header_factory("x-ids", " ".join(it.split()))) if "=?" in it else it
        for it in _raw_headers(message, name)
    )
    return [clean_title(it) for it in _MESSAGE_ID.findall(written)]


def _returned_ids(message: MIMEPart, text: str) -> list[str]:
    """Return the ids of the message that a server has sent back, as a part or quoted in the text."""
    headers = [_decoded(it) for it in message.walk() if it.get_content_type().endswith("-headers")]
    quoted = re.findall(
        r"(?im)^[> ]*(?:message-id|references):\s*(<[^<>\s]{1,250}>)", "\n".join([*headers, text])
    )
    parts = list(message.walk())[1:]
    return [
        *(it for part in parts for name in ("message-id", "references") for it in _ids_in(part, name)),
        *quoted,
    ]


def _check_is_whole(message: MIMEPart) -> None:
    for part in message.walk():
        if part.get_content_type() in _SEALED:
            raise Invalid("It is encrypted, or sealed with S/MIME. Ask its sender for a plain copy.")
        if part.get_content_maintype() == "multipart" and not part.is_multipart():
            raise Invalid("Its parts cannot be told apart, since their boundary is missing.")
        if part.get_content_maintype() != "text" and not part.is_multipart():
            part.get_payload(decode=True)
            if any(isinstance(it, _BROKEN_CONTENT) for it in part.defects):
                raise Invalid(f"Its attachment {_name_of(part)!r} is damaged. Ask its sender for it again.")


def _is_body(part: MIMEPart) -> bool:
    is_text = part.get_content_type() in ("text/plain", "text/html")
    return is_text and not (part.is_attachment() or part.get_filename())


def _children(part: MIMEPart) -> list[MIMEPart]:
    return list(part.iter_parts()) if part.get_content_maintype() == "multipart" else []


def _decoded(part: MIMEPart) -> str:
    # Mail programs that say ASCII, or nothing, send UTF-8.
    charset = part.get_content_charset("utf-8").replace("us-ascii", "utf-8")
    text: str = webencodings.decode(
        part.get_payload(decode=True) or b"", webencodings.lookup(charset) or "utf-8"
    )[0]
    return text


def _text_of(part: MIMEPart) -> str:
    if part.get_content_type() == "multipart/alternative":  # The plainest form comes first.
        return next((text for it in _children(part) if (text := _text_of(it)).strip()), "")
    if not _is_body(part):
        return "\n\n".join(text for it in _children(part) if (text := _text_of(it).strip()))
    if part.get_content_subtype() == "plain":
        return _decoded(part)
    from casework.documents import web_pages

    return "\n\n".join(web_pages.parts_of(_decoded(part)))


def _without_quotes(text: str) -> str:
    beginning = text[:_SEARCHED_CHARS]
    replies = EmailReplyParser(languages=_LANGUAGES).read(beginning).replies
    return replies[0].content.strip() if len(replies) > 1 else text


def _collect_files(message: MIMEPart, mail: ParsedMail) -> None:
    html = " ".join(_decoded(it) for it in message.walk() if it.get_content_type() == "text/html")
    for part in _file_parts(message):
        content = part.get_payload(decode=True)
        if not isinstance(content, bytes):
            content = b"".join(it.as_bytes(policy=_AS_IT_CAME) for it in part.iter_parts())
        content_id = "".join(_raw_headers(part, "content-id")).strip(" <>")
        is_shown = part.get_content_maintype() == "image" and content_id and f"cid:{content_id}" in html
        (mail.pictures if is_shown else mail.attachments).append(
            Attachment(_name_of(part), part.get_content_type(), content)
        )
        if len(mail.attachments) + len(mail.pictures) > limits.ATTACHMENTS:
            raise Invalid(f"It has over {limits.ATTACHMENTS} attachments. Ask its sender to split it.")


def _file_parts(part: MIMEPart) -> Iterator[MIMEPart]:
    """Yield the parts that are files. A forwarded message comes after the files that are attached to it."""
    if part.get_content_type() == "message/rfc822":
        for forwarded in part.iter_parts():
            yield from _file_parts(forwarded)
    if children := _children(part):
        for child in children:
            yield from _file_parts(child)
    elif not _is_body(part) and part.get_content_type() not in _SIGNATURES:
        yield part


def _name_of(part: MIMEPart) -> str:
    ending = mimetypes.guess_extension(part.get_content_type()) or ""
    return clean_title(part.get_filename() or "") or f"attachment{ending}"
