"""Tell bounces and automatic replies from the messages that somebody meant to send."""

import re
from email.message import EmailMessage, MIMEPart
from typing import Literal

MailKind = Literal["message", "bounce", "automatic"]

_MAIL_SERVER = re.compile(r"mailer.?daemon|post.?master|mail delivery|^\s*<>\s*$", re.IGNORECASE)
_UNDELIVERED = re.compile(
    r"\s*(undeliver|returned mail|failure notice|delivery (status|fail)|mail delivery (fail|system))",
    re.IGNORECASE,
)
_STILL_TRYING = re.compile(r"\s*warning|.*(\(delay\)|delayed)", re.IGNORECASE)
_AWAY = re.compile(
    r"\s*(auto(matic)?[ -]?(reply|response)|out of (the )?office|automatische antwort|abwesenheitsnotiz"
    r"|réponse automatique|respuesta automática|risposta automatica|automatisch antwoord)\s*(autoreply)?:",
    re.IGNORECASE,
)


def kind_of(message: EmailMessage) -> MailKind:
    """Return the kind. An invoice that a program sends is a message, whatever its headers say."""
    headers = {
        name.lower(): str(value).strip().lower() for name, value in reversed(list(message.raw_items()))
    }
    subject, automatic = str(message["subject"] or ""), headers.get("auto-submitted", "no")
    if actions := _delivery_actions(message):
        return "bounce" if "failed" in actions else "automatic"
    has_no_return_path = headers.get("return-path") == "<>"
    if (
        "x-failed-recipients" in headers
        or _MAIL_SERVER.search(headers.get("from", ""))
        or (has_no_return_path and _UNDELIVERED.match(subject))
    ):
        return "automatic" if _STILL_TRYING.match(subject) else "bounce"
    is_automatic = (
        automatic.startswith("auto-replied")
        or (automatic != "no" and "in-reply-to" in headers)
        or headers.keys() & {"x-autoreply", "x-autorespond"}
        or headers.get("precedence") == "auto_reply"
        or message.get_content_type() == "multipart/report"
        or has_no_return_path
        or _AWAY.match(subject)
    )
    return "automatic" if is_automatic else "message"


def _delivery_actions(message: MIMEPart) -> set[str]:
    """Return what a delivery report says was done for each recipient, as RFC 3464 describes it."""
    if message.get_content_type() == "message/rfc822":  # A person has forwarded somebody else's report.
        return set()
    if message.get_content_type() in ("message/delivery-status", "message/global-delivery-status"):
        return {str(it["action"]).strip().lower() for it in message.walk() if it["action"]}
    return {action for part in message.iter_parts() for action in _delivery_actions(part)}
