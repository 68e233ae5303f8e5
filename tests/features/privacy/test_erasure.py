"""An admin erases a person, and nothing else."""

import json
import zipfile
from decimal import Decimal

import pytest
from pydantic import BaseModel, ValidationError
from sqlalchemy import Text, select

from casework import Agent, current_step
from casework.app.holdings import HOLDINGS
from casework.app.tables import ALL_TABLES
from casework.core.ledger.changes import audit
from casework.core.ledger.columns import Id
from casework.core.ledger.queries.common import PageRequest
from casework.core.model import limits
from casework.core.model.errors import Conflict
from casework.core.workspace import uploads
from casework.features.jobs import service as jobs
from casework.features.people import service as people
from casework.features.privacy import service
from casework.features.privacy.identifier import Identifier
from casework.features.privacy.models import ErasureRequest, Subject
from casework.features.search import indexing
from casework.features.search import service as search
from casework.features.search.models import SearchFilter
from support import knowledge
from support.assisting import Model
from support.chatting import Chat, declared
from support.documents import pdf
from support.models import CLAUDE, scripted
from support.notifying import invite
from support.world import Review, over, single

ADA = "ada.lovelace@shop.example"


class Customer(BaseModel):
    email: str
    name: str
    asks: bool = False


class Launch(BaseModel):
    customers: list[Customer]


def shop(undone):
    agent = Agent("shop", output_types=["note"])
    customers = agent.resource("customers", Customer, key="email")

    def book(customer: Customer) -> Customer:
        step = current_step()
        step.add_cost(1)
        step.log(f"Booking {customer.name}")
        step.add_output("note", customer.name * 20_000)
        step.add_file("letter.txt", f"Dear {customer.name}".encode())
        customers.put(customer)
        return customer

    @agent.case
    async def serve(case, customer: Customer) -> str:
        await case.claim(customer.email)
        await case.step(f"Book {customer.name}", book, customer, undo=lambda it: undone.append(it.email))
        await case.llm("Greet", f"Greet {customer.name}", model=CLAUDE)
        if customer.asks:
            await case.ask("Send?", Review, show=customer)
        return customer.name

    @agent.job
    async def run(job, launch: Launch) -> dict[str, str | None]:
        results = await job.map(serve, launch.customers)
        return {it.email: result.value for it, result in zip(launch.customers, results, strict=True)}

    return agent


def launch(asks):
    names = {ADA.upper(): "Augusta", "bob@shop.example": "Robert"}
    return {"customers": [{"email": email, "name": name, "asks": asks} for email, name in names.items()]}


async def erase(world, text=ADA, dry_run=False):
    return await service.erase(world.owner, ErasureRequest(text=text, dry_run=dry_run))


async def everything(world, folder):
    """Return every row and every file in lower case. SQLite's own files are among them."""
    rows = await world.ledger.read(
        lambda db: [db.execute(select(it)).all() for it in ALL_TABLES.tables.values()]
    )
    files = [it.read_bytes() for it in folder.rglob("*") if it.is_file() and not it.name.endswith("-shm")]
    return b"".join([str([[tuple(row) for row in table] for table in rows]).encode(), *files]).lower()


async def test_nothing_of_the_person_is_left_and_the_totals_stay(world, tmp_path):
    async with scripted(world, lambda _: "Hello"):
        before = await world.run(shop([]), launch(False), title=f"For {ADA}")
    await knowledge.add(world, contacts=f"Augusta is at {ADA}.", policy="Be kind.")
    await uploads.upload(world.owner, "scan.pdf", pdf([(72, 700, f"To {ADA}")]))
    await world.ledger.write(audit.record, world.owner.audit_entry("row.save", "customers", key=ADA))
    await indexing.catch_up(world.ledger, 60)

    seen = await erase(world, dry_run=True)
    assert b"augusta" in await everything(world, tmp_path)
    done = await erase(world)

    after, (hers, his) = await world.settle(), await world.cases()
    counted = {"cases": 1, "jobs": 1, "files": 2, "resource_rows": 1, "documents": 1, "audit_entries": 1}
    assert seen.model_dump(include=set(counted)) == done.model_dump(include=set(counted)) == counted
    left = await everything(world, tmp_path)
    assert (b"lovelace" in left, b"augusta" in left, b"robert" in left) == (False, False, True)
    assert (after.counts, after.cost, after.title) == (before.counts, before.cost, "For (erased)")
    assert (hers.erased, hers.cost, sum(it.cost for it in hers.steps)) == (True, his.cost, his.cost)
    assert (his.result, after.result) == ("Robert", {"bob@shop.example": "Robert"})
    assert list(await knowledge.documents(world)) == ["policy"]
    assert len((await search.find(world.owner, SearchFilter("robert"), PageRequest())).items) == 1
    with pytest.raises(Exception, match="append-only"):
        await world.ledger.write(lambda uow: uow.db.exec_driver_sql("UPDATE audit SET actor = ''"))


