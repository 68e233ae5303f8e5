"""Cases are found across jobs by anything in them."""

from dataclasses import replace
from datetime import UTC, datetime, timedelta

import pytest
from sqlalchemy import select

from casework.core.ledger.queries.common import PageRequest
from casework.core.model import limits
from casework.core.model.errors import Invalid
from casework.core.model.roles import Role
from casework.core.workspace.actor import Actor
from casework.core.workspace.principal import Principal
from casework.features.inbox import service as inbox
from casework.features.inbox import store as inbox_store
from casework.features.inbox.store import InboxFilter
from casework.features.jobs import service as jobs
from casework.features.search import indexing, service, store
from casework.features.search.models import SearchFilter
from casework.features.search.tables import entries
from support.assisting import Model
from support.chatting import Chat, declared
from support.models import scripted
from support.world import Review, over, single

RESULTS = {"first": {"number": "INV4711", "note": "Line\nJürgen MÜLLER 東京都"}, "second": 4712}


async def invoice(case, item):
    await case.step("Read", RESULTS.get, item["name"])
    if item["name"] == "third":
        raise ValueError("The ledger is unbalanced")
    await case.ask("Pay it?", Review)


INVOICES = over(
    [{"name": "first", "city": "Lyon"}, {"name": "second"}, {"name": "third"}],
    invoice,
    metadata=lambda it: {"region": f"{it['name']}land"},
)


async def titles(world, search="", actor=None, **filters):
    await indexing.catch_up(world.ledger, 60)
    found = await service.find(actor or world.owner, SearchFilter(search, **filters), PageRequest())
    return [it.title for it in found.items]


async def test_a_case_is_found_by_each_of_its_parts_and_by_filters(world):
    await world.run(INVOICES)
    assert await titles(world, "pineapple") == []
    await inbox.answer(
        world.owner, (await world.questions())[1].step_id, {"approved": True, "note": "Pineapples"}
    )
    await world.settle()
    now, hour = datetime.now(UTC), timedelta(hours=1)

    expected = {it: ["first"] for it in ("4711", "inv-4711", "lyon", "jurgen mull", "京都", "firstland")}
    expected |= {
        "4712": ["second"],
        "pineapple": ["second"],
        "unbalanced": ["third"],
        "471": [],
        "lyon 4712": [],
    }
    assert {words: await titles(world, words) for words in expected} == expected
    assert await titles(world, '"lyon"* \') -:') == ["first"]
    assert await titles(world, agent="subject", since=now - hour) == ["third", "second", "first"]
    assert await titles(world, agent="other") == await titles(world, until=now - hour) == []
    assert await titles(world, status="awaiting") == ["first"]
    await world.stop()
    assert await titles(world, status="cancelled") == ["first"]


async def test_a_search_sees_what_has_just_happened_and_says_where(lite):
    await lite.run(INVOICES, title="March run")

    found = await service.find(lite.owner, SearchFilter("4711"), PageRequest())
    [excerpt] = (await service.excerpts(lite.owner, found.items, "4711")).values()

    assert (found.items[0].job_title, excerpt.place, excerpt.match) == ("March run", "Read", "INV4711")
    assert (await titles(lite, "march"), await titles(lite, "march", level="job")) == ([], ["March run"])


async def test_pages_follow_each_other(world):
    await world.run(INVOICES)

    first = await service.find(world.owner, SearchFilter(), PageRequest(limit=2))
    second = await service.find(world.owner, SearchFilter(), PageRequest(first.next, 2))

    assert ([it.title for it in first.items + second.items], second.next) == (
        ["third", "second", "first"],
        None,
    )
    for wanted, paging in ((SearchFilter("?!"), PageRequest()), (SearchFilter(), PageRequest("x"))):
        with pytest.raises(Invalid):
            await service.find(world.owner, wanted, paging)


async def test_matches_are_paged_whether_they_are_among_the_newest_cases_or_far_behind_them(world):
    names = ["rare 1", "rare 2", *(f"common {n}" for n in range(12)), "rare 3", "rare 4"]

    async def nothing(case, item):
        return None

    await world.run(over(names, nothing))
    await indexing.catch_up(world.ledger, 60)

    pages, after = [], None
    for _ in range(4):
        page = await service.find(world.owner, SearchFilter("rare"), PageRequest(after, 1))
        pages.append([it.title for it in page.items])
        after = page.next

    assert (pages, after) == ([["rare 4"], ["rare 3"], ["rare 2"], ["rare 1"]], None)


async def test_people_find_only_their_missions_and_their_own_threads(lite):
    await lite.run(INVOICES)
    model = Model()
    model.says("Lyon please", "Done")
    async with scripted(lite, model):
        await lite.load(declared())
        await (await Chat.begin(lite)).say("Lyon please")
    admin = Principal("1", "admin@casework.example", "Admin", Role.ADMIN, None)

    assert len(await titles(lite, "lyon")) == 2
    assert await titles(lite, "lyon", Actor(lite.workspace, admin)) == ["first"]
    for missions in (frozenset(), frozenset(["another"])):
        assert await titles(lite, "lyon", Actor(lite.workspace, replace(admin, missions=missions))) == []


async def test_what_was_read_before_a_deletion_is_not_indexed_after_it(world):
    await world.run(INVOICES)
    await world.stop()
    stale = await world.ledger.read(store.next_batch)

    await jobs.delete(world.owner, world.job_id)
    await world.ledger.write(store.save, stale)
    await indexing.catch_up(world.ledger, 60)

    assert stale.entries
    assert await world.ledger.read(lambda db: db.execute(select(entries)).all()) == []


async def test_a_large_inbox_is_searched_through_the_index(world, monkeypatch):
    monkeypatch.setattr(inbox_store, "LARGE_INBOX", 1)
    await world.run(INVOICES, title="March run")
    await indexing.catch_up(world.ledger, 60)

    async def asked(search):
        listed = await inbox.listing(world.owner, InboxFilter(search=search), PageRequest())
        return [it.case_title for it in listed.items]

    assert [await asked(it) for it in ("seco pay", "march", "lyon", "econd")] == [
        ["second"],
        ["first", "second"],
        [],
        [],
    ]


@pytest.mark.limit("SEARCHED_VALUE_CHARS", "SEARCHED_CASE_CHARS")
async def test_only_the_beginning_of_a_huge_case_is_indexed(world):
    async def work(case, item):
        await case.step("Long", lambda: "early " + " " * limits.SEARCHED_VALUE_CHARS + "late")
        for part in range(1, 7):
            await case.step(f"Part {part}", lambda first: list(range(first, first + 10_000)), part * 100_000)

    await world.run(single(work))

    assert [len(await titles(world, it)) for it in ("early", "late", "309999", "609999")] == [1, 0, 1, 0]
