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
from casework.core.runtime.execution.supervisor import WaitReason
from casework.core.runtime.project.definition import AgentDefinition, definition_of
from casework.kinds.controllers import checkpoints, context, documents, intake, screens
from casework.kinds.controllers.connection import Refused, Unreached, Unsure
from casework.kinds.controllers.contract import CONFIGURATOR, START, Reply
from casework.kinds.controllers.remote_agent import CallContext, RemoteAgent
from casework.kinds.controllers.resources import RemoteResourceSchema
from casework.kinds.controllers.screens import SEND, Call
from casework.kinds.controllers.store import following, reports
from casework.kinds.controllers.surface_context import RemoteSurfaceContext


class ControllerDown(ConnectionError):
    """The controller cannot be reached.

    Unlike Casework's own errors, this one lets the step be tried again.
    """


def as_agent(remote_agent: RemoteAgent) -> AgentDefinition:
    card, agent = (
        remote_agent.card,
        Agent(remote_agent.slug, title=remote_agent.card.name, description=remote_agent.card.description),
    )

    @agent.job
    async def start(job: Job, launch: dict[str, Any]) -> None:
        run, is_external = job._run, job.source.type == "external"
        if is_external and card.sync_action is None:
            raise Invalid(
                f"The agent {remote_agent.slug!r} has no job.sync, so it cannot report on an external job."
            )
        if is_external:
            await run.write(following.begin, remote_agent.controller_id, True)
        else:
            if context.ASSIGN in card.actions:
                assigning = partial(_assign_context, remote_agent, run)
                await job.step(
                    "Assign the knowledge",
                    _with(assigning, {}),
                    effect=context.ASSIGN,
                    retries=limits.RETRIES,
                )
            sending = partial(_start, remote_agent, run)
            await job.step(
                "Start", _with(sending, launch), effect="start_job", retries=limits.RETRIES, once=True
            )
        await run.write(reports.hand_over)
        run.abandon()
        await run.supervisor.park(WaitReason())

    async def act(button: screens.Button, case: Case, subject: Any, values: Any) -> Any:
        sending = _with(partial(_act, remote_agent, case._run, button), values)
        return await case.step(button.title, sending, effect=button.action_id, retries=10, once=True)

    definition = definition_of(agent)
    lanes = {it.id: it.label or label(it.id) for it in card.capabilities.case_lanes}
    definition.lanes = lanes | {name: text for name, text in definition.lanes.items() if name not in lanes}
    definition.output_types = {it.type: it.label or label(it.type) for it in card.capabilities.artifact_types}
    definition.job.form, definition.settings = documents.ANY_VALUES, remote_agent.settings_form
    definition.surface_context, definition.can_hold = (
        partial(RemoteSurfaceContext, remote_agent),
        card.capabilities.rule_checkpoints is not None,
    )
    definition.resources = {
        shape.name: shape for shape in (RemoteResourceSchema(remote_agent, it) for it in card.resources)
    }
    definition.offers_drafts = remote_agent.has(CONFIGURATOR)
    screens.declare(remote_agent, definition, act)
    definition.actions[SEND] = screens.CallButton(partial(_send_call, remote_agent))
    return definition


def _with(
    send: Callable[[Mapping[str, Any]], Awaitable[Any]], values: Mapping[str, Any]
) -> Callable[[], Awaitable[Any]]:
    """Bind the form's values to `send` as keywords, so that rules see them as the step's arguments."""

    async def sending(**given: Any) -> Any:
        return await send(given)

    return partial(sending, **values)


