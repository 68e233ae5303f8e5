"""The page on which an operator enters an event by hand."""

import json
from typing import Any

from fastapi import Request, Response

from casework.core.ledger.queries.replay import outcome_of
from casework.core.model import ids
from casework.core.model.errors import Conflict
from casework.core.model.roles import Role
from casework.core.model.text import clean_title
from casework.features.events import service
from casework.features.events.store import open_wait
from casework.web.dependencies import CurrentActor
from casework.web.dialogs import GET_AND_POST, dialog
from casework.web.forms import BoundForm
from casework.web.frames import trail_to
from casework.web.page_routing import page_router
from casework.web.rendering import redirect_to

router = page_router()


@router.api_route("/steps/{step_id}/event", methods=GET_AND_POST)
async def event_page(actor: CurrentActor, request: Request, step_id: str) -> Response:
    """Take an event that came by another way, such as the telephone."""
    ownership = await actor.find_job("step", step_id, Role.OPERATOR)
    if (wait := await actor.ledger.read(open_wait, step_id)) is None:
        raise Conflict("This step no longer waits for an event. Look at its case.")
    case, job = await actor.ledger.read(outcome_of, ids.case_of(step_id)), await actor.job(ownership.job_id)
    back, name = f"/cases/{case.id}", wait.name

    async def submit(values: Any, filled: BoundForm) -> Response:
        once = clean_title(filled.text("once")) or None
        await service.deliver(actor, "case", case.id, service.Event(name=name, data=values), once)
        return redirect_to(back)

    trail = trail_to(await actor.mission(job.mission_id), job) | {back: case.title}
    return await dialog(
        actor,
        request,
        json.loads(wait.form_schema),
        submit,
        title=f"Enter the event {name}",
        button="Send event",
        back=back,
        trail=trail,
    )
