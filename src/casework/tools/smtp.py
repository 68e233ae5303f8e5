"""Handing an email to the workspace's SMTP server."""

import smtplib
import ssl
from email.message import EmailMessage
from email.utils import formatdate

from casework.runtime.preferences import Preferences

_SECONDS = 15


def new_mail(
    preferences: Preferences, key: str, subject: str, text: str, sender_name: str = ""
) -> EmailMessage:
    """`key` makes its Message-ID, by which a mailbox can drop a repeat."""
    mail, sender = EmailMessage(), str(preferences.mail_from)
    mail["From"] = f"{sender_name} <{sender}>" if sender_name else sender
    mail["Date"], mail["Subject"], mail["Auto-Submitted"] = formatdate(), subject, "auto-generated"
    mail["Message-ID"] = f"<{key}@{sender.rpartition('@')[2]}>"
    mail.set_content(text)
    return mail


def hand_over(preferences: Preferences, mail: EmailMessage) -> list[str]:
    """Gives the recipients that it refused, if it took some of them."""
    host, port, security = preferences.smtp_host or "", preferences.smtp_port, preferences.smtp_security
    if security == "tls":
        server: smtplib.SMTP = smtplib.SMTP_SSL(
            host, port, timeout=_SECONDS, context=ssl.create_default_context()
        )
    else:
        server = smtplib.SMTP(host, port, timeout=_SECONDS)
    with server:
        if security == "starttls":
            server.starttls(context=ssl.create_default_context())
        if preferences.smtp_user and preferences.smtp_password:
            server.login(preferences.smtp_user, preferences.smtp_password.get_secret_value())
        return sorted(server.send_message(mail))
