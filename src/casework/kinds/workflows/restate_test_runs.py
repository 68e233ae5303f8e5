"""A Restate workflow for each run of a workflow's tests, with one journaled step for each test."""

import asyncio
from collections.abc import Callable
from datetime import timedelta

import restate
from pydantic import BaseModel

from casework.core.engine import retry_policy
from casework.core.model import limits
from casework.kinds.workflows.language.compiler import compile_workflow
from casework.kinds.workflows.models import TestRun
from casework.kinds.workflows.published import WorkflowStore
from casework.kinds.workflows.testing.snapshots import Snapshot, in_brief
from casework.kinds.workflows.testing.suite import Tested, report_of, run_test

SERVICE, RUN, READ = "CaseworkTestRun", "run", "read"

_UPDATES = 20
"""This says how often, at most, a run stores its report so far."""
_A_FEW_TIMES = 3


class RunTestsRequest(BaseModel):
    spec: str
    file: str
    by: str


class State(BaseModel):
    by: str = ""
    run: TestRun = TestRun(status="queued")


def service(workflow_store: WorkflowStore) -> restate.Workflow:
    runs = restate.Workflow(
        SERVICE,
        inactivity_timeout=retry_policy.SILENCE,
        journal_retention=timedelta(0),
        invocation_retry_policy=retry_policy.PERSISTENT,
    )

    @runs.main(name=RUN, workflow_retention=timedelta(days=limits.TEST_RUN_DAYS))
    async def run(ctx: restate.WorkflowContext, request: RunTestsRequest) -> None:
        def tell(run: TestRun) -> None:
            ctx.set("state", State(by=request.by, run=run).model_dump(mode="json"))

        try:
            tell(await _run_to_end(ctx, workflow_store, request, tell))
        except restate.TerminalError as error:
            tell(TestRun(status="failed", file=request.file, error=f"The run broke off: {error.message}"))

    @runs.handler(name=READ, journal_retention=timedelta(0))
    async def read(ctx: restate.WorkflowSharedContext) -> State:
        return State.model_validate(await ctx.get("state") or {})

    return runs


async def _run_to_end(
    ctx: restate.WorkflowContext,
    workflow_store: WorkflowStore,
    request: RunTestsRequest,
    tell: Callable[[TestRun], None],
) -> TestRun:
    running = TestRun(status="running", file=request.file)
    tell(running)
    workflow = await asyncio.to_thread(compile_workflow, request.spec, request.file)

    async def take() -> Snapshot:
        return await asyncio.to_thread(Snapshot.take, workflow, workflow_store.environment)

    snapshot = await ctx.run_typed("snapshot", take, restate.RunOptions(max_attempts=_A_FEW_TIMES))
    if snapshot.faults:
        return TestRun(
            status="failed", file=request.file, error=in_brief(snapshot.faults), faults=snapshot.faults
        )
    environment, total = (
        await asyncio.to_thread(snapshot.environment, workflow_store.environment.catalog),
        len(workflow.tests),
    )
    running.total, tested = total, list[Tested]()
    for number, test in enumerate(workflow.tests):
        if not number % (total // _UPDATES + 1):
            tell(running.model_copy(update={"report": report_of(workflow, tested)}))
        options = restate.RunOptions[Tested](max_attempts=_A_FEW_TIMES)
        tested.append(
            await ctx.run_typed(f"test {number + 1}", run_test, options, workflow, test, environment)
        )
    return TestRun(status="completed", file=request.file, total=total, report=report_of(workflow, tested))
