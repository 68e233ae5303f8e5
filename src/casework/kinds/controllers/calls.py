"""Send one action to a controller on a person's behalf, as a case that passes the rules."""

import asyncio
import contextlib
import json
from typing import Any

from casework.core.ledger.queries import replay
from casework.core.ledger.queries.common import found
from casework.core.ledger.queries.jobs import JobOwnership
from casework.core.model import limits
from casework.core.model.errors import Conflict, Invalid
from casework.core.model.failure import Failure
from casework.core.model.records import QuestionRecord
from casework.core.model.roles import Role
from casework.core.model.status import ENDED, Status
from casework.core.workspace.actor import Actor
from casework.features.inbox import service as inbox
from casework.features.screens import actions
from casework.kinds.controllers.connection import StaleRevision
from casework.kinds.controllers.contract import AWAITING
from casework.kinds.controllers.documents import OpenForm
from casework.kinds.controllers.registry import Controllers
from casework.kinds.controllers.remote_agent import RemoteAgent
from casework.kinds.controllers.report_models import digest_of
from casework.kinds.controllers.screens import SEND, Call
from casework.kinds.controllers.store.questions import RESEND

_WAIT_SECONDS = 10
_LOOK_AGAIN_SECONDS = 0.1


def peer_named(actor: Actor, slug: str) -> RemoteAgent:
    return found(actor.workspace.service(Controllers).remote_agents.get(slug), "agent of a controller", slug)


async def send(actor: Actor, ownership: JobOwnership, call: Call, idempotency_key: str | None) -> str | None:
    """Return None once the controller has taken the call, or its case's id if that is still waiting.

    A refusal is raised, so that a form can show it beside what the person has entered.
    """
    stored = call.model_dump_json()
    limits.check_size("The form", len(stored.encode()), limits.VALUE_BYTES, "Send less.")
    action = actor.workspace.registry.find(ownership.agent).actions[SEND]
    key = idempotency_key and f"{idempotency_key} {digest_of(stored)}"
    case_id = await actions.add_case(actor, ownership, action, call.title, None, stored, key)
    with contextlib.suppress(TimeoutError):
        async with asyncio.timeout(_WAIT_SECONDS):
            while (case := await actor.ledger.read(replay.outcome_of, case_id)).status != Status.AWAITING:
                if case.status == Status.COMPLETED:
                    return None
                if case.status in ENDED:
                    failure = Failure.model_validate_json(case.error or "")
                    raise (Conflict if failure.type == StaleRevision.__name__ else Invalid)(failure.message)
                await asyncio.sleep(_LOOK_AGAIN_SECONDS)
    return case_id


async def reopenable(actor: Actor, step_id: str) -> QuestionRecord:
    """Return an answered question whose controller takes a changed answer."""
    question = await inbox.get(actor, step_id)
    actor.who.require(Role.OPERATOR)
    if RESEND not in question.form_schema or question.answered_by is None:
        raise Conflict(
            "This answer cannot be changed. Only a step that its controller marks as reopenable can."
        )
    return question


async def change_answer(actor: Actor, step_id: str, values: Any, idempotency_key: str | None) -> str | None:
    question = await reopenable(actor, step_id)
    ownership, where = await actor.find_job("job", question.job_id), question.form_schema[RESEND]
    call = Call(
        title=f"Change the answer: {question.title}",
        surface=where["surface"] or AWAITING,
        action=where["action"] or peer_named(actor, ownership.agent).card.setup.submit_action,
        input=json.loads(OpenForm(question.form_schema).accept("The answer", values)),
        case_id=question.case_id,
        step_id=where["step_id"],
    )
    return await send(actor, ownership, call, idempotency_key)
