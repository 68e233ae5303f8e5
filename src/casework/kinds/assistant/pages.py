"""The page of a session with the assistant, which the workflow editor shows in a panel."""

import asyncio
from typing import Annotated

from fastapi import Path, Response

from casework.core.model.records import ChosenId
from casework.kinds.assistant import service
from casework.kinds.workflows import service as workflows
from casework.kinds.workflows import texts
from casework.kinds.workflows.differences import differences
from casework.kinds.workflows.pages import workflow_frame
from casework.web.dependencies import CurrentActor
from casework.web.page_routing import page_router
from casework.web.rendering import page

router = page_router()


@router.get("/workflows/{name}/assist/{session_id}")
async def conversation(actor: CurrentActor, name: str, session_id: Annotated[ChosenId, Path()]) -> Response:
    frame = workflow_frame(actor, await workflows.get(actor, name), "")
    proposal = (session := await service.get(actor, session_id)).proposal
    changes = await asyncio.to_thread(differences, proposal.base, proposal.spec) if proposal else []
    is_of_example = proposal is not None and proposal.base == texts.starter(name)
    return await page(
        actor, "assistant.html", **frame, is_of_example=is_of_example, session=session, changes=changes
    )
