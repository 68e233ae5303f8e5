"""Take a click on one of our buttons in Slack."""

import contextlib
from collections.abc import Mapping
from typing import Any
from urllib.parse import parse_qs

from casework.core.model import json_text
from casework.core.model.clock import to_datetime
from casework.core.model.errors import CaseworkError, Conflict, Forbidden, Invalid, StorageError, Unidentified
from casework.core.workspace.actor import Actor
from casework.core.workspace.workspace import Workspace
from casework.features.inbox import service as inbox
from casework.features.people import store as people
from casework.features.people.sessions import principal_of
from casework.features.slack import blocks, store
from casework.features.slack.client import SlackSettings, call, settings_of


async def receive(workspace: Workspace, headers: Mapping[str, str], body: bytes) -> None:
    """Answer a question as the person who clicked. If that is refused, only they are told why."""
    settings = await settings_of(workspace)
    _check_signature(settings, headers, body)
    payload = json_text.parse(
        "The payload", parse_qs(body.decode(errors="replace")).get("payload", ["{}"])[0]
    )
    try:
        if payload.get("type") != "block_actions":
            return
        action, user_id = payload["actions"][0]["action_id"], payload["user"]["id"]
        channel, ts = payload["container"]["channel_id"], payload["container"]["message_ts"]
    except (AttributeError, LookupError, TypeError):
        raise Invalid("This is not a click on a button of a message.") from None
    if action not in (blocks.APPROVE, blocks.REFUSE):  # Slack also reports clicks on links.
        return
    try:
        await _answer(workspace, settings, channel, ts, user_id, action == blocks.APPROVE)
    except StorageError:
        raise
    except CaseworkError as error:
        await call(
            settings, "chat_postEphemeral", channel=channel, user=user_id, text=blocks.escaped(str(error))
        )


def _check_signature(settings: SlackSettings, headers: Mapping[str, str], body: bytes) -> None:
    from slack_sdk.signature import SignatureVerifier

    with contextlib.suppress(ValueError, TypeError):  # The SDK raises these for headers of the wrong form.
        secret = settings.slack_signing_secret
        if secret and SignatureVerifier(secret.get_secret_value()).is_valid_request(body, dict(headers)):
            return
    raise Unidentified("This call is not signed by Slack. Check the signing secret under Settings.")


async def _answer(
    workspace: Workspace, settings: SlackSettings, channel: str, ts: str, user_id: str, approved: bool
) -> None:
    if (message := await workspace.ledger.read(store.one, channel, ts)) is None:
        raise Conflict("This question is no longer open. Your answer was not used.")
    user: dict[str, Any] = (await call(settings, "users_info", user=user_id))["user"]
    address = str(user.get("profile", {}).get("email", "")).lower()
    if address != message.recipient or user.get("deleted") or user.get("is_bot"):
        raise Forbidden(f"This was sent to {message.recipient}, which is not your address in Slack.")
    account = await workspace.ledger.read(people.account, address)
    if account is None or account.person.status == "disabled":
        raise Forbidden(f"{address} has no account in Casework any more. Ask an admin.")
    actor = Actor(workspace, principal_of(account.person))
    await inbox.answer(actor, message.step_id, {"approved": approved}, to_datetime(message.asked_at))
    await workspace.ledger.write(store.announce_change)
