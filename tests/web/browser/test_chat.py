"""The chat page, in Chromium."""

import json
import threading

from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from support.assisting import HOLD
from support.browser import press
from support.chatting import begin_at, call, calls, checklist, spawn
from support.listener import listening
from support.waiting import eventually
from support.workflows import write_files

HOSTILE = "**Found** <script>alert(1)</script> <img src=x onerror=alert(1)> "
HOSTILE += "![a](https://shop.example/a) [b](javascript:alert(1))"


def send(page, text):
    page.get_by_label("Message", exact=True).fill(text)
    with page.expect_navigation():
        page.keyboard.press("Enter")


def test_from_a_new_agent_to_a_workers_card_a_question_and_a_stop(visit, shared_server, tmp_path):
    model, page = shared_server.model, visit("/settings/chat")
    page.get_by_label("Name").fill("analyst")
    page.get_by_label("Model").fill("anthropic:claude-haiku-4-5")
    for tool in ("spawn_agent", "ask_user", "write_file"):
        page.get_by_label(tool).check()
    press(page, "Save")
    expect(page.get_by_role("row", name="Analyst")).to_contain_text("spawn_agent, ask_user, write_file")
    reading, asking = call("read_file", name="sales.csv"), call("ask_user", question="Which year?")
    model.says(
        "Analyse",
        calls(reading, spawn("sums", tools=["write_file", "web_fetch"])),
        calls(asking),
        HOSTILE,
        HOLD,
    )
    writing = call("write_file", name="<b>sums.md", content="Seven")
    model.says("sums", calls(checklist(Read="completed", Add="active")), (HOLD, calls(writing)), HOSTILE)
    (tmp_path / "sales.csv").write_text("3\n4\n")

    page.goto(f"{shared_server.url}/chat?agent=analyst")
    page.get_by_label("Files to upload").set_input_files(tmp_path / "sales.csv")
    send(page, "Analyse this")
    card = page.get_by_role("article", name="Worker sums")
    expect(card.locator(".checklist .active")).to_contain_text("Add")
    expect(card).to_contain_text("Dropped: web_fetch")
    expect(page.locator(".called")).to_contain_text("read_file")
    card.get_by_text("Transcript").click()
    page.get_by_label("Message", exact=True).fill("Half typed")
    model.let_go("sums")
    expect(page.get_by_text("Your next message answers this")).to_be_visible()
    expect(card.get_by_text("sums task")).to_be_visible()
    expect(page.get_by_label("Message", exact=True)).to_have_value("Half typed")

    before = card.text_content().split()
    page.reload()
    assert card.text_content().split() == before
    with page.expect_download() as download:
        card.get_by_role("link", name="<b>sums.md").click()
    assert download.value.path().read_text() == "Seven"
    send(page, "This one")
    expect(page.locator(".turn > .prose strong")).to_have_text("Found")
    assert page.locator("#turns :is(script, img, b:not(.figures b), a[href^=javascript])").count() == 0
    assert [
        it["id"] for it in Axe().run(page).response["violations"] if it["impact"] in ("serious", "critical")
    ] == []

    model.says("Analyse", HOLD)
    send(page, "And more")
    press(page, "Stop")
    expect(page.locator("#turns")).to_contain_text("stopped")
    expect(page.get_by_role("navigation", name="Threads")).to_contain_text("Analyse this")


def test_a_reply_shows_as_it_comes(visit, shared_server):
    go_on = threading.Event()

    def chunks():
        for text, finish in (("**Begun**", None), (" and ended", "stop")):
            choice = {"index": 0, "delta": {"content": text}, "finish_reason": finish}
            chunk = {
                "id": "a",
                "object": "chat.completion.chunk",
                "created": 1,
                "model": "any",
                "choices": [choice],
            }
            yield f"data: {json.dumps(chunk)}\n\n".encode()
            go_on.wait(60)

    with listening(lambda *_: (200, chunks(), {"content-type": "text/event-stream"})) as url:
        write_files(
            shared_server.project,
            {"casework.toml": f"providers.slow = {{type = 'openai', base_url = '{url}'}}"},
        )
        eventually(
            lambda: (
                shared_server.http.put("/api/chat-agents/slow-model", json={"model": "slow:any"}).is_success
            )
        )
        page = visit(f"/chat/{begin_at(shared_server, model='slow:any')}")
        send(page, "Hello")

        expect(page.locator(".turn > .prose strong")).to_have_text("Begun")
        expect(page.get_by_text("Working…")).to_be_visible()
        go_on.set()
        expect(page.locator(".turn > .prose")).to_have_text("Begun and ended")
        expect(page.get_by_text("Working…")).to_be_hidden()
