"""Make a workflow's test from a real case."""

import asyncio
import json

from casework.core.ledger.queries import jobs, replay
from casework.core.model import ids
from casework.core.model.clock import iso_text
from casework.core.model.errors import Conflict
from casework.core.model.roles import Role
from casework.core.model.status import Status
from casework.core.workspace.actor import Actor
from casework.kinds.workflows import service
from casework.kinds.workflows.models import Draft
from casework.kinds.workflows.published import WorkflowStore
from casework.kinds.workflows.testing.recording import Record, test_from, with_test


async def add_to_draft(actor: Actor, case_id: str) -> Draft:
    """Add a test of a real case to the person's own draft, which begins as the published text if they have
    none.
    """
    ownership, ledger, workflow_store = (
        await actor.find_job("case", case_id, Role.OPERATOR),
        actor.ledger,
        actor.workspace.service(WorkflowStore),
    )
    case = await ledger.read(replay.outcome_of, case_id)
    job, inputs = await ledger.read(jobs.with_input, ownership.job_id)
    if job.version is None or job.started_at is None or ids.is_root(case_id):
        raise Conflict(
            "This is no case of a workflow. For an agent in Python, write a test with casework.testing."
        )
    if case.status not in (Status.COMPLETED, Status.FAILED):
        raise Conflict(f"This case is {case.status}. A test is made of one that has completed or failed.")
    workflow, agent = await workflow_store.version(ownership.agent, job.version)
    record = Record(
        {"id": job.id, "title": job.title, "started_at": iso_text(job.started_at)},
        {"id": case.id, "title": case.title, "index": ids.number_of(case.id) - 1},
        json.loads(inputs),
        json.loads(case.input),
        await ledger.read(replay.steps_of, case_id),
    )
    mask = (await actor.workspace.settings(agent.settings, ownership.mission_id)).mask
    test = await test_from(workflow, workflow_store.environment, record, mask, job.started_at)
    if draft := await service.draft(actor, ownership.agent):
        text, base, revision = draft.source, draft.base, draft.revision
    else:
        current = (await service.get(actor, ownership.agent)).current
        text = workflow_store.environment.workflows.get(ownership.agent, workflow).document.text
        base, revision = current.number if current else None, 0
    text = await asyncio.to_thread(with_test, text, mask.text(case.title), test)
    return await service.save_draft(
        actor, ownership.agent, service.NewDraft(spec=text, base=base, revision=revision)
    )
