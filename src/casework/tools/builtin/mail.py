"""`email.send`."""

from typing import TYPE_CHECKING, Annotated

from pydantic import AfterValidator, Field

from casework.core.model import limits
from casework.core.model.fields import Schema
from casework.core.model.text import clean_title, is_email
from casework.core.model.tool_failure import ToolFailed
from casework.core.runtime.api import files
from casework.core.runtime.api.inputs import File
from casework.tools.tool import Arguments, BuiltIn, FunctionTool, Options, Values, having

if TYPE_CHECKING:
    from casework.core.runtime.execution.passes import Pass


def _addresses(given: str | list[str]) -> list[str]:
    addresses = [it.strip() for it in ([given] if isinstance(given, str) else given)]
    for address in addresses:
        if not is_email(address):
            raise ValueError(f"{address[:80]!r} is not an email address. Write one alone, or a list of them")
    if not 1 <= len(addresses) <= limits.RECIPIENTS:
        raise ValueError(f"Give 1 to {limits.RECIPIENTS} addresses")
    return addresses


Addresses = Annotated[str | list[str], AfterValidator(_addresses)]


class _Mail(Arguments):
    to: Addresses
    subject: str
    body: str
    """Plain text."""
    cc: Addresses | None = None
    reply_to: Addresses | None = None
    attachments: Annotated[list[File], Field(max_length=limits.FILES_PER_CALL)] = []


class Send(BuiltIn, FunctionTool):
    """Send an email through the SMTP server in the workspace's settings."""

    name, takes, defaults = "email.send", _Mail, Options(effect="send_email")

    def result(self, given: Values) -> Schema:
        return having({"message_id": {"type": "string"}, "refused": {"type": "array"}})

    async def call(self, run: "Pass", accepted: _Mail) -> Values:
        import smtplib

        from casework.core.model.masking import Mask
        from casework.core.runtime.api.step import current_step
        from casework.core.runtime.execution.thread_pool import in_thread
        from casework.tools.smtp import SmtpSettings, new_mail, send_mail, with_ascii_domain

        smtp = await run.workspace_settings(SmtpSettings)
        if not smtp.smtp_host:
            raise ToolFailed("The workspace has no SMTP server. An admin names one under Settings.")
        mail = new_mail(smtp, current_step().idempotency_key, clean_title(accepted.subject), accepted.body)
        for header, addresses in (("To", accepted.to), ("Cc", accepted.cc), ("Reply-To", accepted.reply_to)):
            if addresses:
                mail[header] = ", ".join(map(with_ascii_domain, addresses))
        for file in accepted.attachments:
            kind, _, subtype = file.media_type.partition("/")
            content = await files.read(run, file)
            mail.add_attachment(content, maintype=kind, subtype=subtype, filename=clean_title(file.name))
        try:
            return {
                "message_id": str(mail["Message-ID"]),
                "refused": await in_thread(send_mail, smtp, mail),
            }
        except OSError as error:
            codes = [code for code, _ in getattr(error, "recipients", {}).values()]
            for_good = min(codes or [getattr(error, "smtp_code", 0)]) >= 500
            for_good |= isinstance(error, smtplib.SMTPNotSupportedError)
            password = smtp.smtp_password
            said = Mask([password.get_secret_value()] if password else []).text(str(error))
            cause = "refused the email" if isinstance(error, smtplib.SMTPException) else "cannot be reached"
            raise ToolFailed(f"The SMTP server {cause}: {said}", None if for_good else 0) from None
