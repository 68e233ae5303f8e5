"""Send the mail of a case through the workspace's SMTP server."""

import smtplib
from email.message import EmailMessage
from typing import Any

from casework.core.model import mail_ids
from casework.core.model.masking import Mask
from casework.core.model.text import clean_title
from casework.core.model.tool_failure import ToolFailed
from casework.core.runtime.api import files
from casework.core.runtime.api.mail import Mailer, OutgoingMail
from casework.core.runtime.api.step import current_step
from casework.core.runtime.execution.passes import Pass
from casework.core.runtime.execution.thread_pool import in_thread
from casework.tools.smtp import SmtpSettings, new_mail, send_mail, with_ascii_domain


class SmtpMailer(Mailer):
    async def send(self, run: Pass, mail: OutgoingMail) -> dict[str, Any]:
        smtp = await run.workspace_settings(SmtpSettings)
        if not smtp.smtp_host:
            raise ToolFailed("The workspace has no SMTP server. An admin names one under Settings.")
        message = await _compose(run, smtp, mail)
        try:
            return {
                "message_id": str(message["Message-ID"]),
                "refused": await in_thread(send_mail, smtp, message),
            }
        except OSError as error:
            raise _explained(smtp, error) from None


async def _compose(run: Pass, smtp: SmtpSettings, mail: OutgoingMail) -> EmailMessage:
    step_id = current_step().id
    key = mail_ids.local_part(step_id, run.claim.job.mission_id) if mail.replies else step_id
    message = new_mail(smtp, key, clean_title(mail.subject), mail.body)
    for header, addresses in (("To", mail.to), ("Cc", mail.cc), ("Reply-To", mail.reply_to)):
        if addresses:
            message[header] = ", ".join(map(with_ascii_domain, addresses))
    if mail.in_reply_to:
        message["In-Reply-To"] = mail.in_reply_to
    # Some servers give a mail an id of their own. A reply repeats the references, so ours is there too.
    message["References"] = " ".join(filter(None, [mail.in_reply_to, message["Message-ID"]]))
    for file in mail.attachments:
        kind, _, subtype = file.media_type.partition(";")[0].strip().partition("/")
        if kind in ("message", "multipart"):  # These may not be encoded as Base64.
            kind, subtype = "application", "octet-stream"
        message.add_attachment(
            await files.read(run, file), maintype=kind, subtype=subtype, filename=clean_title(file.name)
        )
    return message


def _explained(smtp: SmtpSettings, error: OSError) -> ToolFailed:
    codes = [code for code, _ in getattr(error, "recipients", {}).values()]
    for_good = min(codes or [getattr(error, "smtp_code", 0)]) >= 500
    for_good |= isinstance(error, smtplib.SMTPNotSupportedError)
    said = Mask([smtp.smtp_password.get_secret_value()] if smtp.smtp_password else []).text(str(error))
    cause = "refused the email" if isinstance(error, smtplib.SMTPException) else "cannot be reached"
    return ToolFailed(f"The SMTP server {cause}: {said}", None if for_good else 0)
