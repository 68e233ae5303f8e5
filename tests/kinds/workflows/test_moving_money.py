"""The guide's workflows for money and for paging, run for real."""

import re
from importlib.resources import files

import pytest

from casework.core.workspace.uploads import upload
from casework.features.inbox import service as inbox
from casework.testing._people import Reviewers
from support.listener import listening

GUIDE = files("casework.kinds.workflows").joinpath("guide.md").read_text()
TEAM = [f"{name}@casework.example" for name in ("ana", "ben", "cem")]


async def load(world, name, url):
    [text] = re.findall(rf"```yaml\n(name: {name}\n.*?)```", GUIDE, re.DOTALL)
    await world.load({"workflows/it.yaml": text, "casework.toml": f"[connections.erp]\nbase_url = '{url}'"})
    assert world.workspace.registry.problems == []


@pytest.mark.slow
async def test_a_failed_payment_is_undone_and_the_invoice_is_paid_once(world):
    seen, reviewers = [], Reviewers(world.owner, world.workspace.default_mission_id)

    def erp(request, _):
        seen.append(f"{request.command} {request.path}")
        return 402 if len(seen) == 2 else 200, {"id": len(seen)}

    async def answer(address, values):
        [question] = await world.questions()
        await inbox.answer(await reviewers.actor(address), question.step_id, values)
        return await world.settle()

    async def check():
        await world.launch("pay-invoice", scan=dict(await upload(world.owner, "scan.pdf", b"%PDF-")))
        return await answer(TEAM[0], {"number": "A7", "total": 90})

    await reviewers.add_groups({"finance": TEAM})
    with listening(erp) as url:
        await load(world, "pay-invoice", url)
        await check()
        assert (await world.questions())[0].terms.exclude == TEAM[:1]
        await answer(TEAM[1], {"approved": True})
        assert (await answer(TEAM[2], {"approved": True})).status == "failed"
        assert seen == ["POST /bookings", "POST /bookings/1/pay", "DELETE /bookings/1"]

        assert ((await world.retry()).result, seen[3:]) == (
            "paid",
            ["POST /bookings", "POST /bookings/4/pay"],
        )
        assert (await check()).result == "duplicate"


@pytest.mark.limit("WHILE_ROUNDS")
@pytest.mark.parametrize("pages", [3, 101])
@pytest.mark.slow
async def test_while_reads_every_page_up_to_its_bound(lite, pages):
    def erp(request, _):
        return 200, {"rows": [1, 2], "more": request.path != f"/suppliers?page={pages}"}

    with listening(erp) as url:
        await load(lite, "all-suppliers", url)
        job = await lite.launch("all-suppliers")
    assert job.result == 6 if pages == 3 else "still true after 100 rounds" in (await lite.cases())[0].error


async def test_on_error_lets_the_case_go_on_and_an_update_renames_it(lite):
    job = await lite.run_workflow("""
        steps:
          - id: risky
            uses: code.run
            with: {code: 1 / 0}
            on_error:
              - {id: rename, uses: data.update_case, with: {title: Looked after}}
        output: ${{ errors.risky.contains('division') }}
    """)
    assert (job.result, (await lite.cases())[0].title) == (True, "Looked after")


@pytest.mark.parametrize(
    ("step", "words"),
    [
        ("{id: a, uses: human.ask, undo: {uses: data.set}}", "can neither have an undo nor be one"),
        ("{id: a, uses: data.set, undo: {uses: http.request}}", "needs `url`"),
        ("{id: a, uses: data.set, while: 'true', each: [1]}", "does not go with"),
        ("{id: a, uses: data.set, while: 'true', max_rounds: 1001}", "1000"),
        ("{id: a, end: {output: '${{ case.answered_by.a }}'}}", "that uses human.ask"),
        ("{id: a, uses: http.request, with: {url: /bookings}}", "must begin with http"),
    ],
)
async def test_the_check_knows_the_keys(lite, step, words):
    await lite.load({"workflows/it.yaml": f"name: it\nsteps: [{step}]"})
    assert words in str(lite.workspace.registry.problems)
