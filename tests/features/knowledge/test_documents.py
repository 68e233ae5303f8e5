"""Adding, indexing and searching documents."""

import asyncio
import json
from dataclasses import replace

import pytest

from casework.core.model import limits
from casework.core.model.clock import SECOND
from casework.core.model.errors import Conflict, NotFound, TooLarge
from casework.core.workspace.actor import Actor
from casework.features.budgets import service as budgets
from casework.features.knowledge import nearest, service, store
from casework.features.knowledge.models import NewPage
from casework.features.missions import service as missions
from casework.llm.providers import Providers
from casework.llm.settings import ModelSettings
from support.documents import pdf
from support.knowledge import add, configure, documents, find, index, names, upload
from support.listener import listening


async def test_words_are_found_in_other_forms_and_codes_however_they_are_typed(world):
    await add(
        world,
        cafe="The Café Müller refunds damaged parcels.",
        invoice="Invoice INV-2031/0417 is due.",
        other="Invoice INV-2031/0418 is due. Invoice, invoice, invoice.",
        tokyo="東京都の請求書です。",
    )
    wanted = {
        "cafe": ["cafe muller", "CAFÉ", "Cafe\u0301", "refunding a parcel", "what is damaged?"],
        "invoice": ["INV-2031/0417", "inv20310417", "0417", "invoice 2031 0417", "20310417"],
        "tokyo": ["請求書"],
    }

    for name, queries in wanted.items():
        assert [(await names(world, it))[0] for it in queries] == [name] * len(queries)
    for nothing in ("", " ", '" OR *', "'; --", "\0", "a:* & !b", "zebra"):
        assert await names(world, nothing) == []


@pytest.mark.limit("PASSAGE_CHARS")
async def test_a_passage_has_its_heading_or_its_page(lite):
    await upload(lite, "terms.pdf", pdf("Nothing here", "Interest is nine percent"))
    await add(lite, guide="# Shop\n\n## Returns\n\n" + "Send the kettle back. " * 200 + "\n## Hours\nNine")

    [interest], kettles = await find(lite, "interest"), await find(lite, "kettle")

    assert (interest.name, interest.page, interest.text) == ("terms.pdf", 2, "Interest is nine percent")
    assert {it.heading for it in kettles} == {"Shop > Returns"}
    assert limits.PASSAGE_CHARS / 2 < max(len(it.text) for it in kettles) <= limits.PASSAGE_CHARS


async def test_a_replaced_document_is_found_until_its_successor_is_whole_and_a_deleted_one_is_gone(world):
    mission_id = world.workspace.default_mission_id
    await upload(world, "prices.txt", b"Apples")
    await index(world)
    [old] = await find(world, "apples")

    new = await upload(world, "prices.txt", b"Pears")
    assert (new.version, new.status, await names(world, "apples")) == (2, "waiting", ["prices.txt"])
    await index(world)
    assert (await names(world, "apples"), await names(world, "pears")) == ([], ["prices.txt"])
    assert (await upload(world, "prices.txt", b"Pears")).version == 2
    with pytest.raises(NotFound, match="changed or deleted"):
        await service.passage(world.owner, old.passage_id)

    await service.delete(world.owner, mission_id, new.id)
    assert await names(world, "pears") == []
    await index(world)
    assert (
        await world.ledger.read(lambda db: db.exec_driver_sql("SELECT count(*) FROM passages").scalar()) == 0
    )


async def test_a_file_that_cannot_be_read_says_why_and_blocks_nothing(lite):
    for name, content in {"broken.pdf": b"%PDF-1.7 no", "blank.txt": b" \n", "fine.txt": b"Fine"}.items():
        await upload(lite, name, content)

    await index(lite)

    listed = await documents(lite)
    assert [it.status for it in listed.values()] == ["failed", "failed", "ready"]
    assert ("has no text" in listed["blank.txt"].problem, "broken.pdf" in listed["broken.pdf"].problem) == (
        True,
        True,
    )


async def test_indexing_that_a_crash_cut_off_is_done_again_once(world):
    await upload(world, "notes.txt", b"Whole")
    taken = await world.ledger.write(store.take, "dead", "english", None)
    half = {
        "number": 0,
        "digest": "d",
        "prefix": "p",
        "page": None,
        "heading": "",
        "text": "x",
        "terms": "whole",
    }
    await world.ledger.write(store.add_passages, store.Hold(taken.id, "dead"), [half])

    due = await index(world)
    assert ((await documents(world))["notes.txt"].status, await find(world, "whole")) == ("indexing", [])
    world.harness.skip_to(due + SECOND)
    await index(world)

    assert [it.text for it in await find(world, "whole")] == ["Whole"]
    with pytest.raises(store.HoldLost):
        await world.ledger.write(store.renew, store.Hold(taken.id, "dead"))


