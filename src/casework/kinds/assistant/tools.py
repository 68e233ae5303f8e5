"""The assistant's tools. Each reads only the context, by name, and changes nothing."""

import asyncio
import inspect
import re
from abc import abstractmethod
from typing import Annotated, Any, ClassVar, NamedTuple

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from casework.core.model import json_text, limits
from casework.core.model.conversation import Part, Result, told
from casework.core.model.errors import CaseworkError, Invalid, NotFound
from casework.core.model.text import clean, clean_title, count, suggest
from casework.kinds.assistant.context import Context
from casework.kinds.assistant.models import Activity, Proposal
from casework.kinds.workflows.differences import tests_touched
from casework.kinds.workflows.language.checker import check
from casework.kinds.workflows.language.compiler import compile_workflow
from casework.kinds.workflows.language.environment import WorkflowEnvironment
from casework.kinds.workflows.language.workflow import Workflow
from casework.kinds.workflows.models import Report
from casework.kinds.workflows.testing.suite import run_tests
from casework.kinds.workflows.texts import text_of
from casework.llm.call_settings import ToolSpec

_FOUND, _LISTED = 8, 30


class ToolContext(NamedTuple):
    context: Context
    environment: WorkflowEnvironment
    base: str
    """This is the person's workflow, or the empty string."""
    proposed: str


class ToolOutcome(NamedTuple):
    text: str
    """The model is given this."""
    gist: str
    """The person is shown this."""
    failed: bool = False
    tests: Report | None = None
    proposal: Proposal | None = None


class Used(BaseModel):
    result: Result
    activity: Activity
    tests: Report | None
    proposal: Proposal | None


class _Tool(BaseModel):
    model_config = ConfigDict(extra="forbid", use_attribute_docstrings=True)

    tool: ClassVar[str]

    @abstractmethod
    async def run(self, tool_context: ToolContext) -> ToolOutcome: ...


class _Search(_Tool):
    """Find tools and agents by words, with their arguments and results. An empty query lists all names."""

    tool = "search_catalog"
    query: Annotated[str, Field(max_length=limits.TITLE_CHARS)]

    async def run(self, tool_context: ToolContext) -> ToolOutcome:
        entries: dict[str, dict[str, Any]] = {
            it.name: it.model_dump(exclude={"plugin", "for_models"})
            for plugin in tool_context.context.plugins
            for it in plugin.tools
        } | {
            it.slug: {"agent": it.slug, "description": it.description, "input": it.input_schema}
            | {"resources": [resource.model_dump() for resource in it.resources]}
            for it in tool_context.context.agents
        }
        words = set(re.findall(r"[^\W_]{2,}", self.query.lower()))
        scores = {
            name: sum(3 * (word in name.lower()) + (word in it["description"].lower()) for word in words)
            for name, it in entries.items()
        }
        found = sorted(filter(scores.__getitem__, entries), key=lambda name: -scores[name])
        lines = [json_text.dump(entries[name]) for name in found[:_FOUND]]
        if others := found[_FOUND:] if found else list(entries):
            lines.append(f"{'Also' if found else 'There are'}: {', '.join(others)}.")
        return ToolOutcome("\n".join(lines), f"Searched the catalog for “{self.query}”")


class _ReadDoc(_Tool):
    """Read `guide`, or the manifest and README of the plugin with this name."""

    tool = "read_doc"
    name: str

    async def run(self, tool_context: ToolContext) -> ToolOutcome:
        docs = {
            it.name: f"{it.model_dump_json(include={'title', 'description', 'version', 'problem'})}\n"
            f"Tools: {', '.join(tool.name for tool in it.tools)}\n\n{it.readme}"
            for it in tool_context.context.plugins
        }
        docs["guide"] = tool_context.context.guide
        if self.name not in docs:
            raise NotFound(f"There is no document {self.name!r}. {suggest(self.name, docs)}")
        return ToolOutcome(docs[self.name], f"Read the document {self.name}")


class _ReadWorkflow(_Tool):
    """Read the text of a published workflow."""

    tool = "read_workflow"
    name: str

    async def run(self, tool_context: ToolContext) -> ToolOutcome:
        if self.name not in (known := tool_context.environment.workflows):
            raise NotFound(f"There is no workflow {self.name!r}. {suggest(self.name, known)}")
        return ToolOutcome(known[self.name].document.text, f"Read the workflow {self.name}")


