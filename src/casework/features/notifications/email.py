"""Send a notification as an email."""

import asyncio
from collections.abc import Mapping
from typing import Any

from casework.features.notifications.channel import OUTSIDE, Channel, Notification
from casework.features.notifications.wording import subject_and_paragraphs
from casework.tools.smtp import SmtpSettings, new_mail, send_mail, with_ascii_domain


class EmailChannel(Channel[SmtpSettings]):
    name, switch, is_personal = "email", "smtp_host", True

    def __init__(self) -> None:
        super().__init__(SmtpSettings)

    async def send(self, settings: SmtpSettings, notification: Notification) -> None:
        subject, parts = subject_and_paragraphs(notification)
        is_for_staff = notification.type != OUTSIDE
        parts += [f"To get no more of these: {notification.console_url}/account"] * is_for_staff
        mail = new_mail(settings, notification.id, subject, "\n\n".join(parts), "Casework" * is_for_staff)
        mail["To"] = with_ascii_domain(notification.recipient)
        await asyncio.to_thread(send_mail, settings, mail)

    def describe(self, values: Mapping[str, Any]) -> str:
        return f"From {values.get('mail_from')}, through {values['smtp_host']}"
