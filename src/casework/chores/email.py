"""A notification as an email."""

import asyncio
from typing import Any

from casework.chores.wording import subject_and_paragraphs
from casework.ledger.rows import MessageRow
from casework.runtime.preferences import Preferences
from casework.tools.smtp import hand_over, new_mail, with_ascii_domain


async def send(
    preferences: Preferences, url: str, message: MessageRow, type: str, data: dict[str, Any]
) -> None:
    subject, parts = subject_and_paragraphs(url, type, data)
    text = "\n\n".join([*parts, f"To get no more of these: {url}/account"])
    mail = new_mail(preferences, message.id, subject, text, sender_name="Casework")
    mail["To"] = with_ascii_domain(message.recipient)
    await asyncio.to_thread(hand_over, preferences, mail)
