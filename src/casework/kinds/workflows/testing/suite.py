"""Run a workflow's tests, and compare what happened with what they expect."""

import asyncio
import json
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any

from pydantic import BaseModel

from casework.core.model import limits
from casework.core.model.errors import CaseworkError
from casework.core.model.text import clean, count
from casework.kinds.workflows.language.environment import WorkflowEnvironment
from casework.kinds.workflows.language.formulas import ExpressionFailed, Formula, read
from casework.kinds.workflows.language.workflow import Test, Workflow
from casework.kinds.workflows.models import Report, TestResult
from casework.kinds.workflows.testing.mock_backend import BadMock, MockBackend, MockOutcome

_MOST_FAILURES = 10
_SHOWN_CHARS = 300
_ABSENT = object()


class Tested(BaseModel):
    verdict: TestResult
    reached: list[str]


async def run_tests(workflow: Workflow, environment: WorkflowEnvironment) -> Report:
    """Run the tests of a workflow whose check is clean."""
    return report_of(workflow, [await run_test(workflow, test, environment) for test in workflow.tests])


async def run_test(workflow: Workflow, test: Test, environment: WorkflowEnvironment) -> Tested:
    written = test.written
    backend = MockBackend(environment, test.mocks, written.started_at)
    try:
        async with asyncio.timeout(limits.TEST_SECONDS):
            await asyncio.sleep(0)
            outcome = await backend.run(workflow, written.inputs, written.items)
        failures = list(_failures(workflow, test, backend, outcome))
    except BadMock as error:
        failures = [str(error)]
    except TimeoutError:
        failures = [f"It takes longer than {limits.TEST_SECONDS} s. Give it less to do."]
    verdict = TestResult(
        name=written.name,
        passed=not failures,
        failures=[clean(it, 1_000) for it in failures[:_MOST_FAILURES]],
        line=workflow.document.position(test.place)[0] + 1,
    )
    return Tested(verdict=verdict, reached=sorted(backend.ran & workflow.by_id.keys()))


def report_of(workflow: Workflow, tested: Iterable[Tested]) -> Report:
    verdicts, reached = [], set()
    for it in tested:
        verdicts.append(it.verdict)
        reached.update(it.reached)
    passed = sum(verdict.passed for verdict in verdicts)
    unreached = [name for name in workflow.by_id if name not in reached]
    return Report(passed=passed, failed=len(verdicts) - passed, cases=verdicts, unreached=unreached)


def _failures(workflow: Workflow, test: Test, backend: MockBackend, outcome: MockOutcome) -> Iterator[str]:
    expect, error = test.expect, next(iter(outcome.errors), None)
    if expect.status not in (None, outcome.status):
        yield f"status: expected {expect.status}, got {outcome.status}" + (
            f", with: {error}" if error else ""
        )
    if expect.error is not None and not any(expect.error in it for it in outcome.errors):
        yield f"error: expected one with {_shown(expect.error)}, got {_shown(error) if error else 'none'}"
    if error and expect.status is None and expect.error is None:
        yield f"error: expected none, got {_shown(error)}"
    if "output" in expect.model_fields_set:
        yield from _differences("output", expect.output, outcome.output)
    yield from (
        f"ran: expected {name!r} to run, and it did not" for name in expect.ran if name not in backend.ran
    )
    yield from (
        f"skipped: expected {name!r} to be skipped, and it ran"
        for name in expect.skipped
        if name in backend.ran
    )
    if expect.undone is not None:
        yield from _differences("undone", expect.undone, backend.undone)
    for name, wanted in expect.arguments.items():
        yield from _other_arguments(name, wanted, backend.calls[name])
    calls = (
        {name: backend.calls[name] for name in (*workflow.by_id, *backend.calls)} if test.assertions else {}
    )
    facts = {"status": outcome.status, "output": outcome.output, "error": error, "inputs": outcome.inputs}
    for assertion in test.assertions:
        yield from _untrue(assertion, facts | {"steps": outcome.results, "calls": calls})


def _other_arguments(name: str, wanted: Any, calls: list[dict[str, Any]]) -> Iterator[str]:
    expected = wanted if isinstance(wanted, list) else [wanted] * max(len(calls), 1)
    if len(expected) != len(calls):
        yield f"with.{name}: expected {count(len(expected), 'call')}, got {len(calls)}"
    for number, (some, actual) in enumerate(zip(expected, calls, strict=False)):
        subject = f"with.{name}" + (f"[{number}]" if len(calls) > 1 else "")
        for argument, value in some.items():
            yield from _differences(f"{subject}.{argument}", value, actual.get(argument, _ABSENT))


def _untrue(assertion: Formula, facts: dict[str, Any]) -> Iterator[str]:
    try:
        if (value := assertion.evaluate(facts)) is not True:
            seen = {}
            for path in assertion.paths:
                with suppress(CaseworkError):
                    seen[path.text] = f"; {path.text} is {_shown(read(path, facts))}"
            yield f"assert: expected {assertion.source} to be true, got {_shown(value)}" + "".join(
                seen.values()
            )
    except ExpressionFailed as error:
        yield f"assert: {error}"


def _differences(subject: str, expected: Any, actual: Any) -> Iterator[str]:
    if isinstance(expected, dict) and isinstance(actual, dict):
        for name in expected | actual:
            yield from _differences(
                f"{subject}.{name}", expected.get(name, _ABSENT), actual.get(name, _ABSENT)
            )
    elif isinstance(expected, list) and isinstance(actual, list) and len(expected) == len(actual):
        for number, pair in enumerate(zip(expected, actual, strict=True)):
            yield from _differences(f"{subject}[{number}]", *pair)
    elif expected != actual or isinstance(expected, bool) != isinstance(actual, bool):
        yield f"{subject}: expected {_shown(expected)}, got {_shown(actual)}"


def _shown(value: Any) -> str:
    return "nothing" if value is _ABSENT else clean(json.dumps(value, ensure_ascii=False), _SHOWN_CHARS)