async def test_nobody_finds_a_passage_of_another_mission(world):
    own, other = (
        world.workspace.default_mission_id,
        (await missions.create(world.owner, missions.NewMission(name="B"))).id,
    )
    await add(world, other, salaries="Salaries are secret")
    [hidden] = await find(world, "salaries", other)
    outsider = Actor(world.workspace, replace(world.owner.who, missions=frozenset([own])))

    assert await names(world, "salaries") == []
    for attempt in (
        service.search(outsider, other, "salaries", 5),
        service.passage(outsider, hidden.passage_id),
        service.file_of(outsider, own, hidden.document_id),
    ):
        with pytest.raises(NotFound):
            await attempt


async def test_the_projects_folder_is_followed_and_a_new_language_indexes_again(lite):
    files = {
        "knowledge/shop/Haus.md": "Die Häuser",
        "knowledge/.hidden": "Häuser",
        "knowledge/old.txt": "Häuser",
    }
    await lite.load(files)
    await index(lite)
    assert sorted(await names(lite, "häuser")) == ["old.txt", "shop/Haus.md"]
    with pytest.raises(Conflict, match="Delete it there"):
        await service.delete(
            lite.owner, lite.workspace.default_mission_id, (await documents(lite))["old.txt"].id
        )

    await lite.load({"knowledge/old.txt": None, "casework.toml": '[knowledge]\nlanguage = "german"'})
    await index(lite)

    assert await names(lite, "Häusern") == ["shop/Haus.md"]


async def test_a_page_is_not_saved_over_a_newer_one(lite):
    await add(lite, page="First")
    await add(lite, page="Second")

    with pytest.raises(Conflict, match="somebody else"):
        await service.write_page(
            lite.owner, lite.workspace.default_mission_id, NewPage(name="page", text="Mine", version=1)
        )


@pytest.mark.limit("KNOWLEDGE_DOCUMENTS", "PAGE_CHARS", "QUERY_CHARS", "QUERY_TERMS")
async def test_limits(lite, monkeypatch):
    monkeypatch.setattr(limits, "KNOWLEDGE_DOCUMENTS", 1)
    await add(lite, one="Kettle")
    others = [f"w{chr(97 + number // 26)}{chr(97 + number % 26)}x" for number in range(limits.QUERY_TERMS)]

    with pytest.raises(TooLarge, match="at most 1 documents"):
        await add(lite, two="Kettle")
    with pytest.raises(ValueError, match="at most 1000000"):
        NewPage(name="long", text="x" * (limits.PAGE_CHARS + 1))
    assert await names(lite, " ".join([*others[1:], "kettle"])) == ["one"]
    assert await names(lite, " ".join([*others, "kettle"])) == []
    assert await names(lite, "x" * limits.QUERY_CHARS + " kettle") == []


class Embeddings:
    """An OpenAI `/embeddings` route, to which a text is about animals or about money."""

    status = 200

    def __call__(self, request, body):
        texts = json.loads(body)["input"]
        if self.status != 200:
            return self.status, {"error": {"message": "Down"}}
        vectors = [[1.0, 0.1] if "dog" in it.lower() or "pupp" in it.lower() else [0.1, 1.0] for it in texts]
        data = [{"object": "embedding", "index": n, "embedding": it} for n, it in enumerate(vectors)]
        usage = {"prompt_tokens": 1_000, "total_tokens": 1_000}
        return 200, {"object": "list", "model": "small", "data": data, "usage": usage}


@pytest.mark.slow
@pytest.mark.limit("VECTOR_MEMORY_BYTES")
async def test_a_providers_model_finds_by_meaning_is_paid_for_and_may_be_down(world, monkeypatch):
    monkeypatch.setattr(limits, "VECTOR_MEMORY_BYTES", 8)
    with listening(service_ := Embeddings()) as url:
        local = {"type": "openai", "base_url": url, "prices": {"small": {"input": 10, "output": 0}}}
        world.harness.providers = Providers(ModelSettings(providers={"local": local}))
        configure(world, embedding_model="local:small")
        service_.status = 503
        await add(world, pets="Dogs wait outside.", bills="Invoice 4711 is paid.")
        waiting = (await documents(world))["pets"]
        assert (waiting.status, "words only" in waiting.problem) == ("indexing", True)
        assert (await names(world, "dogs"), await names(world, "puppy")) == (["pets"], [])

        service_.status = 200
        world.harness.skip_to(world.ledger.clock.now() + 61 * SECOND)
        await asyncio.gather(index(world), index(world))

        assert [(await names(world, it))[0] for it in ("puppy", "4711")] == ["pets", "bills"]
    assert {(it.status, it.problem) for it in (await documents(world)).values()} == {("ready", None)}
    assert float((await budgets.get(world.owner, "workspace")).spent) == 0.04
    assert len(nearest._in_memory) == 1