def test_an_open_case_is_stopped_and_undone_first_and_its_job_goes_on(server):
    server.write("shop", OPEN_SHOP).start()
    job_id = server.launch("shop", {"customers": [{"email": it} for it in (ADA, "bob@shop.example")]})
    server.at_rest(job_id)

    done = server.post("/erasures", {"text": ADA})
    server.at_rest(job_id)
    job = server.approve_all(job_id)

    assert (done["cases"], done["open_cases"], done["stopped_jobs"], done["warning"]) == (1, 1, 0, None)
    assert server.effects() == [ADA]
    assert (job["result"], job["counts"]["cancelled"]) == ({"bob@shop.example": True}, 1)
    assert [it for it in server.data.rglob("*") if it.is_file() and b"lovelace" in it.read_bytes()] == []


OPEN_SHOP = """
import os, pathlib
from pydantic import BaseModel
from casework import Agent

agent = Agent("shop")

class Customer(BaseModel):
    email: str

class Launch(BaseModel):
    customers: list[Customer]

@agent.case
async def serve(case, customer: Customer) -> bool:
    await case.step("Book", str, customer.email, undo=pathlib.Path(os.environ["EFFECTS"]).write_text)
    return (await case.approve("Send?", show=customer)).approved

@agent.job
async def run(job, launch: Launch):
    results = await job.map(serve, launch.customers)
    return {it.email: result.value for it, result in zip(launch.customers, results, strict=True)}
"""


async def test_a_job_that_is_about_the_person_is_stopped(lite):
    agent = Agent("single")

    @agent.case
    async def work(case, item):
        await case.ask("Fine?", Review)

    @agent.job
    async def run(job, customer: Customer):
        await job.map(work, [1])

    await lite.run(agent, {"email": ADA, "name": "A"})

    assert ((await erase(lite)).stopped_jobs, (await lite.settle()).status) == (1, "cancelled")


async def test_nothing_is_erased_while_an_undo_still_needs_it(lite, monkeypatch):
    monkeypatch.setattr(service, "SECONDS_TO_UNDO", 0)
    async with scripted(lite, lambda _: "Hello"):
        await lite.run(shop(undone := []), launch(True))
        with pytest.raises(Conflict, match="still being undone"):
            await erase(lite)
        await lite.settle()

    assert (undone, (await erase(lite)).cases) == ([ADA.upper()], 1)


async def test_a_thread_and_a_delegated_job_go_whole(lite, tmp_path):
    async def look_up(case, item):
        return await case.step("Look up", lambda: "Augusta")

    async def work(case, item):
        await case.delegate("Ask", "helper", {})

    await lite.run(over([ADA], work), others=[single(look_up, "helper")])
    model = Model()
    model.says(f"Who is {ADA}?", "Augusta")
    async with scripted(lite, model):
        await lite.load(declared())
        await (await Chat.begin(lite)).say(f"Who is {ADA}?")

    done = await erase(lite)

    assert (done.cases, done.threads) == (2, 1)
    assert b"augusta" not in await everything(lite, tmp_path)


async def test_the_export_has_the_persons_data_and_nobody_elses(lite):
    async with scripted(lite, lambda _: "Hello"):
        await lite.run(shop([]), launch(False))

    export = await service.export_of(lite.owner, Subject(text=ADA))

    with export.file, zipfile.ZipFile(export.file) as archive:
        contents = {name: archive.read(name).decode() for name in archive.namelist()}
    assert json.loads(contents[f"cases/{lite.job_id}-0000001.json"])["result"] == "Augusta"
    assert json.loads(contents["other/resource_rows.json"])[0]["data"]["name"] == "Augusta"
    assert any(name.startswith("outputs/") for name in contents)
    assert "Robert" not in "".join(contents.values())


