"""Handle what a controller does with its key: register, tell of its jobs, and bring steps to the gate."""

import hmac
from decimal import Decimal
from typing import Annotated, Any

from pydantic import AwareDatetime, Field

from casework.core.ledger.changes import audit
from casework.core.ledger.queries import jobs
from casework.core.ledger.queries.common import found
from casework.core.model.errors import Conflict, Forbidden, Unidentified
from casework.core.model.text import clean_title
from casework.core.runtime.values.forms import checked
from casework.core.workspace.workspace import Workspace
from casework.features.people.credentials import digest
from casework.kinds.controllers import checkpoints, discovery, gate, intake, keys, parameters, watching
from casework.kinds.controllers.checkpoints import Posted
from casework.kinds.controllers.contract import Reply
from casework.kinds.controllers.contract_fields import Caption, ContractModel, TheirId
from casework.kinds.controllers.registry import Controllers
from casework.kinds.controllers.remote_agent import CallContext, RemoteAgent
from casework.kinds.controllers.store import consumption, queries
from casework.kinds.controllers.tables import ControllerRow, ReportedJob

_RECORDS_AT_ONCE = 200
"""The contract sets this limit."""
_ENDS = {"agent.job.end": "completed", "agent.job.error": "failed", "agent.job.timeout": "failed"}


class Event(ContractModel, defer_build=False):
    event_type: Caption
    source: dict[str, Any] = {}
    details: dict[str, Any] = {}


class Consumed(ContractModel):
    sku: Caption
    quantity: Decimal
    unit: Caption
    job_id: TheirId
    case_id: TheirId | None = None
    idempotency_key: TheirId
    agent_cost_usd: Decimal | None = None
    description: Caption = ""
    occurred_at: AwareDatetime


class Consumption(ContractModel, defer_build=False):
    agent_slug: TheirId
    records: Annotated[list[Consumed], Field(min_length=1, max_length=_RECORDS_AT_ONCE)]


def identify(workspace: Workspace, key: str) -> ControllerRow:
    for it in workspace.service(Controllers).rows.values():
        if it.key_digest is not None and hmac.compare_digest(it.key_digest, digest(key)):
            return it
    raise Unidentified("This is not the key of a controller here. An admin gets one under Settings.")


async def hear(workspace: Workspace, controller: ControllerRow, event: Event) -> dict[str, Any]:
    if event.event_type == "server.register":
        return {"supervaizer_handshake": await _register(workspace, controller, event)}
    if isinstance(their_id := event.source.get("job"), str) and their_id.isprintable():
        if job_id := await workspace.ledger.read(queries.job_known_as, controller.id, their_id):
            await _take_event(workspace, job_id, their_id, event)
        await watching.sync_named(workspace.service(Controllers), controller.id, {their_id})
    return {"received": event.event_type}


async def agent(workspace: Workspace, controller: ControllerRow, name: str) -> dict[str, Any]:
    """Describe an agent, named by our id for it or by its own slug.

    Its parameters are encrypted so that only this controller can read them.
    """
    await workspace.service(Controllers).refresh()  # Another web server may just have taken its handshake.
    own = workspace.service(Controllers).agents_of(controller.id)
    remote_agent = found(next((it for it in own if name in (it.id, it.card.slug)), None), "agent", name)
    declared, given = (
        {it.name for it in remote_agent.card.parameters_setup} - {parameters.BINDING},
        (await remote_agent.settings()).values,
    )
    values = {name: value for name, value in given.items() if name in declared}
    return {
        "id": remote_agent.id,
        "slug": remote_agent.card.slug,
        "status": "active",
        "onboarding_status": "configured",
        "parameters_encrypted": keys.parameters_for(controller.public_key or "", values) if values else None,
    }


async def checkpoint(
    workspace: Workspace, controller: ControllerRow, token: str, posted: Posted
) -> dict[str, Any]:
    ledger = workspace.ledger
    job_id = found(
        await ledger.read(queries.job_known_as, controller.id, posted.job_id), "job", posted.job_id
    )
    known: ReportedJob = found(await ledger.read(queries.reported_job, job_id), "job", posted.job_id)
    if not hmac.compare_digest(known.token.encode(), token.encode(errors="replace")):
        raise Forbidden("X-Rule-Checkpoint-Token is not this job's. Send the one from its rule_snapshot.")
    if posted.snapshot_hash != checkpoints.snapshot_hash(job_id):
        raise Conflict("`snapshot_hash` is not this job's. Send the one from its rule_snapshot.")
    remote_agent, mission_id = await _agent_and_mission(workspace, job_id)
    declared, mask = remote_agent.card.capabilities.rule_checkpoints, (await remote_agent.settings()).mask
    arrival = checkpoints.arrival_for(posted, declared.secret_refs if declared else (), mask)
    verdict = await gate.decide(ledger, workspace.service(Controllers).gate, mission_id, job_id, arrival)
    return checkpoints.answer_for(job_id, arrival, verdict)


