"""Send a notification as a webhook call, signed as Standard Webhooks describes."""

import asyncio
import html
import time
from collections.abc import Mapping
from typing import Any, Literal, Self

import httpx2
from pydantic import BaseModel, Field, HttpUrl, SecretStr, model_validator

from casework.core.model import json_text
from casework.features.notifications.channel import Channel, Declined, Notification
from casework.features.notifications.wording import subject_and_paragraphs
from casework.features.triggers.signatures import signature
from casework.tools.responses import retry_after

_SECONDS = 15
_TEAMS_HOSTS = (".api.powerplatform.com",)
"""The webhooks of Teams's Workflows are here, and they take only a card."""
_CHAT_HOSTS = (*_TEAMS_HOSTS, "hooks.slack.com")


class WebhookSettings(BaseModel):
    webhook_url: HttpUrl | None = Field(default=None, title="Webhook URL")
    webhook_secret: SecretStr | None = Field(
        default=None, description="Signs each call, as Standard Webhooks describes."
    )
    webhook_events: Literal["send", "leave out"] = Field(
        default="send",
        title="Webhook events",
        description="These are job.completed, job.failed and case.failed. Slack and Teams never get them.",
    )

    @model_validator(mode="after")
    def _has_secret(self) -> Self:
        if self.webhook_url and not self.webhook_secret:
            raise ValueError("a webhook needs its secret, `webhook_secret`")
        return self


class WebhookChannel(Channel[WebhookSettings]):
    name, switch = "webhook", "webhook_url"

    def __init__(self) -> None:
        super().__init__(WebhookSettings)

    def describe(self, values: Mapping[str, Any]) -> str:
        return str(values["webhook_url"])

    def wants_events(self, settings: WebhookSettings) -> bool:
        return settings.webhook_events == "send" and not httpx2.URL(str(settings.webhook_url)).host.endswith(
            _CHAT_HOSTS
        )

    async def send(self, settings: WebhookSettings, notification: Notification) -> None:
        url, data = notification.console_url, notification.data
        subject, paragraphs = subject_and_paragraphs(notification)
        text = "\n\n".join(paragraphs if paragraphs[0].startswith(subject) else [subject, *paragraphs])
        if notification.is_notice:
            data = data | {"url": url + data["path"]}
        elif notification.type == "budget.warning":
            data = data | {"url": f"{url}/costs"}
        else:
            questions = [it | {"url": f"{url}/steps/{it['step_id']}"} for it in data["questions"]]
            data = data | {"questions": questions, "url": f"{url}/inbox"}
        # Slack shows `text`, in which it reads what is between < and > as a link or a mention.
        payload = {"type": notification.type, "data": data, "text": html.escape(text, quote=False)}
        if httpx2.URL(str(settings.webhook_url)).host.endswith(_TEAMS_HOSTS):
            payload = _adaptive_card(text, data["url"])
        body, now = json_text.dump(payload).encode(), str(int(time.time()))
        secret = settings.webhook_secret.get_secret_value() if settings.webhook_secret else ""
        headers = {
            "content-type": "application/json",
            "webhook-id": notification.id,
            "webhook-timestamp": now,
            "webhook-signature": signature(secret, notification.id, now, body),
        }
        # Making a client loads the certificates, which would block the event loop.
        client = await asyncio.to_thread(httpx2.AsyncClient, timeout=None)
        call = client.stream("POST", str(settings.webhook_url), content=body, headers=headers)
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
