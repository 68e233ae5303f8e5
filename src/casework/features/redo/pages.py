"""The page that shows what a redo would do, and asks for it."""

import json
from typing import Any

from fastapi import Request, Response

from casework.core.model import ids, json_text
from casework.core.model.errors import Conflict
from casework.features.redo import service
from casework.features.redo.models import RedoRequest
from casework.web.dependencies import CurrentActor
from casework.web.dialogs import GET_AND_POST, dialog, schema_of
from casework.web.forms import BoundForm
from casework.web.frames import trail_to
from casework.web.page_routing import page_router
from casework.web.rendering import redirect_to

router = page_router()


@router.api_route("/steps/{step_id}/redo", methods=GET_AND_POST)
async def redo_page(actor: CurrentActor, request: Request, step_id: str, correct: bool = False) -> Response:
    seen = await service.preview(actor, step_id)
    job, back = await actor.job(ids.job_of(step_id)), f"/cases/{seen.case_id}"
    listed = seen.later if correct else [seen.step, *seen.later]
    # The form is refused if the case has gone on since the person read this list.
    revision = " ".join(["from", step_id, str(len(listed)), *(it.step_id for it in listed[-1:])])

    async def submit(values: Any, filled: BoundForm) -> Response:
        if filled.text("revision") not in ("", revision):
            filled.sent["revision"] = revision
            raise Conflict(
                "The case has gone on since you opened this. Read the list again, and then send it."
            )
        given = {"result": json_text.parse("The result", values["result"])} if correct else {}
        await service.redo(actor, step_id, RedoRequest(**given))
        return redirect_to(back)

    result = {"type": "string", "format": "long-text", "title": "Result, as JSON"}
    return await dialog(
        actor,
        request,
        schema_of(("result",), result=result) if correct else schema_of(()),
        submit,
        {"result": json.dumps(seen.result, indent=2, ensure_ascii=False)} if correct else {},
        "redo.html",
        title=f"Correct the result of {seen.step.title}" if correct else f"Redo from {seen.step.title}",
        button="Correct and run again" if correct else "Run again from here",
        seen=seen,
        listed=listed,
        correct=correct,
        revision=revision,
        back=back,
        trail=trail_to(await actor.mission(job.mission_id), job) | {back: "Case"},
    )
