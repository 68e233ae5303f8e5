"""Give a controller the knowledge of its missions, which Supervaize's protocol calls context.

The project's folder has the scope `workspace`, and a mission's own documents have the scope `mission`.
"""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field

from casework.core.ledger.queries.common import found
from casework.core.model import limits
from casework.core.model.clock import iso_text, to_datetime
from casework.core.model.records import Line
from casework.core.runtime.execution.passes import Pass
from casework.core.workspace.workspace import Workspace
from casework.features.knowledge import project_folder
from casework.features.knowledge import queries as knowledge
from casework.features.knowledge.search import search as find_passages
from casework.features.knowledge.search import terms_in
from casework.features.knowledge.tables import PROJECT
from casework.kinds.controllers.store import queries
from casework.kinds.controllers.tables import ControllerRow

ASSIGN = "context.assign"


class Search(BaseModel):
    query: str
    mission_id: Line | None = None
    scope: Literal["workspace", "mission"] | None = None
    tags: list[str] = []
    limit: Annotated[int, Field(ge=1, le=limits.PASSAGES_FOUND)] = 5


class Open(BaseModel):
    ref: Line
    mission_id: Line | None = None
    query: str | None = None
    max_chars: Annotated[int, Field(ge=1)] = 3_000


async def assignment(run: Pass) -> dict[str, Any]:
    """Return the input of `context.assign`, with every document that the job's mission can search."""
    job = run.claim.job
    await project_folder.read_once(run.ledger, run.registry)
    documents = await run.read(knowledge.searchable, (job.mission_id, PROJECT))
    items = [
        {"ref": it.id, "version": it.version, "scope": _scope(it.mission_id), "title": it.name}
        for it in documents
    ]
    return {
        "items": items,
        "job_id": job.id,
        "mission_id": job.mission_id,
        "assigned_at": iso_text(to_datetime(run.now())),
    }


async def search(workspace: Workspace, controller: ControllerRow, wanted: Search) -> dict[str, Any]:
    mission_ids = [
        it
        for it in await _readable(workspace, controller, wanted.mission_id)
        if wanted.scope in (None, _scope(it))
    ]
    # No document has tags, so none has those that are asked for.
    passages = (
        []
        if wanted.tags
        else await find_passages(
            workspace.ledger, workspace.registry, mission_ids, wanted.query, wanted.limit
        )
    )
    results = [
        {
            **(cited := _citation(it.document_id, it.name, it.version)),
            "scope": _scope(it.mission_id),
            "excerpt": it.text,
            "score": round(it.score * 1_000),
            "citation": cited,
        }
        for it in passages
    ]
    return {"query": wanted.query, "results": results}


async def open_document(workspace: Workspace, controller: ControllerRow, wanted: Open) -> dict[str, Any]:
    """Return a document's text from its start, or from the passage that fits the query best."""
    ledger, mission_ids = workspace.ledger, await _readable(workspace, controller, wanted.mission_id)
    document, first = await ledger.read(knowledge.document, mission_ids, wanted.ref), 0
    terms = terms_in(
        (wanted.query or "")[: limits.QUERY_CHARS], workspace.registry.settings.knowledge.language
    )
    if scores := await ledger.read(knowledge.keyword_scores, mission_ids, terms, document.id):
        _, first = max(scores, key=scores.__getitem__)
    passages = await ledger.read(knowledge.passages_from, document.edition or "", first, limits.PAGE_ITEMS)
    content = "\n\n".join(f"{it.heading}\n{it.text}".strip() for it in passages)[: wanted.max_chars]
    cited = _citation(document.id, document.name, document.version)
    return {**cited, "scope": _scope(document.mission_id), "content": content, "citations": [cited]}


async def _readable(workspace: Workspace, controller: ControllerRow, mission_id: str | None) -> list[str]:
    """A controller reads the project's folder, and the knowledge of a mission in which it has a job."""
    if mission_id is None:
        return [PROJECT]
    has_job = await workspace.ledger.read(queries.has_job_in, controller.id, mission_id)
    return [found(mission_id if has_job else None, "mission", mission_id), PROJECT]


def _scope(mission_id: str) -> str:
    return "workspace" if mission_id == PROJECT else "mission"


def _citation(document_id: str, name: str, version: int) -> dict[str, Any]:
    return {"ref": document_id, "title": name, "source_type": "file", "version": version}
