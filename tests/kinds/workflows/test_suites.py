"""The tests in a workflow's file."""

import re

import pytest

from casework.core.model import limits
from casework.kinds.workflows import texts
from support.workflows import failures_of, named, report_on

ORDERS = """
inputs: {orders: {type: array, default: [7]}}
cases: {each: "${{ inputs.orders }}"}
steps:
  - id: lookup
    uses: http.request
    retries: 1
    with: {url: "https://shop.example/${{ item }}", headers: {key: "${{ secrets.key }}"}}
  - {id: approve, if: steps.lookup.body > 100, uses: human.ask}
  - {id: rest, uses: time.sleep, with: {days: 30}}
output: {total: "${{ steps.lookup.body }}"}
"""
SMALL, LARGE, DOWN = "{result: {body: 20}}", "{result: {body: 500}}", "{error: It is down}"
TWO = "inputs: {orders: [7, 8]}"

TESTS = {
    f"mocks: {{lookup: {SMALL}}}, expect: {{status: completed, ran: [rest], skipped: [approve]}}": [],
    f"mocks: {{lookup: [{DOWN}, {SMALL}]}}, expect: {{output: [{{total: 20.0}}]}}": [],
    f"mocks: {{lookup: {DOWN}}}, expect: {{status: failed, error: is down}}": [],
    f"{TWO}, mocks: {{lookup: [{DOWN}, {DOWN}, {SMALL}]}}, "
    f"expect: {{status: completed, output: [null, {{total: 20}}]}}": [],
    f"{TWO}, mocks: {{lookup: {SMALL}}}, "
    f"expect: {{with: {{lookup: [{{url: 'https://shop.example/7'}}, {{}}]}}}}": [],
    f"mocks: {{lookup: {SMALL}}}, expect: {{assert: calls.lookup.size() == 1}}": [],
    "inputs: {orders: 7}, expect: {status: failed, error: orders}": [],
    f"mocks: {{lookup: {SMALL}}}, expect: {{output: [{{total: 21, more: 1}}]}}": [
        "output[0].total: expected 21, got 20",
        "output[0].more: expected 1, got nothing",
    ],
    "mocks: {lookup: {result: {body: 1}}}, expect: {output: [{total: true}]}": [
        "output[0].total: expected true, got 1"
    ],
    f"mocks: {{lookup: {SMALL}}}, expect: {{status: failed, error: down}}": [
        "status: expected failed, got completed",
        'error: expected one with "down", got none',
    ],
    f"mocks: {{lookup: {DOWN}}}, expect: {{skipped: [approve]}}": ['error: expected none, got "It is down"'],
    f"mocks: {{lookup: {SMALL}}}, expect: {{ran: [approve], skipped: [rest]}}": [
        "ran: expected 'approve' to run, and it did not",
        "skipped: expected 'rest' to be skipped, and it ran",
    ],
    f"mocks: {{lookup: {SMALL}}}, expect: {{with: {{lookup: {{url: other}}, approve: {{show: 1}}}}}}": [
        'with.lookup.url: expected "other", got "https://shop.example/7"',
        "with.approve: expected 1 call, got 0",
    ],
    f"mocks: {{lookup: {SMALL}}}, expect: {{assert: steps.lookup.body > 50}}": [
        "assert: expected steps.lookup.body > 50 to be true, got false; steps.lookup.body is 20"
    ],
}


@pytest.mark.parametrize("test", TESTS)
async def test_a_report_gives_what_was_expected_and_what_happened(test):
    assert await failures_of(f"{ORDERS}tests: [{{name: t, {test}}}]") == TESTS[test]


@pytest.mark.parametrize(
    ("mocks", "words"),
    [
        (f"lookup: {LARGE}", "'approve' uses human.ask, which reaches outside, and has no mock"),
        ("lookup: []", "'lookup' is called more often than it has mocks"),
        ("lookup: {result: {total: 20}}", "Put the answer under `body`"),
        (f"lookup: {LARGE}, approve: {{result: {{aproved: true}}}}", "Did you mean 'approved'?"),
    ],
)
async def test_a_missing_or_unreal_mock_fails_even_a_test_that_expects_failure(mocks, words):
    lenient = ORDERS.replace("retries: 1", "continue_on_error: true")

    [failure] = await failures_of(
        f"{lenient}tests: [{{name: t, mocks: {{{mocks}}}, expect: {{status: failed}}}}]"
    )

    assert words in failure


async def test_the_report_counts_and_names_the_steps_that_no_test_reached():
    tests = [
        f"  - {{name: {it}, mocks: {{lookup: {SMALL}}}, expect: {{status: {it}}}}}"
        for it in ("completed", "failed")
    ]

    report = await report_on(named("\n".join([f"{ORDERS}tests:", *tests])))

    assert (report.passed, report.failed, report.unreached) == (1, 1, ["approve"])
    assert [(it.name, it.passed, it.line) for it in report.cases] == [
        ("completed", True, 13),
        ("failed", False, 14),
    ]


@pytest.mark.parametrize(
    "text",
    [
        "steps: [{id: outer, each: MANY, steps: [{id: inner, each: MANY, uses: data.set}]}]",
        "cases: {each: MANY}\nsteps: [{id: a, uses: workflow.run, with: {workflow: inner}}]",
    ],
)
@pytest.mark.limit("TEST_SECONDS")
async def test_a_test_that_runs_too_long_is_cut_off(monkeypatch, text):
    monkeypatch.setattr(limits, "TEST_SECONDS", 0.05)
    many = str([0] * 300)
    text = text.replace("MANY", many) + "\ntests: [{name: t, expect: {status: completed}}]"

    failures = await failures_of(text, inner=f"cases: {{each: {many}}}\nsteps: [{{id: a, uses: data.set}}]")

    assert failures == ["It takes longer than 0.05 s. Give it less to do."]


async def test_the_examples_of_the_guide_pass_their_tests():
    first, *rest = re.findall(r"^```yaml\n(.*?)^```", texts.guide(), re.DOTALL | re.MULTILINE)

    for text in (first, *rest, texts.starter("007")):
        report = await report_on(text, **{"order-check": first.partition("\n")[2]})
        assert (report.passed > 0, report.failed, report.unreached) == (True, 0, [])
