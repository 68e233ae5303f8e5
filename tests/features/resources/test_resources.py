import asyncio
import contextlib
from decimal import Decimal

import pytest

from casework.core.ledger.queries.common import PageRequest
from casework.core.model.errors import Conflict, Invalid
from casework.core.workspace import uploads
from casework.features.missions import service as missions
from casework.features.missions.service import NewMission
from casework.features.resources import imports
from casework.features.resources import service as resources
from casework.features.resources.service import RowChange
from support.agents.office import Part, parts
from support.world import Review, single


class Parts:
    """The resource as an operator has it."""

    def __init__(self, world, mission_id):
        self.at = world.owner, mission_id, "parts"

    async def rows(self, search=""):
        return {row.key: row.values for row in (await resources.rows(*self.at, search, PageRequest())).items}

    def save(self, key=None, revision=None, **values):
        return resources.save(*self.at, key, RowChange(values=values, revision=revision))

    def preview(self, text=None, **more):
        return imports.preview(*self.at, imports.Import(text=text, **more))

    def take_in(self, text=None, **more):
        return imports.run(*self.at, imports.Import(text=text, **more))


@pytest.fixture
def environment(world, mission_id):
    return Parts(world, mission_id)


def with_parts(function):
    agent = single(function)
    agent.resource("parts", Part, key="code")
    return agent


async def test_a_step_sees_its_own_changes_and_they_are_committed_only_if_it_succeeds(world, environment):
    def change(succeed):
        parts.put(Part(code="new"))
        parts.update("new", price="1.50")
        parts.delete("old")
        seen = [(part.code, part.price) for part in parts.all()]
        assert (seen, parts.get("old")) == ([("new", Decimal("1.50"))], None)
        if not succeed:
            raise ConnectionError

    async def work(case, item):
        with contextlib.suppress(ConnectionError):
            await case.step("Fails", change, False)
        await case.ask("Go on?", Review)
        await case.step("Succeeds", change, True)

    await environment.save(code="old")
    await world.run(with_parts(work))
    assert list(await environment.rows()) == ["old"]

    await world.answer()
    assert await environment.rows() == {"new": {"code": "new", "name": "", "price": "1.50", "due": None}}
    other = await missions.create(world.owner, NewMission(name="Other"))
    assert await Parts(world, other.id).rows() == {}


async def test_a_resources_own_methods_can_be_steps_and_give_its_model(world, environment):
    async def work(case, item):
        found = [await case.step("One", parts.get, "a"), *await case.step("All", parts.all)]
        return [type(part).__name__ for part in found]

    await environment.save(code="a")

    assert (await world.run(with_parts(work))).result == [["Part", "Part"]]


async def test_an_update_keeps_what_an_operator_changed_meanwhile(world, environment):
    updated, edited = asyncio.Event(), asyncio.Event()

    async def reprice():
        parts.update("a", price=2)
        parts.update("gone", price=2)
        updated.set()
        await edited.wait()

    async def work(case, item):
        await case.step("Reprice", reprice)

    await environment.take_in("code\na\ngone")
    await world.start(with_parts(work))
    await updated.wait()
    await environment.save("a", code="a", name="Renamed")
    await resources.delete(*environment.at, "gone")
    edited.set()
    await world.settle()

    assert await environment.rows() == {"a": {"code": "a", "name": "Renamed", "price": "2", "due": None}}


@pytest.mark.parametrize(
    ("use", "words"),
    [
        (lambda: parts.put({"code": "a"}), "takes a Part"),
        (lambda: parts.put(Part(code=" ")), "The key must be one line"),
        (lambda: parts.put(Part(code="b", name="x" * 70_000)), "over the limit of 64 KiB"),
        (lambda: parts.update("b", name="x"), "has no row 'b'"),
        (lambda: parts.update("a", nmae="x"), "has no field 'nmae'"),
        (lambda: parts.update("a", price="free"), "price: Input should be"),
        (lambda: parts.update("a", code="b"), "cannot change"),
        (None, "works only inside a step"),
    ],
)
async def test_a_mistaken_use_says_what_to_write(world, environment, use, words):
    async def work(case, item):
        return parts.all() if use is None else await case.step("Use", use)

    await environment.save(code="a")

    assert words in (await world.run(with_parts(work))).error


