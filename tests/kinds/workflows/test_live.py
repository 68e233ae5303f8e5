"""Workflows on the real runtime."""

import pytest

from casework.core.ledger.queries.common import PageRequest
from casework.core.model.errors import Invalid
from casework.features.budgets import service as budgets
from casework.features.budgets.models import Allowance
from casework.features.events import service as events
from casework.features.files import service as files
from casework.features.inbox import service as inbox
from casework.features.jobs import service as jobs
from casework.features.resources import service as resources
from casework.features.settings import service as settings
from casework.testing import Reply
from support.mail import Mailbox
from support.models import CLAUDE, scripted
from support.workflows import named

TALLY = {
    "plugins/tally/README.md": "Counts.",
    "plugins/tally/plugin.toml": "[tools.note]\n[tools.meet]",
    "plugins/tally/__init__.py": """
        import asyncio

        from casework import current_step

        noted, barriers = [], {}

        async def note(what: str, failures: int = 0, cost: float = 0) -> int:
            noted.append(what)
            current_step().add_cost(cost)
            if noted.count(what) <= failures:
                raise OSError(f"{what} failed")
            return len(noted)

        async def meet(parties: int) -> None:
            await barriers.setdefault(parties, asyncio.Barrier(parties)).wait()
    """,
}


async def test_a_run_has_a_case_for_each_item_and_goes_on_after_its_answers(world):
    text = """
        inputs: {orders: {type: array, items: {type: integer}}, limit: {type: number, default: 100}}
        cases:
          each: "${{ inputs.orders }}"
          title: "Order ${{ item }}"
          metadata: {large: "${{ item > 100 }}"}
        steps:
          - {id: look_up, uses: tally.note, with: {what: order}}
          - id: approve
            if: item > inputs.limit
            title: Pay ${{ item }}?
            uses: human.ask
            with: {fields: {approved: {type: boolean}, note: {type: string, default: none}}}
          - {id: share, uses: data.set, with: {part: "${{ 1000 / item }}"}}
        output: ["${{ case.index }}", "${{ steps.share.part }}", "${{ steps.approve }}"]
    """
    await world.load(TALLY)

    job = await world.run_workflow(text, orders=[20, 500, 0])

    [question], found = await world.questions(), await world.cases()
    assert (job.status, job.version, question.title) == ("awaiting", 1, "Pay 500?")
    assert [(it.title, it.status, it.metadata["large"]) for it in found] == [
        ("Order 20", "completed", False),
        ("Order 500", "awaiting", True),
        ("Order 0", "failed", False),
    ]
    assert "Line 14, ${{ 1000 / item }}" in found[2].error
    with pytest.raises(Invalid, match="approved"):
        await inbox.answer(world.owner, question.step_id, {"approved": "perhaps"})
    assert (await world.answer()).result == [[0, 50, None], [1, 2, {"approved": True, "note": "none"}], None]
    assert await world.outline(1) == [(it, "completed") for it in ("Look up", "Pay 500?", "Share")]
    with pytest.raises(Invalid, match="orders"):
        await world.launch("subject", orders=["many"])


async def test_loops_and_branches_run_together_and_repeat_nothing_after_a_wait(world):
    text = """
        steps:
          - id: rounds
            each: [a, a, b]
            concurrency: 3
            parallel:
              - {id: meet, uses: tally.meet, with: {parties: 3}}
              - {id: note, uses: tally.note, with: {what: "${{ it }}"}}
              - {id: ask, uses: human.ask, title: "${{ it }} ${{ it_index }}"}
            output: ${{ steps.note }}
          - {id: last, uses: tally.note, with: {what: last}}
        output: ["${{ sum(steps.rounds) }}", "${{ steps.last }}"]
    """
    await world.load(TALLY)
    await world.run_workflow(text)

    assert sorted(it.title for it in await world.questions()) == ["a 0", "a 1", "b 2"]
    assert (await world.answer()).result == [6, 4]


async def test_errors_are_retried_gone_on_from_and_the_same_in_a_later_pass(lite):
    text = """
        steps:
          - {id: flaky, uses: tally.note, retries: 1, with: {what: flaky, failures: 1}}
          - {id: slow, uses: tally.meet, timeout: 10ms, continue_on_error: true, with: {parties: 2}}
          - id: each
            each: [1, 0]
            continue_on_error: true
            uses: tally.note
            with: {what: "n${{ it }}", failures: "${{ it }}"}
          - {id: ask, uses: human.ask}
          - {id: hard, uses: tally.note, with: {what: hard, failures: 1}}
        output:
          - "${{ steps.slow }}"
          - "${{ errors.slow != null }}"
          - "${{ steps.each }}"
          - "${{ errors.each }}"
          - "${{ steps.hard }}"
    """
    await lite.load(TALLY)
    job = await lite.run_workflow(text)
    job = job if job.status == "awaiting" else await lite.skip_timer()

    job = await lite.answer()
    assert (job.status, "hard failed" in job.error) == ("failed", True)
    assert (await lite.retry()).result == [None, True, [None, 4], "n1 failed", 6]


async def test_rules_and_budgets_hold_and_going_on_after_errors_is_no_way_round(lite):
    text = """
        cases: {each: [stop, pause, a, b], concurrency: 1}
        steps:
          - id: pay
            uses: tally.note
            effect: refund
            estimate: 1
            continue_on_error: true
            with: {what: "${{ item }}", cost: 1}
    """
    await lite.load(TALLY)
    await budgets.put(lite.owner, "workspace", Allowance(limit=1))
    await lite.set_rules(
        *(
            {"name": it, "when": f"step.effect == 'refund' && step.args.what == '{it}'", "decision": it}
            for it in ("stop", "pause")
        )
    )

    job = await lite.run_workflow(text)

    assert [it.status for it in await lite.cases()] == ["cancelled", "awaiting", "completed", "awaiting"]
    assert (job.cost, [it.kind for it in await lite.questions()]) == (1, ["rule", "budget"])


