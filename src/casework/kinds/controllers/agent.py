"""A controller's agent as an agent like any other. A job's one step starts it there."""

import asyncio
import json
from collections.abc import Awaitable, Callable, Mapping
from functools import partial
from typing import Any

from casework.core.model import limits
from casework.core.model.errors import Invalid
from casework.core.model.text import label
from casework.core.runtime.api.agent import Agent
from casework.core.runtime.api.case import Case
from casework.core.runtime.api.job import Job
from casework.core.runtime.api.step import current_step
from casework.core.runtime.execution.passes import Pass
from casework.core.runtime.execution.supervisor import Wait
from casework.core.runtime.project.definition import Definition, definition_of
from casework.kinds.controllers import checkpoints, documents, intake, screens
from casework.kinds.controllers.connection import Refused, Unreached, Unsure
from casework.kinds.controllers.contract import START, Reply
from casework.kinds.controllers.remote_agent import About, Peer
from casework.kinds.controllers.resources import RemoteShape
from casework.kinds.controllers.screens import SEND, Call
from casework.kinds.controllers.store import following, reports
from casework.kinds.controllers.surface_context import RemoteStage


class ControllerDown(ConnectionError):
    """Unlike our own errors, a step is tried again after this."""


def as_agent(peer: Peer) -> Definition:
    card, agent = peer.card, Agent(peer.slug, title=peer.card.name, description=peer.card.description)

    @agent.job
    async def start(job: Job, launch: dict[str, Any]) -> None:
        run, is_external = job._run, job.source.type == "external"
        if is_external and card.sync_action is None:
            raise Invalid(f"The agent {peer.slug!r} has no job.sync, so it cannot report on an external job.")
        if is_external:
            await run.write(following.begin, peer.controller_id, True)
        else:
            sending = partial(_start, peer, run)
            await job.step(
                "Start", _with(sending, launch), effect="start_job", retries=limits.RETRIES, once=True
            )
        await run.write(reports.hand_over)
        run.abandon()
        await run.supervisor.park(Wait())

    async def act(button: screens.Button, case: Case, subject: Any, values: Any) -> Any:
        sending = _with(partial(_act, peer, case._run, button), values)
        return await case.step(button.title, sending, effect=button.action_id, retries=10, once=True)

    definition = definition_of(agent)
    lanes = {it.id: it.label or label(it.id) for it in card.capabilities.case_lanes}
    definition.lanes = lanes | {name: text for name, text in definition.lanes.items() if name not in lanes}
    definition.output_types = {it.type: it.label or label(it.type) for it in card.capabilities.artifact_types}
    definition.job.form, definition.settings = documents.ANY_VALUES, peer.settings_form
    definition.stage, definition.can_hold = (
        partial(RemoteStage, peer),
        card.capabilities.rule_checkpoints is not None,
    )
    definition.resources = {shape.name: shape for shape in (RemoteShape(peer, it) for it in card.resources)}
    screens.declare(peer, definition, act)
    definition.actions[SEND] = screens.CallButton(partial(_send_call, peer))
    return definition


def _with(
    send: Callable[[Mapping[str, Any]], Awaitable[Any]], values: Mapping[str, Any]
) -> Callable[[], Awaitable[Any]]:
    """So that rules see the form's values as the step's arguments."""

    async def sending(**given: Any) -> Any:
        return await send(given)

    return partial(sending, **values)


async def _start(peer: Peer, run: Pass, launch: Mapping[str, Any]) -> Any:
    job = run.claim.job
    about = About(job.mission_id, job.started_by, job.id)
    action = await _submit_action(peer, about, START) or peer.card.setup.start_action
    known = await run.write(following.begin, peer.controller_id, False)
    if peer.card.capabilities.rule_checkpoints is not None:
        snapshot = {
            "hash": checkpoints.snapshot_hash(job.id),
            "checkpoint_url": peer.premises.url + checkpoints.PATH,
        }
        launch = {**launch, "rule_snapshot": snapshot | {"version": 1, "checkpoint_token": known.token}}
    try:
        return (await _send(peer, run, about, START, action, launch)).words or None
    except (ControllerDown, Refused):
        await run.ledger.write_patiently(following.give_up, job.id)
        raise


async def _act(peer: Peer, run: Pass, button: screens.Button, values: Mapping[str, Any]) -> Any:
    job, case_id = run.claim.job, json.loads(run.claim.input)["case_id"]
    await run.ledger.write_patiently(reports.enrol, job.id, peer.controller_id, job.id)
    about = await RemoteStage.about_of(
        peer, job.mission_id, json.loads(run.claim.metadata)["started_by"], job.id, case_id
    )
    action = await _submit_action(peer, about, button.surface) or button.action_id
    reply = await _send(peer, run, about, button.surface, action, values)
    await run.ledger.write_patiently(
        following.sync_soon_if_followed, job.id, peer.controller_id, about.job_id or ""
    )
    return [it.model_dump(exclude_defaults=True) for it in reply.effects] or None


async def _send_call(peer: Peer, case: Case, subject: Any, values: Any) -> Any:
    call, run = Call.model_validate(values), case._run
    job = run.claim.job

    async def send(input: Mapping[str, Any]) -> Any:
        person = json.loads(run.claim.metadata)["started_by"]
        about = await RemoteStage.about_of(peer, job.mission_id, person, job.id, call.case_id)
        reply = await _send(peer, run, about._replace(step_id=call.step_id), call.surface, call.action, input)
        return [it.model_dump(exclude_defaults=True) for it in reply.effects] or None

    return await case.step(call.title, _with(send, call.input), effect=call.action, retries=10, once=True)


async def _submit_action(peer: Peer, about: About, surface: str) -> str | None:
    try:
        submit = (await documents.load(peer, about, surface)).submit if peer.has(surface) else None
    except (Unreached, Unsure) as error:
        raise ControllerDown(str(error)) from None
    return submit.action if submit else None


async def _send(
    peer: Peer, run: Pass, about: About, surface: str, action: str, values: Mapping[str, Any]
) -> Reply:
    try:
        reply = await peer.invoke(about, surface, action, values, key=current_step().idempotency_key)
    except Unreached as error:
        raise ControllerDown(str(error)) from None
    except Unsure as error:
        # The step is cut off as by a crash, so a person is asked whether it happened.
        current_step().log(error)
        run.leave(at_once=True)
        await asyncio.Event().wait()
    await intake.take_or_note(peer, run.claim.job.id, about, reply)
    return reply
