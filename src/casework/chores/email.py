"""A notification as an email."""

import asyncio
import smtplib
import ssl
from email.message import EmailMessage
from email.utils import formatdate
from typing import Any

from casework.ledger.rows import MessageRow
from casework.model.costs import allowance_text, amount_text
from casework.model.text import count
from casework.operations.preferences import Preferences

_SECONDS = 15


async def send(
    preferences: Preferences, url: str, message: MessageRow, type: str, data: dict[str, Any]
) -> None:
    mail, sender = EmailMessage(), str(preferences.mail_from)
    mail["From"], mail["To"], mail["Date"] = f"Casework <{sender}>", message.recipient, formatdate()
    mail["Message-ID"], mail["Auto-Submitted"] = (
        f"<{message.id}@{sender.rpartition('@')[2]}>",
        "auto-generated",
    )
    mail["Subject"], parts = (_of_budget if type == "budget.warning" else _of_questions)(url, data)
    mail.set_content("\n\n".join([*parts, f"To get no more of these: {url}/account"]))
    await asyncio.to_thread(_hand_over, preferences, mail)


def _of_questions(url: str, data: dict[str, Any]) -> tuple[str, list[str]]:
    total, listed = data["count"], data["questions"]
    names = [f"{question['case_title']}: {question['title']}" for question in listed]
    parts = [
        f"{name}\nIn {question['job_title']}\n{url}/steps/{question['step_id']}"
        for name, question in zip(names, listed, strict=True)
    ]
    more = [f"And {total - len(listed):,} more: {url}/inbox"] if total > len(listed) else []
    return names[0] if total == 1 else f"{count(total, 'question')} wait for you", [*parts, *more]


def _of_budget(url: str, budget: dict[str, Any]) -> tuple[str, list[str]]:
    limit = allowance_text(budget["limit"], budget["unit"], budget["period"])
    subject = f"{budget['title']} has spent {amount_text(budget['spent'], budget['unit'])} of {limit}"
    return subject, [f"{subject}. When too little is left, its steps wait in the inbox.\n{url}/costs"]


def _hand_over(preferences: Preferences, mail: EmailMessage) -> None:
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
        server.send_message(mail)
