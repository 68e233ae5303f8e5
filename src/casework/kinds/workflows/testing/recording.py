"""Make a test of a case that has run: its inputs, and as mocks what its steps gave."""

import json
import re
from collections import defaultdict
from collections.abc import Iterable
from datetime import datetime
from textwrap import indent
from typing import Any, NamedTuple

from casework.core.ledger.rows import StepRow
from casework.core.model.arguments import without_secrets
from casework.core.model.clock import iso_text
from casework.core.model.errors import Invalid
from casework.core.model.failure import Failure
from casework.core.model.masking import Mask
from casework.core.model.schema_forms import attribute_for
from casework.core.model.status import Status
from casework.core.model.tool_failure import ToolFailed
from casework.kinds.workflows.language.environment import WorkflowEnvironment
from casework.kinds.workflows.language.format import Mock
from casework.kinds.workflows.language.formulas import Formula
from casework.kinds.workflows.language.interpreter import Call
from casework.kinds.workflows.language.workflow import Workflow
from casework.kinds.workflows.language.yaml_text import Document, written
from casework.kinds.workflows.testing.mock_backend import BadMock, MockBackend, MockOutcome, accepted_inputs
from casework.tools.tool import CatalogTool

_KEY = re.compile(r'(?:retired \S+ )?(?!lock|unlock)[\w.]+="([^"]+)"(/\d+)?')
_ERROR_CHARS = 120


class Record(NamedTuple):
    """The record of one case, from which a test is made."""

    job: dict[str, Any]
    case: dict[str, Any]
    inputs: dict[str, Any]
    item: Any
    steps: Iterable[StepRow]


class _Replay(MockBackend):
    """Goes through the case again on its record, which puts the mocks in the order that a test needs."""

    def __init__(
        self, environment: WorkflowEnvironment, steps: Iterable[StepRow], workflow: Workflow
    ) -> None:
        super().__init__(environment, {})
        self._reads_answerers = workflow.reads_answerers
        # The last of a model's calls has its answer.
        self._rows = {found[1]: row for row in steps if (found := _KEY.fullmatch(row.key))}
        self.mocks: defaultdict[str, list[dict[str, Any]]] = defaultdict(list)

    async def perform(self, call: Call) -> Any:
        step, row = call.step, self._rows.get(call.key)
        if row is None or row.status not in (Status.COMPLETED, Status.FAILED):
            return await super().perform(call)  # Its arguments were refused before it became a step.
        tool = self._environment.catalog.find(str(step.written.uses))
        if row.status == Status.FAILED:
            message = Failure.model_validate_json(row.error or "").message
            self.mocks[step.id] += [{"error": message}] * (
                1 + (step.options.over(tool.defaults).retries or 0)
            )
            raise ToolFailed(message)
        result = _as_given(tool, call, json.loads(row.result or "null"))
        if tool.outside:
            self.mocks[step.id].append({"result": result} | self._answerer_of(tool, row))
            self._answerers[step.id] = row.answered_by
        return result

    def _answerer_of(self, tool: CatalogTool, row: StepRow) -> dict[str, str]:
        is_read = self._reads_answerers and tool.name == "human.ask"
        return {"by": row.answered_by} if is_read and row.answered_by else {}


def _as_given(tool: CatalogTool, call: Call, stored: Any) -> Any:
    """Return a step's result as the workflow saw it.

    The ledger keeps a form as it was sent, and a model's answer as Python names its fields.
    """
    if tool.name == "llm.generate" and isinstance(stored, dict):
        stored = {name: stored.get(attribute_for(name)) for name in call.arguments.get("fields") or {}}
    if tool.name == "data.update_case":
        return None
    is_form = tool.name in ("llm.generate", "human.ask", "event.wait")
    return tool.as_real(tool.accept(call.arguments), stored) if is_form else stored


