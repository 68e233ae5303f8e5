"""The tools that end a turn's pass to wait: for the person, for a worker and for a workflow."""

from collections.abc import Callable
from functools import partial
from typing import Annotated, Any

from pydantic import Field

from casework.core.ledger.rows import StepRow
from casework.core.model import json_text, limits
from casework.core.model.costs import MaxCost
from casework.core.model.status import OPEN, Status
from casework.core.model.text import clean, clean_title
from casework.core.runtime.execution import delegation
from casework.core.runtime.execution.function_steps import StepOptions
from casework.core.runtime.execution.gate_check import GateCheck, is_held, wait_at_gate
from casework.core.runtime.execution.names import Name
from casework.core.runtime.execution.passes import Pass
from casework.core.runtime.execution.supervisor import WaitReason
from casework.core.runtime.execution.tool_calls import CallableTool
from casework.core.runtime.project.definition import AgentDefinition
from casework.kinds.chat import grants
from casework.kinds.chat.grants import Grant
from casework.kinds.chat.models import ASK_USER, SPAWN_AGENT, WorkerSpec
from casework.kinds.chat.store import queries, transcripts, workers
from casework.kinds.chat.worker_reports import report_on
from casework.llm.call_settings import ToolSpec
from casework.tools.catalog import Catalog
from casework.tools.steps import name_for_models

Text = Annotated[str, Field(min_length=1, max_length=limits.MESSAGE_CHARS)]

_NO_TERMS = StepOptions.of(None, 0, None, False, None)


def ask_user(question: Text) -> str:
    """Ask the person something that you cannot go on without, and get their answer."""
    return question


def spawn_agent(
    name: Annotated[str, Field(min_length=1, description="A few words, for the person.")],
    instructions: Annotated[Text, Field(description="The whole task, and what to deliver.")],
    methodology: Annotated[str | None, Field(description="One of your skills.")] = None,
    tools: Annotated[
        Annotated[list[str], Field(max_length=limits.TOOLS)] | None,
        Field(description="Those of your tools and integrations that it needs."),
    ] = None,
) -> dict[str, Any]:
    """Hand a task that deserves a context of its own to a worker, and get its result.

    Use it for open research, bulk extraction or a long document. The worker sees only `instructions`,
    never this conversation, and cannot ask anybody. It can always list and read the thread's files. Every
    other tool, write_file and run_code too, it has only if you name it. Several calls in one reply run at
    the same time.
    """
    return {"name": name, "instructions": instructions, "methodology": methodology, "tools": tools or []}


class AskUser(CallableTool):
    """The tool that asks the person.

    The question is in no inbox, since a thread is private, and the next message answers it.
    """

    def __init__(self) -> None:
        super().__init__(ask_user, ASK_USER, ask_user.__doc__ or "", _NO_TERMS)

    async def perform(
        self, run: Pass, name: Name, digest: str, step: StepRow | None, function: Callable[[], Any]
    ) -> None:
        if step is None:
            await run.check_open()
            with run.supervisor.busy():
                await run.save(
                    run.new_step(name, digest, effect=ASK_USER, status=Status.AWAITING, attempts=1)
                )
        await run.supervisor.park(WaitReason(for_person=True))


class Spawn(CallableTool):
    """The tool that spawns a worker. `grant` gives what the agent may use at the moment."""

    def __init__(self, grant: Callable[[], Grant], catalog: Catalog, deadline: int) -> None:
        super().__init__(spawn_agent, SPAWN_AGENT, " ".join((spawn_agent.__doc__ or "").split()), _NO_TERMS)
        self._grant, self._catalog, self._deadline = grant, catalog, deadline

    async def perform(
        self, run: Pass, name: Name, digest: str, step: StepRow | None, function: Callable[[], Any]
    ) -> None:
        # No budget holds this step back: they hold back the worker's.
        gate_check = GateCheck(run, asked := function(), digest, MaxCost(0))
        if step is not None and is_held(run, step):
            await wait_at_gate(run, step)
        await run.check_open()
        with run.supervisor.busy():
            if step is None or (step.status == Status.PENDING and step.result is None):
                step = step or run.new_step(name, digest, activity="delegation", effect=SPAWN_AGENT)
                step = await gate_check.begin(step, None, workers.spawn, self._charter(**asked))
            if step.status == Status.AWAITING:
                await wait_at_gate(run, step)
            await gate_check.review(step._replace(result=step.result or await self._result(run, step)))

    def _charter(self, name: str, instructions: str, methodology: str | None, tools: list[str]) -> WorkerSpec:
        grant, dropped = grants.for_worker(self._grant(), tools, methodology, self._catalog)
        return WorkerSpec(
            name=clean_title(name),
            instructions=clean(instructions, limits.MESSAGE_CHARS),
            methodology=next(iter(grant.skills), None),
            tools=list(grant.tools),
            dropped=dropped,
            deadline=self._deadline,
        )

    async def _result(self, run: Pass, step: StepRow) -> str:
        worker_id, status, worker_spec = await run.read(queries.worker_of, step.id)
        if status in OPEN:
            if run.now() < (deadline := WorkerSpec.model_validate_json(worker_spec).deadline):
                await run.supervisor.park(WaitReason(until=deadline))
            await run.write(workers.time_out, worker_id)
        return json_text.dump(report_on(await run.read(transcripts.worker, worker_id)))


class StartWorkflow(CallableTool):
    def __init__(self, workflow: AgentDefinition) -> None:
        about = f"Run the workflow {workflow.title!r}, and get its output. {workflow.description}".strip()
        super().__init__(dict, name_for_models(grants.WORKFLOW + workflow.slug), about, _NO_TERMS)
        self._workflow = workflow

    @property
    def spec(self) -> ToolSpec:
        return ToolSpec(self.name, self._description, self._workflow.job.form.schema)

    def with_values(self, values: Any) -> Callable[[], Any]:
        self._workflow.job.form.accept(f"The input of {self.name}", values)
        return partial(dict, values)

    async def perform(
        self, run: Pass, name: Name, digest: str, step: StepRow | None, function: Callable[[], Any]
    ) -> None:
        titled = name._replace(title=self._workflow.title)
        await delegation.delegate(run, titled, digest, step, self._workflow.slug, function())