async def _start(remote_agent: RemoteAgent, run: Pass, launch: Mapping[str, Any]) -> Any:
    job = run.claim.job
    call_context = CallContext(job.mission_id, job.started_by, job.id)
    action = await _submit_action(remote_agent, call_context, START) or remote_agent.card.setup.start_action
    known = await run.write(following.begin, remote_agent.controller_id, False)
    if remote_agent.card.capabilities.rule_checkpoints is not None:
        snapshot = {
            "hash": checkpoints.snapshot_hash(job.id),
            "checkpoint_url": remote_agent.context.url + checkpoints.PATH,
        }
        launch = {**launch, "rule_snapshot": snapshot | {"version": 1, "checkpoint_token": known.token}}
    try:
        return (await _send(remote_agent, run, call_context, START, action, launch)).words or None
    except (ControllerDown, Refused):
        await run.ledger.write_patiently(following.give_up, job.id)
        raise


async def _assign_context(remote_agent: RemoteAgent, run: Pass, _: Mapping[str, Any]) -> list[str]:
    job, assignment = run.claim.job, await context.assignment(run)
    await run.ledger.write_patiently(reports.register_job, job.id, remote_agent.controller_id, job.id)
    call_context = CallContext(job.mission_id, job.started_by, job.id)
    try:
        await remote_agent.invoke(
            call_context, START, context.ASSIGN, assignment, key=current_step().idempotency_key
        )
    except (Unreached, Unsure) as error:
        raise ControllerDown(str(error)) from None
    except Refused as error:
        run.warn(f"The controller did not take the mission's knowledge. {error}", "knowledge")
        return []
    return [it["title"] for it in assignment["items"]]


async def _act(
    remote_agent: RemoteAgent, run: Pass, button: screens.Button, values: Mapping[str, Any]
) -> Any:
    job, case_id = run.claim.job, json.loads(run.claim.input)["case_id"]
    await run.ledger.write_patiently(reports.register_job, job.id, remote_agent.controller_id, job.id)
    call_context = await RemoteSurfaceContext.call_context_of(
        remote_agent, job.mission_id, json.loads(run.claim.metadata)["started_by"], job.id, case_id
    )
    action = await _submit_action(remote_agent, call_context, button.surface) or button.action_id
    reply = await _send(remote_agent, run, call_context, button.surface, action, values)
    await run.ledger.write_patiently(
        following.sync_soon_if_followed, job.id, remote_agent.controller_id, call_context.job_id or ""
    )
    return [it.model_dump(exclude_defaults=True) for it in reply.effects] or None


async def _send_call(remote_agent: RemoteAgent, case: Case, subject: Any, values: Any) -> Any:
    call, run = Call.model_validate(values), case._run
    job = run.claim.job

    async def send(input: Mapping[str, Any]) -> Any:
        person = json.loads(run.claim.metadata)["started_by"]
        call_context = await RemoteSurfaceContext.call_context_of(
            remote_agent, job.mission_id, person, job.id, call.case_id
        )
        reply = await _send(
            remote_agent, run, call_context._replace(step_id=call.step_id), call.surface, call.action, input
        )
        return [it.model_dump(exclude_defaults=True) for it in reply.effects] or None

    return await case.step(call.title, _with(send, call.input), effect=call.action, retries=10, once=True)


async def _submit_action(remote_agent: RemoteAgent, call_context: CallContext, surface: str) -> str | None:
    try:
        submit = (
            (await documents.load(remote_agent, call_context, surface)).submit
            if remote_agent.has(surface)
            else None
        )
    except (Unreached, Unsure) as error:
        raise ControllerDown(str(error)) from None
    return submit.action if submit else None


async def _send(
    remote_agent: RemoteAgent,
    run: Pass,
    call_context: CallContext,
    surface: str,
    action: str,
    values: Mapping[str, Any],
) -> Reply:
    try:
        reply = await remote_agent.invoke(
            call_context, surface, action, values, key=current_step().idempotency_key
        )
    except Unreached as error:
        raise ControllerDown(str(error)) from None
    except Unsure as error:
        # The step is cut off as by a crash, so a person is asked whether it happened.
        current_step().log(error)
        run.leave(at_once=True)
        await asyncio.Event().wait()
    await intake.take_or_note(remote_agent, run.claim.job.id, call_context, reply)
    return reply
