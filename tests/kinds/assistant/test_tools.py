"""The assistant's tools."""

import json

import pytest

from casework.core.model.conversation import Part
from casework.kinds.assistant import tools
from casework.kinds.assistant.context import Context
from casework.kinds.workflows.language.yaml_text import Document
from casework.kinds.workflows.published import WorkflowStore
from support.assisting import doubling
from support.server import ROOT
from support.workflows import named

IBAN = {f"plugins/iban/{it.name}": it.read_text() for it in ROOT.glob("examples/plugins/iban/*.*")}
OUTER = """
    steps: [{id: inner, uses: workflow.run, with: {workflow: inner, inputs: {n: 3}}}]
    output: ${{ steps.inner }}
    tests: [{name: t, expect: {output: 6}}]
"""


@pytest.fixture
async def context(lite):
    await lite.load(IBAN | {"workflows/inner.yaml": doubling(name="inner")})
    return Context.model_validate_json(Context.take(lite.workspace.service(WorkflowStore)).model_dump_json())


@pytest.fixture
def use(lite, context):
    async def call(tool, base="", **arguments):
        desk = tools.ToolContext(
            context, await context.environment(lite.workspace.service(WorkflowStore)), base, ""
        )
        return await tools.use(desk, Part(kind="call", name=tool, text=json.dumps(arguments)))

    return call


async def test_it_finds_and_reads_by_name_and_by_nothing_else(use):
    found = (await use("search_catalog", query="check an IBAN")).result.text
    assert list(json.loads(found.split("\n")[0])["arguments"]["properties"]) == ["iban"]
    assert "http.request" in (await use("search_catalog", query="")).result.text
    assert "ISO 13616" in (await use("read_doc", name="iban")).result.text
    assert "## Expressions" in (await use("read_doc", name="guide")).result.text
    assert (await use("read_workflow", name="inner")).result.text == doubling(name="inner")

    for tool, name in (("read_doc", "plugins/iban/README.md"), ("read_workflow", "workflows/inner.yaml")):
        assert (await use(tool, name=name)).result.text.startswith("There is no")
    assert "Did you mean 'read_doc'?" in (await use("read_docs", name="guide")).result.text
    assert "name: Field required" in (await use("read_doc", path="guide")).result.text


async def test_it_sees_the_project_as_it_was_when_the_context_was_taken(lite, use):
    await lite.load({"workflows/inner.yaml": doubling(5, "inner"), "plugins/iban/plugin.toml": None})
    checking = named("steps: [{id: a, uses: iban.check, with: {iban: x}}]")

    assert (await use("run_tests", spec=named(OUTER))).tests.passed == 1
    assert (await use("validate_workflow", spec=checking)).result.text == "It has no faults."
    assert (
        "needs `iban`" in (await use("validate_workflow", spec=checking.replace("iban: x", ""))).result.text
    )


@pytest.mark.parametrize(
    ("spec", "words"),
    [
        (doubling().replace("data.set", "data.sett"), "workflow:3:23: There is no tool 'data.sett'"),
        (doubling().partition("tests")[0], "It has no tests"),
        (doubling(3), "FAILED doubles: output: expected 4, got 6"),
        ("#" * 3_000_000, "2 MiB"),
    ],
    ids=["faulty", "untested", "failing", "large"],
)
async def test_a_submission_that_will_not_do_comes_back_with_the_reasons(use, spec, words):
    used = await use("submit_workflow", spec=spec, summary="Done")

    assert (used.proposal, used.result.failed, words in used.result.text) == (None, True, True), (
        used.result.text
    )


async def test_a_proposal_points_out_the_tests_that_it_changed_or_removed(use):
    test = "  - {name: %s, inputs: {n: 1}, expect: {%s}}\n"
    base = doubling(more=test % ("weakened", "output: 2") + test % ("dropped", "output: 2"))
    spec = Document(doubling(more=test % ("weakened", "ran: [a]") + test % ("new", "output: 2")), "").value

    proposal = (await use("submit_workflow", base, spec=spec, summary="Done")).proposal
    published_anew = doubling(name="inner").replace("doubles", "renamed")
    unasked = (await use("submit_workflow", spec=published_anew, summary="Done")).proposal

    assert (proposal.changed_tests, proposal.removed_tests, proposal.tests.passed) == (
        ["weakened"],
        ["dropped"],
        3,
    )
    assert (unasked.base, unasked.removed_tests) == (doubling(name="inner"), ["doubles"])
