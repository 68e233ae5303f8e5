"""Send a notification through Apprise, which reaches Teams, Google Chat, Telegram and many others."""

import asyncio
from typing import TYPE_CHECKING

from pydantic import BaseModel, Field, SecretStr, field_validator

from casework.core.model.errors import Unavailable
from casework.features.notifications.channel import Channel, Notification, Undeliverable
from casework.features.notifications.wording import subject_and_paragraphs

if TYPE_CHECKING:
    from apprise import Apprise


class AppriseSettings(BaseModel):
    apprise_urls: SecretStr | None = Field(
        default=None,
        title="Apprise URLs",
        description="For Teams, Google Chat and others, with spaces between. Each hears of every mission.",
    )

    @field_validator("apprise_urls")
    @classmethod
    def _are_known(cls, urls: SecretStr | None) -> SecretStr | None:
        if urls is not None:
            _services(urls)
        return urls


class AppriseChannel(Channel[AppriseSettings]):
    name, switch = "apprise", "apprise_urls"

    def __init__(self) -> None:
        super().__init__(AppriseSettings)

    async def send(self, settings: AppriseSettings, notification: Notification) -> None:
        assert settings.apprise_urls is not None
        subject, paragraphs = subject_and_paragraphs(notification)
        await asyncio.to_thread(_notify, settings.apprise_urls, subject, "\n\n".join(paragraphs))


def _notify(urls: SecretStr, title: str, body: str) -> None:
    """Send to every service. It is tried again only if none took it, since the others would get it twice."""
    from apprise import NotifyFormat

    services = _services(urls)
    refused = [
        str(it[0].service_name)
        for it in services
        if not it.notify(body, title, body_format=NotifyFormat.TEXT)
    ]
    if refused:
        fault = Unavailable if len(refused) == len(services) else Undeliverable
        raise fault(f"{' and '.join(refused)} did not take the message. Check the URL.")


def _services(urls: SecretStr) -> list["Apprise"]:
    try:
        from apprise import Apprise
    except ImportError:
        raise ValueError("Apprise is not installed. Install casework[apprise], and restart") from None
    services = [Apprise(it) for it in urls.get_secret_value().split()]
    for number, service in enumerate(services, 1):
        if len(service) != 1:
            raise ValueError(
                f"URL {number} is not one that Apprise knows. Write it as its documentation does"
            )
    return services