async def test_from(
    workflow: Workflow, environment: WorkflowEnvironment, record: Record, mask: Mask, started_at: datetime
) -> dict[str, Any]:
    replay = _Replay(environment, record.steps, workflow)
    facts = {
        "inputs": accepted_inputs(workflow, record.inputs),
        "item": record.item,
        "job": record.job,
        "case": record.case,
    }
    try:
        await replay.run_case(workflow, facts, MockOutcome())
        test = _for_one_case(workflow, record)
        if any(
            path.names[:2] in (("job",), ("job", "started_at"))
            for it in workflow.formulas
            for path in it.paths
        ):
            test["started_at"] = iso_text(started_at)
        test["mocks"] = {
            name: it[0] if all(other == it[0] for other in it) else it for name, it in replay.mocks.items()
        }
        test = without_secrets(mask.value(test))
        mocks = {
            name: [Mock(**one) for one in it] if isinstance(it, list) else Mock(**it)
            for name, it in test["mocks"].items()
        }
        backend = MockBackend(environment, mocks, started_at if "started_at" in test else None)
        outcome = await backend.run(workflow, test["inputs"], test.get("items"))
    except BadMock as error:
        raise Invalid(
            f"No test can be made of this case, since its record does not fit its workflow: {error}"
        ) from None
    expect: dict[str, Any] = {"status": outcome.status}
    expect |= {"error": outcome.errors[0][:_ERROR_CHARS]} if outcome.errors else {"output": outcome.output}
    expect["ran"] = [name for name in workflow.by_id if name in backend.ran]
    expect["skipped"] = [name for name in workflow.by_id if name not in backend.ran]
    expect["undone"] = backend.undone
    test["expect"] = {key: value for key, value in expect.items() if value or key == "output"}
    return {key: value for key, value in test.items() if value}


def _for_one_case(workflow: Workflow, record: Record) -> dict[str, Any]:
    """Return the job's inputs without the other cases' items."""
    inputs = json.loads(json.dumps(record.inputs))
    if workflow.cases is None:
        return {"inputs": inputs}
    each, read = workflow.cases.each, workflow.inputs_of_cases()
    names = each.only.names if isinstance(each, Formula) and each.only else ()
    if len(names) == 2 and names[0] == "inputs" and names[1] not in read:
        return {"inputs": inputs | {names[1]: [record.item]}}
    for name in inputs.keys() - read:
        if isinstance(inputs[name], list):
            del inputs[name][workflow.inputs.get(name, {}).get("minItems", 0) :]
    return {"inputs": inputs, "items": [record.item]}


def with_test(text: str, title: str, test: dict[str, Any]) -> str:
    """Return the workflow's text with one more test. All else, including its comments, stays as it is."""
    document = Document(text.rstrip("\n") + "\n", "")
    if not isinstance(document.value, dict) or not isinstance(
        tests := document.value.get("tests") or [], list
    ):
        raise Invalid(
            "Your draft of the workflow is not valid YAML, so no test was added. Mend or discard it."
        )
    taken = {it.get("name") for it in tests if isinstance(it, dict) and isinstance(it.get("name"), str)}
    names = (title[:280] + f" ({number})" * (number > 1) for number in range(1, len(taken) + 2))
    test = {"name": next(name for name in names if name not in taken), **test}
    lines, block = document.lines[:-1], written([test])
    first = document.keys.get(("tests",), (len(lines), 0))[0]
    following = (at[0] for place, at in document.keys.items() if len(place) == 1 and at[0] > first)
    end = min(following, default=len(lines))
    while end > first + 1 and (not lines[end - 1].strip() or lines[end - 1].startswith("#")):
        end -= 1
    line, column = document.starts.get(("tests",), (0, 0))
    if tests and lines[line][column] == "-":
        lines[end:end] = indent(block, " " * column).split("\n")[:-1]
    else:
        lines[first:end] = ["tests:", *indent(written([*tests, test]), "  ").split("\n")[:-1]]
    whole = document.value | {"tests": [*tests, test]}
    changed = "\n".join([*lines, ""])
    return changed if Document(changed, "").value == whole else written(whole)
