"""The settings for Slack, and calls of its Web API."""

import asyncio
from typing import Any, Self

from pydantic import BaseModel, Field, HttpUrl, SecretStr, model_validator

from casework.core.runtime.values.settings import workspace_form
from casework.core.workspace.workspace import Workspace
from casework.features.notifications.channel import Declined
from casework.tools.responses import retry_after

_SECONDS = 10


class SlackSettings(BaseModel):
    slack_bot_token: SecretStr | None = Field(
        default=None, title="Slack bot token", description="With one, people are also notified in Slack."
    )
    slack_signing_secret: SecretStr | None = Field(default=None, title="Slack signing secret")
    slack_api_url: HttpUrl | None = Field(
        default=None, title="Slack API address", description="Only for GovSlack or a proxy."
    )

    @model_validator(mode="after")
    def _has_signing_secret(self) -> Self:
        if self.slack_bot_token and not self.slack_signing_secret:
            raise ValueError("Slack's buttons need the app's signing secret, `slack_signing_secret`")
        return self


class SlackRefused(Declined):
    def __init__(self, code: str, retry_after: float) -> None:
        super().__init__(f"Slack answered {code}.", retry_after)
        self.code = code


async def settings_of(workspace: Workspace) -> SlackSettings:
    settings: SlackSettings = (await workspace.settings(workspace_form(SlackSettings))).filled
    return settings


async def call(settings: SlackSettings, method: str, **arguments: Any) -> Any:
    """Call a method of the SDK's `WebClient`, and return Slack's answer or raise `SlackRefused`."""

    def in_a_thread() -> Any:
        from slack_sdk import WebClient
        from slack_sdk.errors import SlackApiError

        token = settings.slack_bot_token and settings.slack_bot_token.get_secret_value()
        client = WebClient(token or None, str(settings.slack_api_url or WebClient.BASE_URL), _SECONDS)
        try:
            return getattr(client, method)(**arguments).data
        except SlackApiError as error:
            answer = error.response
            headers = {name.lower(): value for name, value in getattr(answer, "headers", {}).items()}
            raise SlackRefused(
                str(answer.get("error") or "with something that is not JSON"), retry_after(headers)
            ) from None

    return await asyncio.to_thread(in_a_thread)
