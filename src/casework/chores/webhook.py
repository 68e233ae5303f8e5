"""A notification as a webhook call, signed as Standard Webhooks describes."""

import asyncio
import html
import time
from typing import Any

import httpx2

from casework.chores.wording import subject_and_paragraphs
from casework.governance.signatures import signature
from casework.ledger.rows import MessageRow
from casework.model import json_text, limits
from casework.model.errors import Unavailable
from casework.runtime.preferences import Preferences
from casework.tools.responses import retry_after

_SECONDS = 15
_TEAMS_HOSTS = (".api.powerplatform.com",)
"""The webhooks of Teams's Workflows are here, and they take only a card."""


class Declined(Unavailable):
    """The webhook did not take a call, and wants no other for `retry_after` seconds."""

    def __init__(self, message: str, retry_after: float) -> None:
        super().__init__(message)
        self.retry_after = min(retry_after, limits.RETRY_AFTER_SECONDS)


async def send(
    preferences: Preferences, url: str, message: MessageRow, type: str, data: dict[str, Any]
) -> None:
    subject, paragraphs = subject_and_paragraphs(url, type, data)
    text = "\n\n".join(paragraphs if paragraphs[0].startswith(subject) else [subject, *paragraphs])
    if type == "budget.warning":
        data = data | {"url": f"{url}/costs"}
    else:
        questions = [it | {"url": f"{url}/steps/{it['step_id']}"} for it in data["questions"]]
        data = data | {"questions": questions, "url": f"{url}/inbox"}
    # Slack shows `text`, in which it reads what is between < and > as a link or a mention.
    payload = {"type": type, "data": data, "text": html.escape(text, quote=False)}
    if httpx2.URL(str(preferences.webhook_url)).host.endswith(_TEAMS_HOSTS):
        payload = _adaptive_card(text, data["url"])
    body, now = json_text.dump(payload).encode(), str(int(time.time()))
    secret = preferences.webhook_secret.get_secret_value() if preferences.webhook_secret else ""
    headers = {
        "content-type": "application/json",
        "webhook-id": message.id,
        "webhook-timestamp": now,
        "webhook-signature": signature(secret, message.id, now, body),
    }
    client = await asyncio.to_thread(httpx2.AsyncClient, timeout=None)  # it loads the certificates
    call = client.stream("POST", str(preferences.webhook_url), content=body, headers=headers)
    async with asyncio.timeout(_SECONDS), client, call as response:
        if not response.is_success:
            raise Declined(f"The webhook answered {response.status_code}.", retry_after(response.headers))


def _adaptive_card(text: str, url: str) -> dict[str, Any]:
    """Return a message for Teams. A `TextRun` is shown as it is, where a `TextBlock` would be Markdown."""
    lines = [
        {"type": "RichTextBlock", "inlines": [{"type": "TextRun", "text": it}]}
        for it in text.split("\n")
        if it
    ]
    actions = [{"type": "Action.OpenUrl", "title": "Open Casework", "url": url}]
    card = {"type": "AdaptiveCard", "version": "1.2", "body": lines, "actions": actions}
    attachment = {"contentType": "application/vnd.microsoft.card.adaptive", "content": card}
    return {"type": "message", "attachments": [attachment]}
