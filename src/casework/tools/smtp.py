"""Hand an email to the workspace's SMTP server."""

import contextlib
import smtplib
import ssl
from email import policy
from email.message import EmailMessage
from email.utils import formatdate
from typing import Literal, Self

import idna
from pydantic import BaseModel, Field, SecretStr, model_validator

from casework.core.model.errors import Invalid
from casework.core.model.records import Email

_SECONDS = 15
_SENDING_SECONDS = 600
"""RFC 5321 gives a server ten minutes to accept a message. Giving up sooner would send it twice."""


class SmtpSettings(BaseModel):
    smtp_host: str | None = Field(
        default=None, title="SMTP host", description="Without one, no email is sent."
    )
    smtp_port: int = Field(default=587, ge=1, le=65_535, title="SMTP port")
    smtp_security: Literal["starttls", "tls", "none"] = Field(default="starttls", title="SMTP security")
    smtp_user: str | None = Field(default=None, title="SMTP user")
    smtp_password: SecretStr | None = Field(default=None, title="SMTP password")
    mail_from: Email | None = Field(default=None, title="Sender's address")

    @model_validator(mode="after")
    def _has_sender(self) -> Self:
        if self.smtp_host and not self.mail_from:
            raise ValueError("email needs the sender's address, `mail_from`")
        return self


def with_ascii_domain(address: str) -> str:
    """Return the address with an international domain in the ASCII form that every server takes."""
    local, _, domain = address.rpartition("@")
    try:
        return address if domain.isascii() else f"{local}@{idna.encode(domain, uts46=True).decode()}"
    except idna.IDNAError as error:
        raise Invalid(f"The domain of {address} is not valid: {error}. Correct the address.") from None


class _Policy(policy.EmailPolicy):
    """Writes each id of a thread whole. Python would encode a long one, and mail programs would
    then miss it.
    """

    def fold_binary(self, name: str, value: str) -> bytes:
        if name.lower() in ("references", "in-reply-to") and value.isascii():
            return f"{name}: {(self.linesep + ' ').join(value.split())}{self.linesep}".encode()
        return super().fold_binary(name, value)


def new_mail(
    settings: SmtpSettings, key: str, subject: str, text: str, sender_name: str = ""
) -> EmailMessage:
    """Make an email. `key` makes its Message-ID, by which a mailbox can drop a repeat."""
    # Seven bits pass through every server, also one without 8BITMIME.
    mail = EmailMessage(_Policy(cte_type="7bit"))
    sender = with_ascii_domain(str(settings.mail_from))
    mail["From"] = f"{sender_name} <{sender}>" if sender_name else sender
    mail["Date"], mail["Subject"], mail["Auto-Submitted"] = formatdate(), subject, "auto-generated"
    mail["Message-ID"] = f"<{key}@{sender.rpartition('@')[2]}>"
    mail.set_content(text)
    return mail


def send_mail(settings: SmtpSettings, mail: EmailMessage) -> list[str]:
    """Send an email, and return the recipients that the server refused if it took some of them."""
    host, port, security = settings.smtp_host or "", settings.smtp_port, settings.smtp_security
    if security == "tls":
        server: smtplib.SMTP = smtplib.SMTP_SSL(
            host, port, timeout=_SECONDS, context=ssl.create_default_context()
        )
    else:
        server = smtplib.SMTP(host, port, timeout=_SECONDS)
    with contextlib.closing(server):
        if security == "starttls":
            server.starttls(context=ssl.create_default_context())
        if settings.smtp_user and settings.smtp_password:
            server.login(settings.smtp_user, settings.smtp_password.get_secret_value())
        server.ehlo_or_helo_if_needed()
        assert server.sock is not None
        server.sock.settimeout(_SENDING_SECONDS)
        refused = sorted(server.send_message(mail))
        with contextlib.suppress(OSError):  # The message is accepted, however the server says goodbye.
            server.sock.settimeout(_SECONDS)
            server.quit()
        return refused
