"""A workflow's editor. It is one form, which its script sends in the background as the person types."""

import asyncio
from typing import Annotated, Any, Literal

from fastapi import Path, Request, Response

from casework.ledger.queries.common import Window
from casework.model import limits
from casework.model.clock import to_micros
from casework.model.errors import CaseworkError, Conflict, Forbidden, NotFound, TooLarge
from casework.model.people import Role
from casework.model.records import ChosenId
from casework.model.text import with_plain_line_ends
from casework.model.workflows import WorkflowRecord
from casework.operations import assistant, test_runs, workflows
from casework.operations.actor import Actor
from casework.operations.workflows import NewDraft
from casework.runtime.forms import checked
from casework.web import problems
from casework.web.console.drawing import go_to, page
from casework.web.console.repeats import page_router
from casework.web.console.workflows import workflow_frame
from casework.web.given import TheActor
from casework.workflows import texts
from casework.workflows.differences import differences
from casework.workflows.field_warnings import warnings_of
from casework.workflows.library import Library

router = page_router()

Panel = Literal["graph", "tests", "changes", "assistant"]
Intent = Literal["check", "test", "save", "rebase", "publish"]


@router.get("/workflows/{name}")
async def editor(actor: TheActor, name: str, author: str | None = None, panel: Panel = "graph") -> Response:
    """With their draft, or that of `author`, or else the latest version."""
    record = await workflows.get(actor, name)
    if draft := await workflows.draft(actor, name, author):
        revision = draft.revision if draft.author == actor.who.email else 0
        opened = NewDraft(spec=draft.source, base=draft.base, revision=revision)
        return await _draw(actor, record, opened, panel=panel, draft=draft)
    latest = (await workflows.history(actor, name, Window(limit=1))).items
    if author or not latest:
        if not record.drafts or author:
            raise NotFound(
                f"That draft of {name!r} has been published or discarded. Open the workflow itself."
            )
        return await editor(actor, name, record.drafts[0].author, panel)
    source = (await workflows.version(actor, name, latest[0].number)).source
    return await _draw(actor, record, NewDraft(spec=source, base=_in_force(record), revision=0), panel=panel)


@router.post("/workflows/{name}")
async def act(actor: TheActor, request: Request, name: str, intent: Intent) -> Response:
    """If it is refused, the page comes back with the text as it was sent."""
    record = await workflows.get(actor, name)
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
            in_force = actor.workspace.service(Library).shelf.workflows.get(name)
            if in_force is None or in_force.document.text != new.text or not actor.can(Role.ADMIN):
                await workflows.publish(actor, name, new, new.revision)
            elif new.revision:  # This very text is in force, as after a second click.
                await workflows.discard_draft(actor, name)
        else:
            new.base = _in_force(record) if intent == "rebase" else new.base
            await workflows.save_draft(actor, name, new)
    except Forbidden:
        raise
    except CaseworkError as error:
        if isinstance(error, Conflict) and intent != "publish":
            new.revision = None  # having been told, they may replace it
        problem = problems.describe(error)
        return await _draw(actor, await workflows.get(actor, name), new, problem.status, refusal=problem)
    return go_to(f"/workflows/{name}")


@router.post("/workflows/{name}/discard")
async def discard(actor: TheActor, name: str, author: str | None = None) -> Response:
    await workflows.discard_draft(actor, name, author)
    return go_to(f"/workflows/{name}" if name in await workflows.listing(actor) else "/workflows")


@router.get("/workflows/{name}/tests/{run_id}")
async def report(actor: TheActor, name: str, run_id: Annotated[ChosenId, Path()]) -> Response:
    frame = workflow_frame(actor, await workflows.get(actor, name), "")
    return await page(actor, "test_run.html", **frame, run=await test_runs.get(actor, run_id))


@router.get("/workflows/{name}/assist/{session_id}")
async def conversation(actor: TheActor, name: str, session_id: Annotated[ChosenId, Path()]) -> Response:
    frame = workflow_frame(actor, await workflows.get(actor, name), "")
    proposal = (session := await assistant.get(actor, session_id)).proposal
    changes = await asyncio.to_thread(differences, proposal.base, proposal.spec) if proposal else []
    is_of_example = proposal is not None and proposal.base == texts.starter(name)
    return await page(
        actor, "assistant.html", **frame, is_of_example=is_of_example, session=session, changes=changes
    )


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
        workflow, faults = await workflows.inspect(actor, new, record.name)
    except TooLarge as error:
        frame["refusal"] = problems.describe(error)
    else:
        faults = [*workflows.name_faults(workflow, record.name), *faults]
        frame |= {"workflow": workflow, "faults": faults, "warnings": warnings_of(workflow)}
        published = frame["in_force"].document.text if frame["in_force"] else ""
        frame["changes"] = await asyncio.to_thread(differences, published, new.text)
    return await page(actor, "editor.html", status, **frame | more)


def _in_force(record: WorkflowRecord) -> int | None:
    return record.current.number if record.current else None
