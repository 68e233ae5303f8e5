"""Telling people about questions and budgets. A message is sent at least once, always with the same id."""

import asyncio
import json
import logging

from casework.chores import email, webhook
from casework.ledger.changes import messages
from casework.ledger.queries.messages import next_due
from casework.ledger.rows import MessageRow
from casework.model import limits
from casework.model.clock import SECOND
from casework.model.errors import Invalid
from casework.model.text import clean
from casework.operations.workspace import Workspace
from casework.runtime.preferences import PREFERENCES, Preferences

log = logging.getLogger(__name__)

_AT_ONCE = 8
_FIRST_PAUSE, _LONGEST_PAUSE = 2 * SECOND, 3_600 * SECOND
_ATTEMPTS = 35
"""With those pauses, about a day."""


async def notify(workspace: Workspace) -> int | None:
    ledger, settings = workspace.ledger, await workspace.settings(PREFERENCES)
    try:
        preferences: Preferences = settings.filled
    except Invalid as error:
        log.error("Nobody is notified. %s", error)
        return None
    channels = [
        name for name, on in (("email", preferences.smtp_host), ("webhook", preferences.webhook_url)) if on
    ]
    gather_at = await ledger.write(messages.gather, channels, round(preferences.digest_minutes * 60 * SECOND))

    async def attempt(message: MessageRow) -> None:
        error = again_in = None
        try:
            if message.channel not in channels:
                error = "This channel has been turned off."
            else:
                send = email.send if message.channel == "email" else webhook.send
                await send(preferences, workspace.url, message, *json.loads(message.body))
        except Exception as failure:
            error = clean(settings.mask.text(f"{type(failure).__name__}: {failure}"), limits.TITLE_CHARS)
            if message.attempts + 1 < _ATTEMPTS:
                again_in = min(_FIRST_PAUSE * 2**message.attempts, _LONGEST_PAUSE)
                if isinstance(failure, webhook.Declined):
                    again_in = max(again_in, round(failure.retry_after * SECOND))
        await ledger.write_patiently(messages.conclude, message.id, error, again_in)

    await asyncio.gather(*map(attempt, await ledger.write(messages.take_due, _AT_ONCE)))
    return min(filter(None, (gather_at, await ledger.read(next_due))), default=None)