async def test_a_deleted_case_keeps_its_cost_and_its_place_and_is_not_run_again(world):
    def pay(item):
        current_step().add_cost(1)
        return 1 / item

    async def work(case, item):
        await case.step("Pay", pay, item)
        return (await case.ask("Fine?", Review)).approved

    await world.run(over([0, 1], work))

    await service.erase_case(world.owner, f"{world.job_id}-0000001")
    job = await world.answer()

    assert (job.result, job.cost) == (["Erased: The data of this case was erased.", True], Decimal(2))
    with pytest.raises(Conflict, match="nothing to retry"):
        await jobs.retry(world.owner, world.job_id)


async def test_a_colleague_is_only_made_anonymous_and_settings_are_left_to_the_admin(lite):
    async def work(case, item):
        return await case.step("Note", str, "rita@casework.example")

    person_id = await invite(lite, rita="reviewer")
    await lite.set_rules(
        {"name": "Rita", "when": "step.title == 'rita@casework.example'", "decision": "stop"}
    )
    await lite.run(single(work))
    with pytest.raises(Conflict, match="disable the account first"):
        await erase(lite, "rita@casework.example")
    await people.edit(lite.owner, person_id, people.PersonEdit(disabled=True))

    done = await erase(lite, "rita@casework.example")

    [case] = await lite.cases()
    assert (done.cases, case.erased, case.result, len(done.kept)) == (0, False, "(erased)", 1)
    assert (await people.get(lite.owner, person_id)).email.startswith("erased-")


@pytest.mark.parametrize(
    ("text", "found", "not_found"),
    [
        (
            "ada@x.example",
            ["<ADA@X.example>", "a\\nada@x.example", "to=ada%40x.example"],
            ["nada@x.example", "m.ada@x.example"],
        ),
        ("Jürgen O'Neil", ["J\\u00fcrgen  O'Neil", "JU\u0308RGEN\\nO&#x27;Neil"], ["Jürgen O'Neill"]),
        ("4711", ["INV4711", "4711."], ["47110", "14711"]),
        ("山田太郎", ["は山田太郎です"], ["山田"]),
    ],
)
def test_a_text_is_found_in_its_spellings_but_not_inside_another(text, found, not_found):
    person = Identifier(text)

    assert [it for it in found + not_found if person.is_in(it)] == found
    assert all(person.is_in_bytes(f" {text}".encode(it)) for it in ("utf-8", "utf-16"))


@pytest.mark.limit("ERASED_TEXT_CHARS")
@pytest.mark.parametrize("text", [" ab ", "a" * (limits.ERASED_TEXT_CHARS + 1)])
def test_a_text_that_is_too_short_or_too_long_is_refused(text):
    with pytest.raises(ValidationError):
        Subject(text=text)


def test_every_text_column_is_searched_or_holds_no_personal_data():
    searched = {f"{it.table.name}.{name}" for it in HOLDINGS for name in it.columns}
    columns = {
        f"{table.name}.{it.name}"
        for table in ALL_TABLES.tables.values()
        for it in table.c
        if isinstance(it.type, Text) and it.type is not Id
    }

    assert columns - searched == {
        f"{table}.{it}" for table, *names in map(str.split, IMPERSONAL.strip().splitlines()) for it in names
    }


IMPERSONAL = """
alert_subscriptions kinds
alerts kind agent path job_ids
arrivals outcome
audit action
budgets unit period
calls state
cases lane status holder function digest undo erased
charges provider model
controllers name key_digest url api_key public_key agents trouble
credentials digest kind owner_proof
decisions phase decision scope covers
endings agent job_status failed_case_ids
errands kind
files name media_type blob
governance value
job_inputs timing
jobs agent request_digest status counts owners fence watched_by
knowledge_documents status edition_of embedding_model
messages channel type
missions agents counts
notices type
outputs type media_type blob
passages prefix terms
people role password_hash
pinned_cases agent
proofs value
questions kind form_name link_token version
replay_cases outcome
replays agent mission_ids request_digest status model version
reported_cases digest
reported_jobs origin token status
reservations scopes
resource_rows resource
schedules agent cron timezone trigger
search_entries words
search_queue case_ids
settings agent name
spending agent via provider model
steps digest activity status once undo settings_digest
triggers position job_key
waits form_name
workflow_versions file
workflows file file_digest
"""