async def test_timers_events_and_a_question_that_runs_out(lite):
    text = """
        steps:
          - {id: rest, uses: time.sleep, with: {days: 2}}
          - {id: signed, uses: event.wait, with: {event: signed, fields: {by: {type: string}}}}
          - {id: ask, uses: human.ask, timeout: 3d, with: {default: {approved: false}}}
        output: ["${{ steps.signed.by }}", "${{ steps.ask.approved }}", "${{ job.started_at }}"]
    """
    started = (await lite.run_workflow(text)).started_at
    assert round((lite.next_timer - lite.harness.clock.now()) / 3.6e9) == 48
    await lite.skip_timer()
    await events.deliver(
        lite.owner, "job", lite.job_id, events.Event(name="signed", data={"by": "Ada"}), None
    )
    await lite.settle()

    assert (await lite.skip_timer()).result == ["Ada", False, started.isoformat().replace("+00:00", "Z")]


async def test_a_sub_workflow_and_a_python_agent_are_delegations_whose_costs_count(lite):
    inner = """
        inputs: {what: {type: string}}
        steps:
          - {id: note, uses: tally.note, with: {what: "${{ inputs.what }}", cost: 0.5}}
          - {id: ask, uses: human.ask}
        output: ${{ inputs.what }} done
    """
    doubler = """
        from casework import Agent

        agent = Agent("doubler")

        @agent.job
        async def run(job, launch: dict[str, str]) -> str:
            return launch["text"] * 2
    """
    text = """
        steps:
          - {id: inner, uses: workflow.run, with: {workflow: inner, inputs: {what: a}}}
          - {id: twice, uses: agent.run, with: {agent: doubler, input: {text: "${{ steps.inner }}"}}}
        output: ${{ steps.twice }}
    """
    await lite.load(TALLY | {"workflows/inner.yaml": named(inner, "inner"), "agents/doubler.py": doubler})
    assert (await lite.run_workflow(text)).status == "awaiting"

    job = await lite.answer()

    assert (job.result, job.cost) == ("a donea done", 0.5)
    assert [it.activity for it in await lite.steps()] == ["delegation"] * 2


async def test_resources_outputs_and_email(lite):
    text = """
        resources: {parts: {key: code, fields: {code: {type: string}, in-stock: {type: integer, default: 0}}}}
        steps:
          - id: put
            each: [a, b, c]
            uses: resource.put
            with: {resource: parts, values: {code: "${{ it }}"}}
          - {id: update, uses: resource.update, with: {resource: parts, key: a, values: {in-stock: 5}}}
          - {id: delete, uses: resource.delete, with: {resource: parts, key: b}}
          - {id: get, uses: resource.get, with: {resource: parts, key: b}}
          - {id: list, uses: resource.list, with: {resource: parts, where: {in-stock: 5}}}
          - id: report
            uses: output.add
            with: {type: report, filename: a.md, content: "# ${{ steps.list[0].code }}"}
          - id: mail
            uses: email.send
            with: {to: buyer@shop.example, subject: "Hi\\nBcc: other@shop.example", body: Café}
        output: ["${{ steps.get }}", "${{ steps.list }}", "${{ steps.report.id }}"]
    """
    with Mailbox() as mailbox:
        smtp = {"smtp_host": "127.0.0.1", "smtp_port": mailbox.port, "smtp_security": "none"}
        await settings.change(lite.owner, None, None, smtp | {"mail_from": "casework@shop.example"})
        job = await lite.run_workflow(text)

    assert job.result[:2] == [None, [{"code": "a", "in-stock": 5}]]
    rows = await resources.rows(lite.owner, job.mission_id, "parts", "", PageRequest())
    output, [mail] = await files.content(lite.owner, job.result[2]), mailbox.messages
    assert [row.key for row in rows.items] == ["a", "c"]
    assert (output.read(100), output.output.media_type) == (b"# a", "text/markdown")
    assert (mail["to"], mail["bcc"], mail.get_content().strip()) == ("buyer@shop.example", None, "Café")


@pytest.mark.slow
async def test_a_model_gives_fields_and_calls_the_catalogs_tools_through_the_gate(lite):
    text = f"""
        steps:
          - id: think
            uses: llm.generate
            with:
              model: {CLAUDE}
              prompt: Count
              tools: [tally.note]
              fields: {{count: {{type: integer}}}}
        output: ${{{{ steps.think.count }}}}
    """

    def script(request):
        return (
            {"count": int(request.results[0])}
            if request.results
            else Reply(calls=[("tally_note", {"what": "a"})])
        )

    async with scripted(lite, script):
        await lite.load(TALLY)
        await lite.set_rules({"name": "Notes", "when": "has(step.args.what)", "decision": "pause"})
        assert (await lite.run_workflow(text)).status == "awaiting"
        job = await lite.answer()

    assert (job.result, job.cost > 0, len(await lite.steps())) == (1, True, 3)


async def test_a_stop_ends_a_step_that_would_go_on_after_errors(lite):
    await lite.run_workflow(
        "steps: [{id: a, uses: human.ask, continue_on_error: true}, {id: b, uses: data.set}]"
    )

    await jobs.stop(lite.owner, lite.job_id)

    assert ((await lite.settle()).status, await lite.outline()) == ("cancelled", [("A", "cancelled")])
