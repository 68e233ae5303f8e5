"""A workflow as an agent like any other."""

import asyncio
import json
from collections import OrderedDict
from collections.abc import Sequence
from contextlib import AbstractAsyncContextManager
from functools import partial
from typing import Any

from pydantic import BaseModel, Field, SecretStr, create_model

from casework.core.ledger.queries import jobs
from casework.core.model import ids
from casework.core.model.clock import iso_text, to_datetime
from casework.core.model.schema_forms import attribute_for, model_of, values_of
from casework.core.runtime.api.agent import Agent
from casework.core.runtime.api.case import Case
from casework.core.runtime.api.job import Job
from casework.core.runtime.execution.names import explicit_key
from casework.core.runtime.execution.passes import Pass
from casework.core.runtime.project.definition import AgentDefinition, definition_of
from casework.core.runtime.project.triggers import Mailbox
from casework.kinds.workflows.language.field_warnings import warnings_of
from casework.kinds.workflows.language.formulas import Facts
from casework.kinds.workflows.language.interpolation import as_text
from casework.kinds.workflows.language.interpreter import Branch, Call, Interpreter, items_of
from casework.kinds.workflows.language.workflow import Workflow
from casework.tools.builtin.data import DEFAULT_OUTPUT_TYPE
from casework.tools.catalog import Catalog
from casework.tools.steps import CatalogToolUse

_JOBS_KEPT = 64


def as_agent(workflow: Workflow, catalog: Catalog, version: int) -> AgentDefinition:
    inputs, warnings = _Inputs(workflow), warnings_of(workflow)
    agent = Agent(
        workflow.name,
        title=workflow.title,
        description=workflow.description,
        output_types=[DEFAULT_OUTPUT_TYPE, *(name for _, name in workflow.literal("output.add", "type"))],
        settings=_settings(workflow),
    )
    for name, it in workflow.resources.items():
        agent.resource(name, model_of(it.fields), key=attribute_for(it.key), title=it.title)

    async def interpret(case: Case, given: Facts, item: Any) -> Any:
        run = case._run
        own = {"id": case.id, "title": case.title, "index": ids.number_of(case.id) - 1}
        facts = {"inputs": given, "item": item, "job": _job(run), "case": own}
        return await Interpreter(workflow, _Live(run, catalog), facts).run()

    @agent.case
    async def steps(case: Case, item: Any) -> Any:
        return await interpret(case, await inputs.of(case._run), item)

    if trigger := workflow.mail:

        @agent.case(on=Mailbox(trigger.mailbox, mission=trigger.mission))
        async def message(case: Case, mail: dict[str, Any]) -> Any:
            form = case._run.agent.job.form
            given = form.accept("The inputs from the mail", trigger.inputs.evaluate({"mail": mail}))
            return await interpret(case, values_of(form.load("The inputs from the mail", given)), None)

    async def cases(job: Job, launch: BaseModel) -> Any:
        for warning in warnings:
            job._run.warn(str(warning))
        facts = {"inputs": values_of(launch), "job": _job(job._run)}
        if (plan := workflow.cases) is None:
            return (await job.map(steps, [None], title=job.title))[0].value
        title = plan.title
        results = await job.map(
            steps,
            items_of(plan.each, facts),
            title=None if title is None else lambda item: as_text(title.evaluate(facts | {"item": item})),
            metadata=lambda item: plan.metadata.evaluate(facts | {"item": item}),
            concurrency=plan.concurrency,
        )
        return [result.value for result in results]

    cases.__annotations__["launch"] = workflow.form
    agent.job(cases)
    definition = definition_of(agent)
    definition.version = version
    return definition


class _Live:
    def __init__(self, run: Pass, catalog: Catalog) -> None:
        self._run, self._catalog = run, catalog

    async def perform(self, call: Call) -> Any:
        return await self._use(call).perform(str(call.step.written.uses))

    def lock(self, key: str, step_key: str) -> AbstractAsyncContextManager[None]:
        return Case(self._run).lock(key, step_key=step_key)

    def answered_by(self, call: Call) -> str | None:
        return self._run.steps[explicit_key("ask", call.key)].answered_by

    def _use(self, call: Call) -> CatalogToolUse:
        def undo(run: Pass, result: Any) -> tuple[str, CatalogToolUse]:
            undoing = call.undo(result)
            return str(undoing.step.written.uses), _Live(run, self._catalog)._use(undoing)

        step, reveal = call.step, partial(self._reveal, call) if call.step.has_secrets else None
        given = call.title, call.key, call.arguments, step.options
        return CatalogToolUse(self._run, self._catalog, *given, reveal, undo if step.undo else None)

    def _reveal(self, call: Call) -> dict[str, Any]:
        _ = self._run.settings.filled  # Reading the settings raises an error that names the missing ones.
        return call.with_secrets(self._run.settings.values)

    async def together(self, branches: Sequence[Branch]) -> None:
        async def keeping_the_pass_going(branch: Branch) -> None:
            with self._run.supervisor.busy():
                await branch()

        await asyncio.gather(*map(keeping_the_pass_going, branches))


class _Inputs:
    """A cache of the inputs that the cases of the latest jobs read, since a job's whole input can be very
    large.
    """

    def __init__(self, workflow: Workflow) -> None:
        self._defaults = {name: workflow.inputs[name].get("default") for name in workflow.inputs_of_cases()}
        self._kept: OrderedDict[str, asyncio.Task[Facts]] = OrderedDict()

    async def of(self, run: Pass) -> Facts:
        if not self._defaults:
            return {}
        if (job_id := run.claim.job.id) not in self._kept:
            self._kept[job_id] = asyncio.create_task(self._read(run))
            if len(self._kept) > _JOBS_KEPT:
                self._kept.popitem(last=False)
        self._kept.move_to_end(job_id)
        reading = self._kept[job_id]
        return reading.result() if reading.done() else await asyncio.shield(reading)

    async def _read(self, run: Pass) -> Facts:
        given = json.loads(await run.read(jobs.launch_input, run.claim.job.id))
        return {name: given.get(name, default) for name, default in self._defaults.items()}


def _job(run: Pass) -> Facts:
    job = run.claim.job
    return {"id": job.id, "title": job.title, "started_at": iso_text(to_datetime(job.started_at or 0))}


def _settings(workflow: Workflow) -> type[BaseModel] | None:
    """Return the settings model for a workflow's secrets.

    The secret of its webhook is needed only for that webhook.
    """
    fields: dict[str, Any] = {}
    if workflow.hook is not None:
        about = "With this, the sender signs each call of the webhook."
        optional = Field(default=None, alias=workflow.hook.secret, description=about)
        fields[attribute_for(workflow.hook.secret)] = SecretStr | None, optional
    fields |= {attribute_for(name): (SecretStr, Field(alias=name)) for name in sorted(workflow.secrets)}
    return create_model("Secrets", **fields) if fields else None