async def test_an_operator_adds_searches_and_edits_without_overwriting_anybody(environment):
    row = await environment.save(code="a/1", name="Écrou 100%")
    await environment.save(code="b", name="Bolt")
    await environment.save("a/1", row.revision, code="a/1", name="Écrou 100%", price=1)

    assert list(await environment.rows("écrou %")) == ["a/1"]
    assert await environment.rows("name") == {}
    with pytest.raises(Conflict, match="has changed since revision 1"):
        await environment.save("a/1", row.revision, code="a/1")
    with pytest.raises(Conflict, match="already a row 'b'"):
        await environment.save(code="b")
    with pytest.raises(Invalid, match="key cannot change"):
        await environment.save("b", code="c")


async def test_importing_twice_makes_no_duplicates_and_changes_only_the_tables_columns(environment):
    first = await environment.take_in("Code;Name;Price\n007;Nut;1,50\n008;Bolt;2\n007;Nut;1,50\n")
    assert (await environment.preview("code,price\n007,1.50\n008,3\n009,4")).model_dump(
        exclude={"columns", "sample", "changes"}
    ) == {**dict.fromkeys(("added", "changed", "unchanged"), 1), "doubts": {}, "errors": [], "error_count": 0}

    second = await environment.take_in("code,price\n007,1.50\n008,3\n009,4")

    assert (first.added, second.model_dump()) == (2, {"added": 1, "changed": 1, "unchanged": 1})
    assert [(key, row["name"], row["price"]) for key, row in (await environment.rows()).items()] == [
        ("007", "Nut", "1.50"),
        ("008", "Bolt", "3"),
        ("009", "", "4"),
    ]


async def test_one_faulty_row_keeps_all_out_and_each_is_named(environment):
    table = "code,price,due\na,1,\nb,free,\n,2,\na,3,\nc,1,2027-02-30\n"

    faults = [fault["field"] for fault in (await environment.preview(table)).errors]

    assert faults == ["line 3, price", "line 4, code", "line 5", "line 6, due"]
    with pytest.raises(Invalid, match="Nothing was imported"):
        await environment.take_in(table)
    assert await environment.rows() == {}


async def test_columns_are_matched_by_hand_and_doubts_are_asked_never_guessed(environment):
    table = "Stock list\n\nArticle,Name,Cost,Arrives\n01,Old name,1.250,01/02/2027\n"
    unmatched = await environment.preview(table)
    assert unmatched.columns == {"Article": None, "Name": "name", "Cost": None, "Arrives": None}
    assert "no column 'code'" in unmatched.errors[0]["message"]

    columns = {"Article": "code", "Name": None, "Cost": "price", "Arrives": "due"}
    assert (await environment.preview(table, columns=columns)).doubts == {
        "decimal_mark": "1.250",
        "date_order": "01/02/2027",
    }
    with pytest.raises(Invalid, match="Which comes first in '01/02/2027'"):
        await environment.take_in(table, columns=columns, decimal_mark="comma")
    await environment.take_in(table, columns=columns, decimal_mark="comma", date_order="day-first")

    assert await environment.rows() == {
        "01": {"code": "01", "name": "", "price": "1250", "due": "2027-02-01"}
    }


@pytest.mark.parametrize("format", ["csv", "xlsx"])
async def test_an_export_comes_back_as_it_was(world, environment, format):
    for code, name, price in (("007", "=1+1", "-1.5"), ("+44 20", "'@home", "1.234"), ("é", 'a,"b"\nc', "0")):
        await environment.save(code=code, name=name, price=price, due="2027-02-01")

    with (await resources.export_rows(*environment.at, format, "")).file as export:
        file = await uploads.upload(world.owner, f"parts.{format}", export.read())

    assert (await environment.take_in(file_id=file.file_id)).unchanged == 3
