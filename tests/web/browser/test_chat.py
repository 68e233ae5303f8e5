"""The chat page, in Chromium."""

import json
import threading

from playwright.sync_api import expect

from support.assisting import HOLD
from support.browser import press, serious_violations
from support.chatting import begin_at, call, calls, checklist, spawn
from support.listener import listening
from support.scene import LOOPBACK
from support.waiting import eventually
from support.workflows import write_files

HOSTILE = "**Found** <script>alert(1)</script> <img src=x onerror=alert(1)> "
HOSTILE += "![a](https://shop.example/a) [b](javascript:alert(1))"
INJECTED = "#turns :is(script, img, b:not(.figures b), a[href^=javascript])"


def send(page, text):
    page.get_by_label("Message", exact=True).fill(text)
    with page.expect_navigation():
        page.keyboard.press("Enter")


def new_thread(visit, server, agent):
    settings = {"model": "anthropic:claude-haiku-4-5", "tools": ["spawn_agent", "ask_user", "write_file"]}
    server.http.put(f"/api/chat-agents/{agent}", json=settings).raise_for_status()
    return visit(f"/chat?agent={agent}")


def test_an_agent_is_made_in_the_settings(visit):
    page = visit("/settings/chat")
    page.get_by_label("Name").fill("analyst")
    page.get_by_label("Model").fill("anthropic:claude-haiku-4-5")
    for tool in ("spawn_agent", "ask_user", "write_file"):
        page.get_by_label(tool).check()

    press(page, "Save")

    expect(page.get_by_role("row", name="Analyst")).to_contain_text("spawn_agent, ask_user, write_file")


def test_a_workers_card_follows_its_work_and_leaves_a_half_typed_message_alone(
    visit, shared_server, tmp_path
):
    model, page = shared_server.model, new_thread(visit, shared_server, "adder")
    reading, asking = call("read_file", name="sales.csv"), call("ask_user", question="Which year?")
    model.says(
        "Analyse", calls(reading, spawn("sums", tools=["write_file", "web_fetch"])), calls(asking), "Done"
    )
    writing = call("write_file", name="<b>sums.md", content="Seven")
    model.says("sums", calls(checklist(Read="completed", Add="active")), (HOLD, calls(writing)), HOSTILE)
    (tmp_path / "sales.csv").write_text("3\n4\n")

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
    assert page.locator(INJECTED).count() == 0
    assert serious_violations(page) == []
    with page.expect_download() as download:
        card.get_by_role("link", name="<b>sums.md").click()
    assert download.value.path().read_text() == "Seven"


def test_the_next_message_answers_a_question_and_a_reply_stays_text(visit, shared_server):
    page = new_thread(visit, shared_server, "comparer")
    shared_server.model.says("Compare", calls(call("ask_user", question="Which year?")), HOSTILE)
    send(page, "Compare these")
    expect(page.get_by_text("Your next message answers this")).to_be_visible()

    send(page, "This one")

    expect(page.locator(".turn > .prose strong")).to_have_text("Found")
    assert page.locator(INJECTED).count() == 0
    assert serious_violations(page) == []


def test_a_turn_is_stopped_and_its_thread_stays_listed(visit, shared_server):
    page = new_thread(visit, shared_server, "ponderer")
    shared_server.model.says("Ponder", HOLD)
    send(page, "Ponder this")

    press(page, "Stop")

    expect(page.locator("#turns")).to_contain_text("stopped")
    expect(page.get_by_role("navigation", name="Threads")).to_contain_text("Ponder this")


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
            {"casework.toml": f"providers.slow = {{type = 'openai', base_url = '{url}'}}\n{LOOPBACK}"},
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
