"""Routes for workflows: checking, testing, drafts and versions, and the catalog."""

from typing import Annotated, Any

from fastapi import Path, Response

from casework.core.model.errors import NotFound
from casework.core.model.records import ChosenId, Page
from casework.kinds.workflows import recorded_tests, service, test_runs
from casework.kinds.workflows.language.field_warnings import warnings_of
from casework.kinds.workflows.models import Draft, TestRun, Version, VersionRecord, WorkflowRecord
from casework.tools.records import PluginRecord
from casework.web.api_routing import Paging, api_router, page_of, slice_of
from casework.web.dependencies import CurrentActor

router = api_router("workflows")

_ONE = "/workflows/named/{name}"

VersionNumber = Annotated[int, Path(ge=1, lt=2**31)]


@router.get("/catalog")
async def list_plugins(actor: CurrentActor, paging: Paging) -> Page[PluginRecord]:
    """Each with its tools. The first has those that are built in."""
    return slice_of(service.catalog(actor), paging)


@router.get("/workflows")
async def list_workflows(actor: CurrentActor, paging: Paging) -> Page[WorkflowRecord]:
    return page_of(await service.listing(actor), paging)


@router.get("/workflows/schema")
async def get_workflow_schema(actor: CurrentActor) -> dict[str, Any]:
    return service.schema(actor)


@router.post("/workflows/check")
async def check_workflow(actor: CurrentActor, given: service.Labelled) -> service.Checked:
    workflow, faults = await service.inspect(actor, given, given.label)
    return service.Checked(name=workflow.name or None, faults=faults, warnings=warnings_of(workflow))


@router.post("/workflows/tests", status_code=202)
async def start_test_run(actor: CurrentActor, new: test_runs.NewRun) -> test_runs.Queued:
    return await test_runs.start(actor, new)


@router.get(
    "/workflows/tests/{run_id}", response_model_exclude_unset=True, responses={202: {"model": TestRun}}
)
async def get_test_run(
    actor: CurrentActor, run_id: Annotated[ChosenId, Path()], response: Response
) -> TestRun:
    """202 and `queued` while it has no state."""
    if (run := await test_runs.get(actor, run_id)).status != "queued":
        return run
    response.status_code = 202
    return TestRun(status="queued")


@router.get(_ONE)
async def get_workflow(actor: CurrentActor, name: str) -> WorkflowRecord:
    return await service.get(actor, name)


@router.delete(_ONE, status_code=204)
async def withdraw_workflow(actor: CurrentActor, name: str) -> None:
    await service.withdraw(actor, name)


@router.get(f"{_ONE}/draft")
async def get_workflow_draft(actor: CurrentActor, name: str, author: str | None = None) -> Draft:
    if (draft := await service.draft(actor, name, author)) is None:
        raise NotFound(f"There is no such draft of {name!r}. Save one with PUT.")
    return draft


@router.put(f"{_ONE}/draft")
async def save_workflow_draft(actor: CurrentActor, name: str, new: service.NewDraft) -> Draft:
    return await service.save_draft(actor, name, new)


@router.delete(f"{_ONE}/draft", status_code=204)
async def discard_workflow_draft(actor: CurrentActor, name: str, author: str | None = None) -> None:
    await service.discard_draft(actor, name, author)


@router.get(f"{_ONE}/versions")
async def list_versions(actor: CurrentActor, name: str, paging: Paging) -> Page[VersionRecord]:
    return await service.history(actor, name, paging)


@router.post(f"{_ONE}/versions", status_code=201)
async def publish_workflow(actor: CurrentActor, name: str, new: service.NewVersion) -> VersionRecord:
    """422 unless its check is clean and its tests pass, and 409 if `base` is not the version in force."""
    return await service.publish(actor, name, new)


@router.get(f"{_ONE}/versions/{{number}}")
async def get_version(actor: CurrentActor, name: str, number: VersionNumber) -> Version:
    return await service.version(actor, name, number)


@router.post(f"{_ONE}/versions/{{number}}/restore", status_code=201)
async def restore_version(actor: CurrentActor, name: str, number: VersionNumber) -> VersionRecord:
    return await service.restore(actor, name, number)


@router.post("/cases/{case_id}/test")
async def make_test_from_case(actor: CurrentActor, case_id: str) -> Draft:
    """Adds it to your draft of the case's workflow."""
    return await recorded_tests.add_to_draft(actor, case_id)
