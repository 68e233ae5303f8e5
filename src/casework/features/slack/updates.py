"""Show in each Slack message what has become of its question, wherever that was answered."""

import logging

from casework.core.model.clock import SECOND, to_micros
from casework.core.workspace.periodic import PeriodicTask
from casework.core.workspace.workspace import Workspace
from casework.features.slack import blocks, store
from casework.features.slack.client import SlackRefused, SlackSettings, call, settings_of
from casework.features.slack.tables import SlackMessage

log = logging.getLogger(__name__)

_PAUSE, _PAUSE_AFTER_FAILURE = 3, 60
_FOR_GOOD = (
    "message_not_found",
    "channel_not_found",
    "cant_update_message",
    "edit_window_closed",
    "is_inactive",
)


class UpdateSlackMessages(PeriodicTask):
    topic = store.CHANGED

    async def run(self, workspace: Workspace) -> int | None:
        if (messages := await workspace.ledger.read(store.outdated)) is None:
            return None
        seconds: float = _PAUSE
        try:
            for message in messages:
                await update(workspace, await settings_of(workspace), message)
        except (SlackRefused, OSError) as error:
            log.warning("A message in Slack could not be updated, and will be tried again. %s", error)
            seconds = getattr(error, "retry_after", 0) or _PAUSE_AFTER_FAILURE
        return workspace.ledger.clock.now() + round(seconds * SECOND)


async def update(workspace: Workspace, settings: SlackSettings, message: SlackMessage) -> None:
    question = await workspace.ledger.read(store.question, message.step_id)
    if question and question.open and to_micros(question.asked_at) == message.asked_at:
        content, is_final = blocks.asking(question, message.recipient, workspace.url), False
        message = message._replace(terms=question.terms.to_json() if question.terms else None)
    else:
        content, is_final = blocks.outcome(question, workspace.url), True
    try:
        if settings.slack_bot_token:
            await call(
                settings, "chat_update", channel=message.channel, ts=message.ts, parse="none", **content
            )
    except SlackRefused as error:
        if error.code not in _FOR_GOOD:
            raise
        is_final = True
    await workspace.ledger.write(store.remove if is_final else store.save, message)
