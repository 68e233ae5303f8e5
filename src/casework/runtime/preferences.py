"""The workspace's own settings. They are stored and edited as an agent's are."""

from typing import Annotated, Literal

from pydantic import BaseModel, Field, HttpUrl, SecretStr, model_validator

from casework.model import limits
from casework.model.people import Email
from casework.runtime.settings import SettingsForm


class Preferences(BaseModel):
    retention_days: Annotated[int, Field(ge=1, le=limits.WAIT_DAYS)] | None = Field(
        default=None,
        title="Days to keep jobs",
        description="After it ends, a job is deleted with all its data.",
    )
    digest_minutes: float = Field(
        default=5,
        ge=0,
        le=1_440,
        title="Minutes between notifications",
        description="Questions in between share a message.",
    )
    smtp_host: str | None = Field(
        default=None, title="SMTP host", description="Without one, no email is sent."
    )
    smtp_port: int = Field(default=587, ge=1, le=65_535, title="SMTP port")
    smtp_security: Literal["starttls", "tls", "none"] = Field(default="starttls", title="SMTP security")
    smtp_user: str | None = Field(default=None, title="SMTP user")
    smtp_password: SecretStr | None = Field(default=None, title="SMTP password")
    mail_from: Email | None = Field(default=None, title="Sender's address")
    webhook_url: HttpUrl | None = Field(default=None, title="Webhook URL")
    webhook_secret: SecretStr | None = Field(
        default=None, description="Signs each call, as Standard Webhooks describes."
    )

    @model_validator(mode="after")
    def _whole(self) -> "Preferences":
        if self.smtp_host and not self.mail_from:
            raise ValueError("email needs the sender's address, `mail_from`")
        if self.webhook_url and not self.webhook_secret:
            raise ValueError("a webhook needs its secret, `webhook_secret`")
        return self


PREFERENCES = SettingsForm("", Preferences)
