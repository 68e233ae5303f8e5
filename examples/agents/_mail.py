"""Sending email from a step."""

import smtplib
import ssl
from email.message import EmailMessage

from pydantic import BaseModel, Field, SecretStr

from casework import File, current_step


class MailSettings(BaseModel):
    sender: str = Field(title="Sender's address", description="A mailbox of casework.toml reads its replies.")
    smtp_host: str = Field(title="SMTP host")
    smtp_port: int = Field(587, title="SMTP port")
    smtp_password: SecretStr | None = Field(
        None, title="SMTP password", description="With one, the sender signs in over STARTTLS."
    )
    cost_per_email: float = Field(0, ge=0, description="In dollars.")


def send_mail(to: str, subject: str, text: str, attachment: File | None = None) -> None:
    step = current_step()
    settings: MailSettings = step.settings
    mail = EmailMessage()
    mail["From"], mail["To"], mail["Subject"] = settings.sender, to, " ".join(subject.split())
    # By this id a reply finds its case. It is the same in every attempt, so mail programs can tell a repeat.
    mail["Message-ID"] = step.message_id(settings.sender)
    mail.set_content(text)
    if attachment is not None:
        mail.add_attachment(attachment.read(), *attachment.media_type.split("/"), filename=attachment.name)
    with smtplib.SMTP(settings.smtp_host, settings.smtp_port, timeout=30) as server:
        if settings.smtp_password is not None:
            server.starttls(context=ssl.create_default_context())
            server.login(settings.sender, settings.smtp_password.get_secret_value())
        server.send_message(mail)
    step.add_cost(settings.cost_per_email)
    step.add_output("email", text, title=f"To {to}: {subject}")
