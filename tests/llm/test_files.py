"""Pictures and PDFs in prompts, in tools' results and in chat."""

import base64
import json

import pytest

from casework import File, current_step
from casework.core.ledger.queries import conversations
from casework.features.files import service as files
from casework.testing import Fault, Reply
from support import chatting
from support.documents import pdf, picture, saved
from support.models import CLAUDE, GPT, scripted
from support.world import single

pytestmark = pytest.mark.slow

BILL, PHOTO = pdf("Invoice R-7"), saved(picture("Total 5"))


def make(name, content) -> File:
    return current_step().add_file(name, content)


def reading(name="bill.pdf", content=BILL, **options):
    def keep() -> File:
        return make(name, content)

    async def read(case, item):
        return await case.llm("Read", ["Read this.", await case.step("Keep", keep)], **options)

    return single(read)


def sent(request):
    return json.dumps(request.body)


def encoded(content):
    return base64.b64encode(content).decode()


@pytest.mark.parametrize("model", [CLAUDE, GPT])
async def test_a_pdf_goes_as_it_is_and_is_not_copied_into_the_ledger(lite, model):
    async with scripted(lite, ["Done"]) as provider:
        job = await lite.run(reading(model=model))

    step = (await lite.steps())[1]
    assert (job.result, step.arguments["files"]) == (["Done"], ["bill.pdf"])
    assert encoded(BILL) in sent(provider.requests[0])
    assert (await files.content(lite.owner, step.messages[0].files[0].file_id)).read() == BILL
    assert len(str(await lite.ledger.read(conversations.exchanges_of, (await lite.cases())[0].id))) < len(
        BILL
    )


async def test_a_local_model_gets_the_text_and_the_pages(lite):
    async with scripted(lite, ["Done"]) as provider:
        await lite.run(reading(model="local:any"))

    parts = provider.requests[0].body["messages"][0]["content"]
    assert [it["type"] for it in parts] == ["text", "image_url", "text"]
    assert parts[0]["text"] == 'Read this.\n\n<file name="bill.pdf">\n\n--- PDF page 1 ---\nInvoice R-7'


async def test_a_model_that_cannot_see_gets_the_text(lite):
    blind = Fault(500, "image input is not supported - hint: you may need to provide the mmproj")
    async with scripted(lite, [blind, "Found out", "Declared"], sees={"declared": "text"}) as provider:
        results = [(await lite.run(reading(model=it))).result for it in ("local:any", "local:declared")]

    assert results == [["Found out"], ["Declared"]]
    for request in provider.requests[1:]:
        assert "Invoice R-7" in request.body["messages"][0]["content"]


async def test_a_budget_reserves_for_each_page(lite):
    async with scripted(lite, lambda _: "Done") as provider:
        short = await lite.run(reading(model="local:priced"), budget={"limit": "0.2"})
        long = await lite.run(
            reading(content=pdf(*["Page"] * 5), model="local:priced"), budget={"limit": "0.2"}
        )

    assert (short.status, long.status, len(provider.requests)) == ("completed", "awaiting", 1)


async def test_a_damaged_file_fails_the_call_before_anything_is_spent(lite):
    async with scripted(lite, []):
        job = await lite.run(reading(content=BILL[:200], model=CLAUDE))

    assert "UnreadableFile: bill.pdf cannot be read. It is damaged" in job.error


@pytest.mark.parametrize("model", [CLAUDE, GPT])
async def test_a_tool_shows_its_picture_and_says_why_it_cannot_show_another(lite, model):
    def photos() -> list[File]:
        """Gives the photos."""
        return [make("a.png", PHOTO), make("b.png", PHOTO[:60])]

    async def look(case, item):
        return await case.llm("Look", "What is the total?", model=model, tools=[photos])

    async with scripted(lite, [Reply(calls=[("photos", {})]), "Five"]) as provider:
        assert (await lite.run(single(look))).result == ["Five"]

    assert sent(provider.requests[1]).count(encoded(PHOTO)) == 1
    assert "b.png cannot be read" in sent(provider.requests[1])


async def test_a_chat_agent_sees_an_upload_in_that_turn_and_in_later_ones(lite):
    script = ["Seen", chatting.calls(chatting.call("read_file", name="photo.png")), "Again"]
    async with scripted(lite, script) as provider:
        await lite.load(chatting.declared())
        chat = await chatting.Chat.begin(lite)
        for name, content in (("photo.png", PHOTO), ("bill.pdf", BILL), ("torn.pdf", BILL[:200])):
            await chat.upload(name, content)
        await chat.say("What are these?")
        thread = await chat.say("Look again")

    assert chatting.said(thread)[-1] == "Again"
    assert [(it.count(encoded(PHOTO)), it.count(encoded(BILL))) for it in map(sent, provider.requests)] == [
        (1, 1),
        (1, 1),
        (2, 1),
    ]
