"""`email.send`."""

from casework.core.model.fields import Schema
from casework.core.runtime.api.mail import Mailer, OutgoingMail
from casework.core.runtime.execution.passes import Pass
from casework.tools.tool import Arguments, BuiltIn, FunctionTool, Options, Values, having


class _Mail(OutgoingMail, Arguments):
    pass


class Send(BuiltIn, FunctionTool):
    """Send an email through the SMTP server in the workspace's settings."""

    name, takes, defaults = "email.send", _Mail, Options(effect="send_email")

    def result(self, given: Values) -> Schema:
        return having({"message_id": {"type": "string"}, "refused": {"type": "array"}})

    async def call(self, run: Pass, accepted: _Mail) -> Values:
        return await run.ledger.extensions.one(Mailer).send(run, accepted)
