"""The list of workflows, their versions, the catalog and the guide."""

import asyncio
from typing import Any

from fastapi import Request, Response

from casework.core.ledger.queries.common import PageRequest
from casework.core.model.roles import Role
from casework.core.model.text import clean_title
from casework.core.workspace.actor import Actor
from casework.kinds.workflows import recorded_tests, service, texts
from casework.kinds.workflows.api import VersionNumber
from casework.kinds.workflows.differences import differences
from casework.kinds.workflows.models import WorkflowRecord
from casework.kinds.workflows.published import WorkflowStore
from casework.web.dependencies import CurrentActor, Search
from casework.web.downloads import serve
from casework.web.page_routing import page_router
from casework.web.rendering import page, redirect_to

router = page_router()

_SECTION: dict[str, Any] = {
    "section": "workflows",
    "tabs": {"/workflows": "Workflows", "/catalog": "Catalog", "/guide": "Guide"},
}
_VERSION = "/workflows/{name}/versions/{number}"


def workflow_frame(actor: Actor, record: WorkflowRecord, tab: str) -> dict[str, Any]:
    """Return what `in_workflow.html` needs."""
    workspace = actor.workspace
    return {
        "section": "workflows",
        "record": record,
        "in_force": workspace.service(WorkflowStore).environment.workflows.get(record.name),
        "may_start": actor.who.sees(workspace.default_mission_id),
        "base": f"/workflows/{record.name}",
        "tabs": {"": "Editor", "/versions": "Versions"},
        "tab": tab,
    }


@router.get("/workflows")
async def workflows_page(actor: CurrentActor) -> Response:
    records, in_force = (
        await service.listing(actor),
        actor.workspace.service(WorkflowStore).environment.workflows,
    )
    return await page(actor, "workflows.html", records=records, in_force=in_force, **_SECTION)


@router.post("/workflows")
async def begin(actor: CurrentActor, request: Request) -> Response:
    name = "-".join(clean_title((await request.form(max_files=0)).get("name", "")).split())
    return redirect_to(f"/workflows/{(await service.begin(actor, name)).name}")


@router.get("/catalog")
async def catalog_page(actor: CurrentActor, search: Search = "") -> Response:
    plugins, words = service.catalog(actor), search.lower().split()
    for plugin in plugins:
        plugin.tools = [
            it for it in plugin.tools if all(word in f"{it.name} {it.description}".lower() for word in words)
        ]
    found = [plugin for plugin in plugins if plugin.tools or not words]
    return await page(actor, "catalog.html", plugins=found, search=search, **_SECTION)


@router.get("/guide")
async def guide_page(actor: CurrentActor) -> Response:
    actor.who.require(Role.OPERATOR)
    return await page(actor, "guide.html", guide=texts.guide().partition("\n")[2], **_SECTION)


@router.get("/workflows/{name}/versions")
async def versions_page(actor: CurrentActor, name: str, after: str | None = None) -> Response:
    frame = workflow_frame(actor, await service.get(actor, name), "/versions")
    versions = await service.history(actor, name, PageRequest(after))
    return await page(actor, "versions.html", **frame, versions=versions)


@router.get(_VERSION)
async def version_page(
    actor: CurrentActor, name: str, number: VersionNumber, since: int | None = None
) -> Response:
    """Show a version, with what has changed `since` another version, which by default is the one before."""
    frame = workflow_frame(actor, await service.get(actor, name), "/versions")
    version, since = await service.version(actor, name, number), min(max(since or number, 0), number - 1)
    before = (await service.version(actor, name, since)).source if since else version.source
    changes = await asyncio.to_thread(differences, before, version.source)
    return await page(actor, "version.html", **frame, version=version, since=since, changes=changes)


@router.get(f"{_VERSION}/file")
async def version_file(actor: CurrentActor, name: str, number: VersionNumber) -> Response:
    source = (await service.version(actor, name, number)).source
    return serve(source.encode(), f"{name}.yaml", "application/yaml", download=True)


@router.post(f"{_VERSION}/restore")
async def restore(actor: CurrentActor, name: str, number: VersionNumber) -> Response:
    await service.restore(actor, name, number)
    return redirect_to(f"/workflows/{name}/versions")


@router.post("/workflows/{name}/withdraw")
async def withdraw(actor: CurrentActor, name: str) -> Response:
    await service.withdraw(actor, name)
    return redirect_to(f"/workflows/{name}/versions")


@router.post("/cases/{case_id}/test")
async def make_test(actor: CurrentActor, case_id: str) -> Response:
    return redirect_to(f"/workflows/{(await recorded_tests.add_to_draft(actor, case_id)).name}?panel=changes")