async def consume(workspace: Workspace, controller: ControllerRow, report: Consumption) -> dict[str, Any]:
    """Record each on its job, and return a receipt for each.

    Casework sets no prices, so nothing is charged.
    """
    receipts = []
    for it in report.records:
        job_id = await workspace.ledger.read(queries.job_known_as, controller.id, it.job_id)
        reason = await _fault_in(workspace, job_id, report.agent_slug, it)
        status = "rejected"
        if job_id and reason is None:
            title = clean_title(f"Consumed {it.quantity} {it.unit} of {it.sku}")
            result = it.model_dump_json(exclude={"job_id", "idempotency_key"}, exclude_defaults=True)
            status = await workspace.ledger.write(
                consumption.record, job_id, it.idempotency_key, title, result
            )
            reason = "too_many_records" if status == "rejected" else None
        receipts.append({"idempotency_key": it.idempotency_key, "status": status, "reason": reason})
    return {"results": receipts}


async def _fault_in(workspace: Workspace, job_id: str | None, slug: str, record: Consumed) -> str | None:
    if job_id is None:
        return "unknown_job"
    card = (await _agent_and_mission(workspace, job_id))[0].card
    if card.slug != slug:
        return "agent_mismatch"
    if card.billing_catalog is not None and all(it.sku != record.sku for it in card.billing_catalog):
        return "unknown_sku"
    return None if record.quantity > 0 else "invalid_quantity"


async def _register(workspace: Workspace, controller: ControllerRow, event: Event) -> dict[str, Any]:
    given, known = checked(discovery.Registration, event.details), workspace.service(Controllers)
    columns = {
        "url": given.url,
        "api_key": workspace.vault.seal(given.api_key),
        "public_key": given.public_key,
    }
    await known.register(
        controller.id, columns | {"checked_at": None, "trouble": None}, discovery.cards_in(given)
    )
    audit_entry = audit.AuditEntry(
        f"controller {controller.name}", "controller.register", controller.id, None, {"url": given.url}
    )
    await workspace.ledger.write(audit.record, audit_entry)
    remote_agents = known.agents_of(controller.id)
    return {
        "server_id": given.server_id,
        "controller_api_key_match": True,
        "workspace_authorization": {
            "audience": keys.audience_of(controller.id),
            "agents": [{"id": it.id, "slug": it.card.slug} for it in remote_agents],
        },
    }


async def _take_event(workspace: Workspace, job_id: str, their_id: str, event: Event) -> None:
    """Record a case that an event names before any state has it.

    A job that cannot be synced also ends by an event.
    """
    (remote_agent, mission_id), details = await _agent_and_mission(workspace, job_id), event.details
    state: dict[str, Any] = {"job": {"id": their_id, "status": "active"}}
    if event.event_type == "agent.case.start":
        labels = details["metadata"] if isinstance(details.get("metadata"), dict) else {}
        labels = {name: it for name, it in labels.items() if not name.startswith("_")}
        state["cases"] = [{"id": details.get("case_id"), "title": details.get("name"), "metadata": labels}]
    elif event.event_type in _ENDS and remote_agent.card.sync_action is None:
        state["job"] |= {"status": _ENDS[event.event_type], "error": details.get("error")}
    else:
        return
    masked = (await remote_agent.settings()).mask.value(state)
    await intake.take(
        remote_agent, CallContext(mission_id, job_id=their_id), Reply(status="ok", job_state=masked)
    )


async def _agent_and_mission(workspace: Workspace, job_id: str) -> tuple[RemoteAgent, str]:
    """Return the remote agent of a job, and the id of the job's mission."""
    place = found(await workspace.ledger.read(jobs.ownership_of, job_id), "job", job_id)
    return found(
        workspace.service(Controllers).remote_agents.get(place.agent), "agent", place.agent
    ), place.mission_id