class _Validate(_Tool):
    """Find every fault in a workflow, without running its tests."""

    tool = "validate_workflow"
    spec: str | dict[str, Any] = Field(json_schema_extra=lambda schema: _as_text(schema))
    """The whole workflow with its tests, as YAML."""

    async def run(self, tool_context: ToolContext) -> ToolOutcome:
        workflow = await asyncio.to_thread(compile_workflow, text_of(self.spec), "workflow")
        if faults := await asyncio.to_thread(check, workflow, tool_context.environment):
            lines = workflow.document.lines
            listed = [
                f"{it}\n    {clean(''.join(lines[it.line - 1 : it.line]).strip(), 200)}" for it in faults
            ]
            gist = f"The check found {count(len(faults), 'fault')}"
            return ToolOutcome(
                "\n".join([f"{gist}:", *listed[:_LISTED]]), f"{gist}. {faults[0].message}", True
            )
        return await self.go_on(tool_context, workflow)

    async def go_on(self, tool_context: ToolContext, workflow: Workflow) -> ToolOutcome:
        return ToolOutcome("It has no faults.", "The check found no fault")


class _RunTests(_Validate):
    """Check a workflow and run its tests, on their mocks."""

    tool = "run_tests"

    async def go_on(self, tool_context: ToolContext, workflow: Workflow) -> ToolOutcome:
        if not workflow.tests:
            raise Invalid("It has no tests. Add some under `tests`.")
        report = await run_tests(workflow, tool_context.environment)
        gist, failed = f"{report.passed:,} of {count(len(report.cases), 'test')} passed", bool(report.failed)
        lines = [f"FAILED {it.name}: {failure}" for it in report.cases for failure in it.failures][:_LISTED]
        lines += [f"No test reached: {', '.join(report.unreached)}"] if report.unreached else []
        return ToolOutcome("\n".join([f"{gist}.", *lines]), gist, failed, report)


class _Submit(_RunTests):
    """Propose a workflow, which ends your turn. With a fault or a failed test, it comes back."""

    tool = "submit_workflow"
    # A long summary is cut and not refused, since llama.cpp cannot follow a schema with a large `maxLength`.
    summary: Annotated[str, Field(min_length=1)]
    """For the person."""

    async def go_on(self, tool_context: ToolContext, workflow: Workflow) -> ToolOutcome:
        tested = await super().go_on(tool_context, workflow)
        if tested.failed or tested.tests is None:
            return tested
        published = tool_context.environment.workflows.get(workflow.name)
        base = tool_context.base or (published.document.text if published else "")
        changed, removed = await asyncio.to_thread(
            tests_touched, base or tool_context.proposed, workflow.document.text
        )
        proposal = Proposal(
            spec=workflow.document.text,
            summary=clean(self.summary, limits.INSTRUCTION_CHARS),
            base=base,
            changed_tests=changed,
            removed_tests=removed,
            tests=tested.tests,
        )
        return ToolOutcome(
            f"It was proposed. {tested.text}", f"Proposed it: {tested.gist}", False, tested.tests, proposal
        )


def _as_text(schema: dict[str, Any]) -> None:
    """Accept a workflow as text or as an object. Models are asked for text, which keeps comments."""
    schema.pop("anyOf")
    schema["type"] = "string"


def _spec_of(tool: type[_Tool]) -> ToolSpec:
    schema = {key: it for key, it in tool.model_json_schema().items() if key not in ("title", "description")}
    return ToolSpec(tool.tool, inspect.getdoc(tool) or "", schema)


_TOOLS = {it.tool: it for it in (_Search, _ReadDoc, _ReadWorkflow, _Validate, _RunTests, _Submit)}
SPECS = list(map(_spec_of, _TOOLS.values()))


async def use(tool_context: ToolContext, call: Part) -> Used:
    """Run one tool call. Whatever is wrong with the call is its result."""
    try:
        outcome = await _accepted(call).run(tool_context)
    except CaseworkError as error:
        outcome = ToolOutcome(str(error), str(error), True)
    refused = "It was not proposed. " if outcome.failed and call.name == _Submit.tool else ""
    return Used(
        result=told(call, clean(refused + outcome.text, limits.VALUE_BYTES), failed=outcome.failed),
        activity=Activity(
            tool=clean_title(call.name), text=clean_title(refused + outcome.gist), failed=outcome.failed
        ),
        tests=outcome.tests,
        proposal=outcome.proposal,
    )


def _accepted(call: Part) -> _Tool:
    if call.name not in _TOOLS:
        raise NotFound(f"There is no tool {call.name!r}. {suggest(call.name, _TOOLS)}")
    try:
        return _TOOLS[call.name].model_validate(json_text.parse(f"The input of {call.name}", call.text))
    except ValidationError as error:
        raise Invalid.from_pydantic(f"The input of {call.name} is not valid", error.errors()) from None
