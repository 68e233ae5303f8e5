"""A controller's health, and its stream of events. An event only says that it is time to sync."""

import asyncio
import contextlib
import logging
import time
from typing import Any, NoReturn

from casework.core.model import json_text, limits
from casework.core.model.errors import CaseworkError, Invalid, Unavailable
from casework.kinds.controllers import contract, discovery, intake
from casework.kinds.controllers.connection import ControllerConnection
from casework.kinds.controllers.contract_fields import Caption, ContractModel
from casework.kinds.controllers.registry import Controllers
from casework.kinds.controllers.remote_agent import OUR_REQUEST, CallContext, RemoteAgent
from casework.kinds.controllers.store import controllers as changes
from casework.kinds.controllers.store import following, queries
from casework.kinds.controllers.tables import ControllerRow

log = logging.getLogger(__name__)

_HEALTH_SECONDS = 30
_SILENCE_SECONDS = 60
"""A stream that is silent for this long counts as broken. A controller sends four heartbeats in that time."""


class _Event(ContractModel):
    agent_slug: Caption = ""
    request_id: Caption = ""
    job_id: Caption = ""
    effects: list[contract.Effect] = []


async def watch(controllers: Controllers, controller: ControllerRow) -> NoReturn:
    link, pause = controllers.context.link_to(controller), 0.25
    while True:
        with contextlib.suppress(CaseworkError, TimeoutError):
            if await _is_up(controllers, controller.id, link, pause):
                began = time.monotonic()
                try:
                    await _listen(controllers, controller.id, link)
                finally:
                    pause = 0.25 if time.monotonic() - began > pause else pause
        await asyncio.sleep(pause)
        pause = min(pause * 2, _HEALTH_SECONDS)


async def sync_named(
    controllers: Controllers, controller_id: str, their_ids: set[str], slug: str = ""
) -> None:
    """Make a sync due for the jobs that an event names.

    A job that we do not have is asked about, and taken in if it is external.
    """
    ledger, remote_agents = controllers.context.ledger, controllers.agents_of(controller_id)
    await ledger.write(following.sync_soon, controller_id, their_ids)
    remote_agent = next(
        (it for it in remote_agents if it.card.slug == slug),
        remote_agents[0] if len(remote_agents) == 1 else None,
    )
    if remote_agent is None or remote_agent.card.sync_action is None:
        return
    for their_id in their_ids:
        if not await ledger.read(queries.job_known_as, controller_id, their_id):
            await _take_in(remote_agent, their_id)


async def _take_in(remote_agent: RemoteAgent, their_id: str) -> None:
    call_context = CallContext(remote_agent.context.workspace_id, job_id=their_id)
    try:
        await intake.take(
            remote_agent,
            call_context,
            await remote_agent.invoke(call_context, contract.SYNC, remote_agent.card.sync_action or "", {}),
        )
    except Unavailable as error:
        log.warning("The job %r was not taken in. %s", their_id, error)


async def _is_up(
    controllers: Controllers, controller_id: str, link: ControllerConnection, pause: float
) -> bool:
    ledger, row = controllers.context.ledger, controllers.rows[controller_id]
    try:
        await link.json("/.well-known/health")
        trouble = None
    except Unavailable as error:
        trouble = str(error)
    if row.checked_at is None and trouble and pause < 4:
        # A controller makes its handshake before it begins to listen.
        return False
    if trouble != row.trouble or row.checked_at is None:
        if (
            trouble is None and row.key_digest is None and row.checked_at is not None
        ):  # It may have changed meanwhile.
            await controllers.register(controller_id, {}, await discovery.cards_at(link))
        await ledger.write(
            changes.change, controller_id, {"trouble": trouble, "checked_at": ledger.clock.now()}
        )
        await controllers.refresh()
        if trouble is None and row.trouble:
            await ledger.write(following.sync_soon, controller_id, None)
    return trouble is None


async def _listen(controllers: Controllers, controller_id: str, link: ControllerConnection) -> None:
    async with (
        asyncio.timeout(_SILENCE_SECONDS) as silence,
        link.exchange("/a2a/events", None, None, None) as response,
    ):
        rest = b""
        async for chunk in response.aiter_bytes():
            *lines, rest = (rest + chunk).split(b"\n")
            limits.check_size("An event", len(rest), limits.CONTROLLER_BYTES, "")
            for event in filter(None, map(_event_in, lines)):
                named = {
                    it
                    for it in (event.job_id, *(it.job_id for it in event.effects))
                    if it and it.isprintable()
                }
                if named:
                    await sync_named(
                        controllers, controller_id, set(sorted(named)[: limits.SELECTION]), event.agent_slug
                    )
                else:
                    await controllers.context.ledger.write(following.sync_soon, controller_id, None)
            silence.reschedule(asyncio.get_running_loop().time() + _SILENCE_SECONDS)


def _event_in(line: bytes) -> _Event | None:
    """Parse a line of the stream. Return None for a heartbeat, and for the echo of our own call."""
    with contextlib.suppress(Invalid, ValueError):
        data: Any = json_text.parse("", line.removeprefix(b"data:")) if line.startswith(b"data:") else {}
        event = _Event.model_validate(data)
        if (event.effects or event.job_id) and not event.request_id.startswith(OUR_REQUEST):
            return event
    return None
