"""The chat page."""

from typing import Any

from fastapi import Request, Response
from starlette.datastructures import UploadFile

from casework.core.ledger.queries.common import PageRequest
from casework.core.model import limits
from casework.core.model.errors import CaseworkError, Forbidden, NotFound
from casework.core.model.text import clean_title, with_plain_line_ends
from casework.core.runtime.values.forms import checked
from casework.core.workspace.actor import Actor
from casework.features.inbox import service as inbox
from casework.features.inbox.store import InboxFilter
from casework.kinds.chat import service
from casework.web import problems
from casework.web.dependencies import CurrentActor
from casework.web.page_routing import page_router
from casework.web.rendering import page, redirect_to

router = page_router()

_TURNS = 30


@router.get("/chat")
async def chat_page(
    actor: CurrentActor, agent: str = "", mission_id: str = "", after: str | None = None
) -> Response:
    return await _draw(actor, after=after, chosen=agent, mission_id=mission_id)


@router.get("/chat/{thread_id}")
async def thread_page(actor: CurrentActor, thread_id: str, before: str | None = None) -> Response:
    return await _draw(actor, thread_id, before=before)


@router.post("/chat")
@router.post("/chat/{thread_id}")
async def send(actor: CurrentActor, request: Request) -> Response:
    """Send a message.

    Without a thread it begins one, and if it is refused the page comes back with the text.
    """
    thread_id: str | None = request.path_params.get("thread_id")
    async with request.form(max_files=limits.THREAD_UPLOADS, max_part_size=limits.REQUEST_BYTES) as sent:
        text, agent = with_plain_line_ends(str(sent.get("text", ""))), str(sent.get("agent", ""))
        try:
            message = checked(service.NewMessage, {"text": text})
            new = {"agent": agent, "mission_id": sent.get("mission_id") or None}
            thread_id = thread_id or (await service.create(actor, checked(service.NewThread, new))).id
            for file in sent.getlist("file"):
                if isinstance(file, UploadFile) and file.filename:
                    await service.upload(actor, thread_id, file.filename, await file.read())
            await service.send(actor, thread_id, message, clean_title(sent.get("once", "")) or None)
        except (Forbidden, NotFound):
            raise
        except CaseworkError as error:
            problem = problems.describe(error)
            return await _draw(
                actor, thread_id, problem.status, refusal=problem.detail, text=text, chosen=agent
            )
    return redirect_to(f"/chat/{thread_id}")


@router.post("/chat/{thread_id}/stop")
async def stop(actor: CurrentActor, thread_id: str) -> Response:
    await service.stop(actor, thread_id)
    return redirect_to(f"/chat/{thread_id}")


@router.post("/chat/{thread_id}/delete")
async def delete(actor: CurrentActor, thread_id: str) -> Response:
    await service.delete(actor, thread_id)
    return redirect_to("/chat")


async def _draw(
    actor: Actor,
    thread_id: str | None = None,
    status: int = 200,
    *,
    before: str | None = None,
    after: str | None = None,
    **more: Any,
) -> Response:
    thread = await service.get(actor, thread_id, before, _TURNS) if thread_id else None
    return await page(
        actor,
        "chat.html",
        status,
        thread=thread,
        before=before,
        approvals=await inbox.size(actor, InboxFilter(thread.id)) if thread else 0,
        threads=await service.listing(actor, PageRequest(after, 50)),
        agents={agent.slug: agent for agent in await service.agents(actor)},
        section="chat",
        **more,
    )
