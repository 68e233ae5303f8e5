"""Making a test of a case that has run."""

import pytest

from casework.core.model.errors import Conflict
from casework.features.settings import service as settings
from casework.kinds.workflows import recorded_tests
from casework.kinds.workflows.language.yaml_text import Document
from casework.kinds.workflows.testing.recording import with_test
from support.listener import listening
from support.workflows import named, report_on

SECRET = "s3cret-of-the-shop"
ORDERS = """
    # A comment that stays.
    inputs: {orders: {type: array}, shop: {type: string}}
    cases: {each: "${{ inputs.orders }}", title: "Order ${{ item }}"}
    steps:
      - id: lines
        each: [x, y]
        concurrency: 2
        uses: http.request
        with: {url: "${{ inputs.shop }}/${{ item }}/${{ it }}", headers: {key: "${{ secrets.key }}"}}
      - {id: ask, uses: human.ask}
      - {id: never, if: false, uses: human.ask}
    output: {paths: "${{ steps.lines.map(it, it.body.path) }}", approved: "${{ steps.ask.approved }}"}
"""


def shop(request, _):
    body = {"path": request.path, "echo": request.headers["key"], "access_token": "of the customer"}
    return 404 if "gone" in request.path else 200, body


async def test_a_completed_and_a_failed_case_become_tests_that_pass_and_hold_no_secret(world):
    await world.load(
        {"casework.toml": "http.allowed_hosts = ['127.0.0.1']", "workflows/a.yaml": named(ORDERS)}
    )
    await settings.change(world.owner, "subject", None, {"key": SECRET})
    with listening(shop) as url:
        await world.launch("subject", orders=["007", "gone"], shop=url)
    found = await world.cases()
    with pytest.raises(Conflict, match="is awaiting"):
        await recorded_tests.add_to_draft(world.owner, found[0].id)
    await world.answer()

    for case in (*found, found[0]):
        draft = await recorded_tests.add_to_draft(world.owner, case.id)

    report, (completed, failed, _) = await report_on(draft.source), Document(draft.source, "").value["tests"]
    assert [(it.name, it.passed) for it in report.cases] == [
        (it, True) for it in ("Order 007", "Order gone", "Order 007 (2)")
    ]
    assert (completed["inputs"]["orders"], completed["expect"]["skipped"]) == (["007"], ["never"])
    assert completed["expect"]["output"] == [{"paths": ["/007/x", "/007/y"], "approved": True}]
    assert (failed["expect"]["status"], "404" in failed["expect"]["error"]) == ("failed", True)
    assert draft.source.startswith(named(ORDERS))
    assert [it for it in (SECRET, "of the customer") if it in draft.source] == []
    changed = draft.source.replace("${{ steps.ask.approved }}", "${{ !steps.ask.approved }}")
    assert (await report_on(changed)).failed == 2


@pytest.mark.parametrize(
    "text",
    [
        "name: w",
        "tests:\nname: w",
        "tests: []\n# About the name\nname: w\n",
        "tests:\n- name: old\n\n# About the name\nname: w",
        "name: w\ntests:\n    -   name: old  # a comment\n",
        "name: w\ntests: [{name: old}]",
        "{name: w, tests: [{name: old}]}",
    ],
)
def test_a_test_is_added_to_any_layout(text):
    before, changed = Document(text, "").value, with_test(text, "New", {"expect": {"output": "no"}})

    added = {"name": "New", "expect": {"output": "no"}}
    assert Document(changed, "").value == before | {"tests": [*(before.get("tests") or []), added]}
    assert changed.count("#") == text.count("#")
