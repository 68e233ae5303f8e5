from dataclasses import replace

import pytest

from casework import current_step
from casework.core.ledger.queries.common import PageRequest
from casework.core.model.clock import DAY
from casework.core.model.errors import Forbidden, Invalid
from casework.core.workspace import uploads
from casework.features.inbox import service as inbox
from casework.features.inbox.store import InboxFilter
from casework.features.people import service as people
from casework.features.people.sessions import principal_of
from support.agents import office
from support.world import Review, over, single


async def test_a_document_comes_back_edited_or_as_it_was_with_the_files_that_were_added(world):
    await world.run(office.agent, {"letters": ["A", "B"]}, draft=False)
    first, second = await world.questions()
    scan = (await uploads.upload(world.owner, "C:\\scans\\one.txt", b"scanned")).model_dump()
    with pytest.raises(Invalid, match="not one that was uploaded"):
        await inbox.answer(world.owner, first.step_id, {"approved": True, "scans": [scan | {"size": 1}]})

    await inbox.answer(world.owner, first.step_id, {"approved": True, "letter": "Edited", "scans": [scan]})
    await inbox.answer(world.owner, second.step_id, {"approved": True})

    assert scan["name"] == "one.txt"
    assert (await world.settle()).result == [
        {"letter": "Edited", "scans": ["scanned"]},
        {"letter": "Hello, B", "scans": []},
    ]


@pytest.mark.parametrize(
    ("document", "words"),
    [
        (None, "Give its output's id"),
        ("elsewhere", "add_output gave in this job"),
        (b"", "Only text can be edited"),
    ],
)
async def test_a_mistaken_document_says_what_to_give(world, document, words):
    async def work(case, item):
        made = await case.step("Make", lambda: current_step().add_output("note", b"bytes"))
        await case.ask("Review", office.Review, document=made if document == b"" else document)

    assert words in (await world.run(single(work))).error


async def test_many_are_answered_at_once_or_none_if_the_answer_is_invalid(world):
    await world.run(office.agent, {"letters": ["A", "B", "C"]}, draft=False)
    step_ids = [
        question.step_id for question in await inbox.alike(world.owner, (await world.questions())[0].step_id)
    ]
    with pytest.raises(Invalid, match="approved"):
        await inbox.answer_many(world.owner, inbox.Answers(step_ids=step_ids, values={}))
    await inbox.answer(world.owner, step_ids[0], {"approved": True, "letter": "Sooner"})

    done = await inbox.answer_many(world.owner, inbox.Answers(step_ids=step_ids, values={"approved": True}))

    assert (done.answered, list(done.refused)) == (step_ids[1:], step_ids[:1])
    assert [it["letter"] for it in (await world.settle()).result] == ["Sooner", "Hello, B", "Hello, C"]


async def ask(case, item):
    title, days, assignee = item
    await case.ask(title, Review, due=days and days * 86_400, assignee=assignee)


ASKED = [["Pay?", None, None], ["Pay?", 3, "Ada@casework.example"], ["Ship?", 1, None]]


async def test_the_inbox_is_filtered_and_sorted_by_due_time(world):
    await world.run(over(ASKED, ask, title=lambda item: f"due {item[1]}"))

    async def found(**wanted):
        first = await inbox.listing(world.owner, InboxFilter(**wanted), PageRequest(limit=1))
        rest = (
            await inbox.listing(world.owner, InboxFilter(**wanted), PageRequest(first.next))
            if first.next
            else None
        )
        titles = [question.case_title for question in [*first.items, *(rest.items if rest else [])]]
        assert await inbox.size(world.owner, InboxFilter(**wanted)) == len(titles)
        return titles

    assert await found(by_due_time=True) == ["due 1", "due 3", "due None"]
    for size in (1, 2, 3):
        by_due_time, pages = InboxFilter(by_due_time=True), []
        while not pages or pages[-1].next:
            pages.append(
                await inbox.listing(
                    world.owner, by_due_time, PageRequest(pages[-1].next if pages else None, size)
                )
            )
        assert [it.case_title for part in pages for it in part.items] == ["due 1", "due 3", "due None"]
        assert len(pages) == -(-3 // size)
    assert (
        await found(due_before=world.harness.clock.now() + 2 * DAY) == await found(search="ship") == ["due 1"]
    )
    assert await found(assignee="ada@casework.example") == ["due 3"]
    assert await found(assignee="", title="Pay?") == ["due None"]
    step_ids = [question.step_id for question in await world.questions()]
    with pytest.raises(Invalid, match="differ in title or form"):
        await inbox.answer_many(world.owner, inbox.Answers(step_ids=step_ids, values={"approved": True}))


async def test_a_reviewer_takes_a_free_question_and_an_operator_gives_it_to_whoever_can_answer(world):
    await world.run(over(ASKED, ask))
    free, taken, _ = (question.step_id for question in await world.questions())

    async def person(name, role, *mission_ids):
        new = people.NewPerson(email=f"{name}@casework.example", role=role, mission_ids=mission_ids)
        return replace(world.owner, who=principal_of((await people.invite(world.owner, new)).person))

    here = world.workspace.default_mission_id
    reviewer, *unable = [
        await person("r", "reviewer", here),
        await person("v", "viewer", here),
        await person("o", "operator"),
    ]

    assert (await inbox.assign(reviewer, free, reviewer.who.email)).assignee == "r@casework.example"
    with pytest.raises(Forbidden):
        await inbox.assign(reviewer, taken, reviewer.who.email)
    assert (await inbox.assign(world.owner, taken, reviewer.who.email)).assignee == "r@casework.example"
    for actor in unable:
        with pytest.raises(Invalid, match="cannot answer in this mission"):
            await inbox.assign(world.owner, taken, actor.who.email)
