"""Tell people about questions and budgets. A message is sent at least once, always with the same id."""

import asyncio
import json
import logging
from typing import Any

from pydantic import BaseModel, Field

from casework.core.ledger.change_sets import NEWS_FOR_PEOPLE
from casework.core.model import limits
from casework.core.model.clock import SECOND
from casework.core.model.errors import Invalid
from casework.core.model.text import clean
from casework.core.runtime.values.settings import Settings, workspace_form
from casework.core.workspace.periodic import PeriodicTask
from casework.core.workspace.workspace import Workspace
from casework.features.notifications import store
from casework.features.notifications.channel import Channel, Declined, Notification, Undeliverable
from casework.features.notifications.store import next_due
from casework.features.notifications.tables import MessageRow

log = logging.getLogger(__name__)

_AT_ONCE = 8
_FIRST_PAUSE, _LONGEST_PAUSE = 2 * SECOND, 3_600 * SECOND
_ATTEMPTS = 35
"""With the growing pauses, this many attempts take about a day."""


class DigestSettings(BaseModel):
    digest_minutes: float = Field(
        default=5,
        ge=0,
        le=1_440,
        title="Minutes between notifications",
        description="Questions in between share a message.",
    )


class SendNotifications(PeriodicTask):
    """Turns new questions and budget warnings into messages, and sends those that are due."""

    topic = NEWS_FOR_PEOPLE

    async def run(self, workspace: Workspace) -> int | None:
        ledger = workspace.ledger
        try:
            digest: DigestSettings = (await workspace.settings(workspace_form(DigestSettings))).filled
            settings = await channels_turned_on(workspace)
        except Invalid as error:
            log.error("Nobody is notified. %s", error)
            return None
        turned_on = {it.name: it for it in settings}
        gap = round(digest.digest_minutes * 60 * SECOND)
        gather_at = await ledger.write(store.gather, list(turned_on.values()), gap)

        async def attempt(message: MessageRow) -> None:
            outcome: tuple[str | None, int | None] = "This channel has been turned off.", None
            if channel := turned_on.get(message.channel):
                outcome = await _try_to_send(channel, settings[channel], message, workspace)
            await ledger.write_patiently(store.conclude, message.id, *outcome)

        await asyncio.gather(*map(attempt, await ledger.write(store.take_due, _AT_ONCE)))
        return min(filter(None, (gather_at, await ledger.read(next_due))), default=None)


async def channels_turned_on(workspace: Workspace) -> dict[Channel[Any], Settings]:
    """Return the channels that are on, each with its settings. Raise `Invalid` if those cannot be used."""
    every = {
        it: await workspace.settings(workspace_form(it.model))
        for it in workspace.ledger.extensions.all(Channel)
    }
    return {it: settings for it, settings in every.items() if getattr(settings.filled, it.switch)}


async def _try_to_send(
    channel: Channel[Any], settings: Settings, message: MessageRow, workspace: Workspace
) -> tuple[str | None, int | None]:
    """Return the error, if there is one, and the time until the next attempt, if there is to be one."""
    try:
        type, data = json.loads(message.body)
        await channel.send(
            settings.filled, Notification(message.id, message.recipient, type, data, workspace)
        )
    except Exception as failure:
        error = clean(settings.mask.text(f"{failure.__class__.__name__}: {failure}"), limits.TITLE_CHARS)
        if message.attempts + 1 >= _ATTEMPTS or isinstance(failure, Undeliverable):
            return error, None
        asked_for = round(failure.retry_after * SECOND) if isinstance(failure, Declined) else 0
        return error, max(min(_FIRST_PAUSE * 2**message.attempts, _LONGEST_PAUSE), asked_for)
    return None, None
