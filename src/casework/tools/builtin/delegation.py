"""The tools that hand work to a job of another agent."""

from typing import Any

from pydantic_core import to_jsonable_python

from casework.tools.tool import Arguments, BuiltIn, Options, ToolUse, Values


class _Delegation(BuiltIn):
    defaults = Options(effect="delegate")
    whom: str
    what: str

    async def perform(self, use: ToolUse) -> Any:
        it = dict(self.accept(use.arguments))
        result = await use.case.delegate(use.title, it[self.whom], it[self.what], key=use.key)
        return to_jsonable_python(result, bytes_mode="base64", inf_nan_mode="null")


class _AgentJob(Arguments):
    agent: str
    """Its slug."""
    input: Any = {}
    """The values of its launch form."""


class RunAgent(_Delegation):
    """Start a job of another agent in this mission, and give its result. Its cost counts as this step's."""

    name, takes, literal = "agent.run", _AgentJob, ("agent",)
    whom, what = "agent", "input"


class _WorkflowJob(Arguments):
    workflow: str
    """Its name."""
    inputs: Values = {}


class RunWorkflow(_Delegation):
    """Run another workflow as a job, and give its output. A test runs it too, unless it is mocked."""

    name, takes, literal = "workflow.run", _WorkflowJob, ("workflow",)
    whom, what = "workflow", "inputs"


DELEGATIONS = {tool.name: tool for tool in (RunAgent, RunWorkflow)}
