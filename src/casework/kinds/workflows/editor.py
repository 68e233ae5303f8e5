"""A workflow's editor. It is one form, which its script sends in the background as the person types."""

import asyncio
from typing import Annotated, Any, Literal

from fastapi import Path, Request, Response

from casework.core.ledger.queries.common import PageRequest
from casework.core.model import limits
from casework.core.model.clock import to_micros
from casework.core.model.errors import CaseworkError, Conflict, Forbidden, NotFound, TooLarge
from casework.core.model.records import ChosenId
from casework.core.model.roles import Role
from casework.core.model.text import with_plain_line_ends
from casework.core.runtime.values.forms import checked
from casework.core.workspace.actor import Actor
from casework.kinds.workflows import service, test_runs
from casework.kinds.workflows.differences import differences
from casework.kinds.workflows.language.field_warnings import warnings_of
from casework.kinds.workflows.models import WorkflowRecord
from casework.kinds.workflows.pages import workflow_frame
from casework.kinds.workflows.published import WorkflowStore
from casework.kinds.workflows.service import NewDraft
from casework.web import problems
from casework.web.dependencies import CurrentActor
from casework.web.page_routing import page_router
from casework.web.rendering import page, redirect_to

router = page_router()

Panel = Literal["graph", "tests", "changes", "assistant"]
Intent = Literal["check", "test", "save", "rebase", "replay", "publish"]


@router.get("/workflows/{name}")
async def editor(
    actor: CurrentActor, name: str, author: str | None = None, panel: Panel = "graph"
) -> Response:
    """Open the editor on the person's draft, or on that of `author`, or else on the latest version."""
    record = await service.get(actor, name)
    if draft := await service.draft(actor, name, author):
        revision = draft.revision if draft.author == actor.who.email else 0
        opened = NewDraft(spec=draft.source, base=draft.base, revision=revision)
        return await _draw(actor, record, opened, panel=panel, draft=draft)
    latest = (await service.history(actor, name, PageRequest(limit=1))).items
    if author or not latest:
        if not record.drafts or author:
            raise NotFound(
                f"That draft of {name!r} has been published or discarded. Open the workflow itself."
            )
        return await editor(actor, name, record.drafts[0].author, panel)
    source = (await service.version(actor, name, latest[0].number)).source
    return await _draw(actor, record, NewDraft(spec=source, base=_in_force(record), revision=0), panel=panel)


@router.post("/workflows/{name}")
async def act(actor: CurrentActor, request: Request, name: str, intent: Intent) -> Response:
    """Check, test, save or publish the editor's text.

    If that is refused, the page comes back with the text as it was sent.
    """
    record = await service.get(actor, name)
    sent = await request.form(max_files=0, max_part_size=limits.REQUEST_BYTES)
    text, numbers = str(sent.get("text", "")), {it: sent.get(it) or None for it in ("base", "revision")}
    new = checked(NewDraft, {"spec": with_plain_line_ends(text), **numbers})
    try:
        if intent == "check":
            return await _draw(actor, record, new)
        if intent == "test":
            queued = await test_runs.start(actor, test_runs.NewRun(spec=new.spec, file=name))
            return await _draw(actor, record, new, panel="tests", run_id=queued.run_id)
        if intent == "publish":
            in_force = actor.workspace.service(WorkflowStore).environment.workflows.get(name)
            if in_force is None or in_force.document.text != new.text or not actor.can(Role.ADMIN):
                await service.publish(actor, name, new, new.revision)
            elif new.revision:  # This very text is in force, as after a second click.
                await service.discard_draft(actor, name)
        else:
            new.base = _in_force(record) if intent == "rebase" else new.base
            await service.save_draft(actor, name, new)
    except Forbidden:
        raise
    except CaseworkError as error:
        if isinstance(error, Conflict) and intent != "publish":
            new.revision = None  # The person has now been told of the other draft, and may replace it.
        problem = problems.describe(error)
        return await _draw(actor, await service.get(actor, name), new, problem.status, refusal=problem)
    return redirect_to(
        f"/replays/new?agent={name}&draft=true" if intent == "replay" else f"/workflows/{name}"
    )


@router.post("/workflows/{name}/discard")
async def discard(actor: CurrentActor, name: str, author: str | None = None) -> Response:
    await service.discard_draft(actor, name, author)
    return redirect_to(f"/workflows/{name}" if name in await service.listing(actor) else "/workflows")


@router.get("/workflows/{name}/tests/{run_id}")
async def report(actor: CurrentActor, name: str, run_id: Annotated[ChosenId, Path()]) -> Response:
    frame = workflow_frame(actor, await service.get(actor, name), "")
    return await page(actor, "test_run.html", **frame, run=await test_runs.get(actor, run_id))


async def _draw(
    actor: Actor, record: WorkflowRecord, new: NewDraft, status: int = 200, **more: Any
) -> Response:
    frame: dict[str, Any] = workflow_frame(actor, record, "") | {"panel": "graph", "opened": new}
    frame["draft"] = next((it for it in record.drafts if it.author == actor.who.email), None)
    # A browser keeps the id of an assistant's session, which must not pass to a new workflow of the same
    # name.
    beginnings = [it.began_at for it in record.drafts if it.began_at and not record.current]
    frame["began"] = str(to_micros(min(beginnings))) if beginnings else ""
    try:
        workflow, faults = await service.inspect(actor, new, record.name)
    except TooLarge as error:
        frame["refusal"] = problems.describe(error)
    else:
        faults = [*service.name_faults(workflow, record.name), *faults]
        frame |= {"workflow": workflow, "faults": faults, "warnings": warnings_of(workflow)}
        published = frame["in_force"].document.text if frame["in_force"] else ""
        frame["changes"] = await asyncio.to_thread(differences, published, new.text)
    return await page(actor, "editor.html", status, **frame | more)


def _in_force(record: WorkflowRecord) -> int | None:
    return record.current.number if record.current else None
