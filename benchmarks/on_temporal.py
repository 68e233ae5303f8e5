"""Temporal's dev server on a SQLite file, and a worker. Usage: on_temporal.py async FOLDER"""

import shutil
import sys
import uuid
from collections.abc import Awaitable
from datetime import timedelta

import uvloop
from temporalio import activity, workflow
from temporalio.testing import WorkflowEnvironment
from temporalio.worker import UnsandboxedWorkflowRunner, Worker
from workload import STEPS, limited, measure_behind_http

TUNING = (
    "system.enableEagerWorkflowStart=true",
    "system.enableActivityEagerExecution=true",
    "history.transferProcessorMaxPollRPS=10000",  # at its default of 20, every job takes 50 ms
)


@activity.defn
async def nothing(number: int) -> int:
    return number


@workflow.defn
class Case:
    """A local activity would be faster, but its result is not stored before the next one begins."""

    @workflow.run
    async def run(self, number: int, steps: int) -> int:
        limit = timedelta(minutes=1)
        return sum(
            [
                await workflow.execute_activity(nothing, number, start_to_close_timeout=limit)
                for _ in range(steps)
            ]
        )


async def main() -> None:
    async def accept(number: int, steps: int = 1) -> Awaitable[int]:
        started = await server.client.start_workflow(
            Case.run, args=[number, steps], id=uuid.uuid4().hex, task_queue="work", request_eager_start=True
        )
        return started.result()

    async def case(number: int) -> int:
        return await (await accept(number, STEPS))

    settings = ["--sqlite-pragma=journal_mode=WAL", "--sqlite-pragma=synchronous=FULL"]
    settings += [f"--dynamic-config-value={it}" for it in TUNING]
    server = await WorkflowEnvironment.start_local(
        dev_server_existing_path=shutil.which("temporal"),
        dev_server_database_filename=f"{sys.argv[2]}/temporal.db",
        dev_server_log_level="error",
        dev_server_extra_args=settings,
    )
    unboxed = UnsandboxedWorkflowRunner()
    async with (
        server,
        Worker(
            server.client, task_queue="work", workflows=[Case], activities=[nothing], workflow_runner=unboxed
        ),
    ):
        await measure_behind_http(lambda cases: limited(case, cases), accept)


uvloop.run(main())
