"""How often people agree with an agent, and the sets of cases that they pin."""

import json
from decimal import Decimal

import pytest
from pydantic import BaseModel
from pydantic_evals import Dataset
from pydantic_evals.evaluators import EqualsExpected

from casework import Document, current_step
from casework.core.model import limits
from casework.core.model.errors import Conflict
from casework.features.case_sets import service as case_sets
from casework.features.case_sets.models import CaseChoice
from casework.features.inbox import service as inbox
from casework.features.jobs import service as jobs
from casework.features.quality import service
from casework.features.quality.agreement import share_of
from support.replays import differences, replay
from support.world import over


class Fields(BaseModel):
    name: str
    total: Decimal


class Letter(BaseModel):
    text: Document


async def check(case, item: int):
    checked = await case.ask("Check", Fields, initial={"name": "Ada", "total": item})
    return bool(await case.approve("Pay?")) and int(checked.total)


async def answered(world):
    await world.run(over([1, 2, 3, 4], check, title=str))
    for question, total in zip(await world.questions(), ("1.00", "2", "3", "44"), strict=True):
        await inbox.answer(world.owner, question.step_id, {"name": "Ada", "total": total})
    await world.settle()
    for number, question in enumerate(await world.questions()):
        await inbox.answer(world.owner, question.step_id, {"approved": number != 1})
    await world.settle()


@pytest.mark.limit("AGREEMENT_ANSWERS")
async def test_agreement_is_counted_by_question_and_field(world, monkeypatch):
    await answered(world)

    found = {it.question: it for it in (await service.agreement(world.owner, "subject")).items}

    assert {name: (it.answered, it.unchanged) for name, it in found.items()} == {
        "Check": (4, 3),
        "Pay?": (4, 3),
    }
    assert {name: it.unchanged for name, it in found["Check"].fields.items()} == {"name": 4, "total": 3}
    assert [(it.title, it.fields) for it in found["Check"].corrected] == [("4", ["total"])]
    assert [it.title for it in found["Pay?"].corrected] == ["2"]
    assert [it.answered for it in (*found["Check"].weeks, *found["Check"].versions)] == [4, 4]
    monkeypatch.setattr(limits, "AGREEMENT_ANSWERS", 5)
    assert not (await service.agreement(world.owner, "subject")).complete


def test_the_interval_is_that_of_wilson():
    share = share_of([True] * 81 + [False] * 182)

    assert (share["low"], share["high"]) == pytest.approx((0.2553, 0.3662), abs=1e-4)


async def test_an_edited_document_counts_and_is_scored_in_a_replay(lite):
    def agent(greeting):
        def write(name):
            return current_step().add_output("note", f"{greeting} {name},\nthanks.", title="Letter")

        async def work(case, name: str):
            await case.ask("Edit", Letter, document=await case.step("Write", write, name))

        return over(["Ada", "Bo"], work)

    await lite.run(agent("Hi"))
    for question, text in zip(
        await lite.questions(), ("Hi Ada,\r\nthanks.", "Dear Bo,\nthanks."), strict=True
    ):
        await inbox.answer(lite.owner, question.step_id, {"text": text})
    await lite.settle()
    [found] = (await service.agreement(lite.owner, "subject")).items
    result, cases = await replay(lite, agent("Dear"), rerun=["Write"])

    assert (found.answered, found.unchanged) == (2, 1)
    assert (result.agreement.better, result.agreement.worse, result.agreement.verdict) == (
        1,
        1,
        "no clear difference",
    )
    assert differences(cases[1]) == {"Edit.text": ("Hi Bo,\nthanks.", "Dear Bo,\nthanks.")}


async def test_a_version_follows_the_source_and_what_it_imports(lite):
    async def version(helper):
        source = "from casework import Agent\nfrom . import _words\n"
        source += "agent = Agent('a')\n@agent.job\nasync def run(job): ..."
        await lite.load({"agents/a.py": source, "agents/_words.py": helper})
        return lite.workspace.registry.agents["a"].code_version

    first = await version("WORDS = 'a'")

    assert await version("# A comment.\nWORDS = (\n'a')") == first != await version("WORDS = 'b'")


async def test_a_pinned_set_is_kept_and_pydantic_evals_reads_its_export(world, mission_id):
    await answered(world)
    pinned = await case_sets.pin(world.owner, mission_id, "hard", CaseChoice(agent="subject", corrected=True))
    await case_sets.pin(world.owner, mission_id, "all", CaseChoice(job_id=world.job_id))

    exported = await case_sets.export(world.owner, mission_id, "all", None)
    dataset = Dataset[int, object, dict].from_text(json.dumps(exported), "json")
    dataset.add_evaluator(EqualsExpected())
    report = await dataset.evaluate(lambda item: item, progress=False)

    assert (pinned.cases, report.averages().assertions) == (1, 0.5)
    assert [it.title for it in (await replay(world, job_id=None, set="hard"))[1]] == ["4"]
    await case_sets.unpin(world.owner, mission_id, "all")
    with pytest.raises(Conflict, match="pinned in the set 'hard'"):
        await jobs.delete(world.owner, world.job_id)
    await case_sets.unpin(world.owner, mission_id, "hard")
    await jobs.delete(world.owner, world.job_id)
