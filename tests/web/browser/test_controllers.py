"""The real `supervaizer` package, from its settings to a stop, in Chromium."""

from playwright.sync_api import expect

from support.browser import press
from support.controllers import refund_desk

LARGE = {"name": "Large", "when": "step.effect == 'refund' && step.args.amount > 100", "decision": "pause"}


def test_connect_launch_review_approve_open_import_and_stop(visit, shared_server, supervaizer, tmp_path):
    server, page, mission = shared_server, visit("/settings/controllers"), shared_server.mission()
    server.http.put(f"/api/missions/{mission}/rules", json={"rules": [LARGE]}).raise_for_status()
    page.get_by_label("Name").fill("Returns")
    press(page, "Connect")
    printed = page.locator("#secret").input_value()
    page.get_by_role("link", name="Done").click()

    with refund_desk(
        supervaizer, server, tmp_path, {"id": page.url.rpartition("/")[2], "settings": printed}
    ) as desk:
        slug = desk["agents"][0]["slug"]
        page.goto(f"{server.url}/missions/{mission}/launch/{slug}")
        page.get_by_label("Grace").check()
        press(page, "Preview")
        expect(page.locator("#preview")).to_contain_text("This would refund $250")
        press(page, "Start job")
        job = page.url
        page.get_by_role("link", name="Refund for Grace").click()

        page.get_by_label("Letter").fill("Sorry, <b>Grace</b>")
        page.get_by_label("Yes").check()
        press(page, "Send answer")
        expect(page.get_by_text("asks for a person when")).to_be_visible()
        page.get_by_label("Yes").check()
        press(page, "Send answer")
        page.get_by_role("link", name="Open").click()
        expect(page.get_by_role("figure").last).to_contain_text("Sorry, <b>Grace</b>")

        page.goto(f"{server.url}/missions/{mission}/resources/{slug}.orders/import")
        page.locator("#text").fill("Customer\tAmount\nMary\t4")
        press(page, "Preview")
        page.get_by_label("Shop").fill("Leeds")
        press(page, "Import 1 row")
        expect(page.get_by_text("from Leeds")).to_be_visible()
        page.goto(f"{job}/dashboards/refunds")
        expect(page.get_by_role("img", name="A chart of Paid")).to_be_visible()

        press(page, "Run again")
        expect(page.locator("#questions")).to_be_visible()
        page.on("dialog", lambda dialog: dialog.accept())
        press(page, "Stop job")
        expect(page.locator("h1")).to_contain_text("Cancelled")
        server.http.delete(f"/api/controllers/{desk['id']}").raise_for_status()
