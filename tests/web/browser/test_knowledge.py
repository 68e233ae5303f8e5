"""An operator fills a mission's knowledge, and a reviewer opens what a model cited."""

from playwright.sync_api import expect

from support.browser import press

CITED = {
    "category": "refund",
    "refund": 300,
    "reply": "Sorry",
    "citations": [{"source": 1, "quote": "lost parcels"}],
}
RULE = {"name": "All", "when": "step.effect == 'refund'", "decision": "pause"}


def test_a_page_is_written_found_and_opened_from_its_citation(visit, server):
    server.add("support_tickets").script_models(lambda _: CITED)
    mission = server.start().mission()
    server.http.put(f"/api/missions/{mission}/rules", json={"rules": [RULE]}).raise_for_status()
    page = visit(f"/missions/{mission}/knowledge", server)

    page.get_by_label("Files to upload").set_input_files(
        {"name": "broken.pdf", "mimeType": "application/pdf", "buffer": b"%PDF-1.7 no"}
    )
    page.get_by_role("button", name="Upload", exact=True).click()
    expect(page.get_by_role("row", name="broken.pdf")).to_contain_text("Failed")
    page.get_by_role("link", name="Write a page").click()
    page.get_by_label("Name").fill("Refunds")
    page.get_by_label("Text").fill("We refund <b>lost parcels</b> in full.")
    press(page, "Save page")
    expect(page.get_by_role("row", name="Refunds")).to_contain_text("Ready")
    page.get_by_label("Search the knowledge").fill("parcel")
    page.get_by_label("Search the knowledge").press("Enter")
    expect(page.locator("#found")).to_contain_text("<b>lost parcels</b>")

    ticket = {"id": "T-1", "order_total": 300, "text": "My parcel is lost"}
    server.at_rest(server.launch("support-tickets", {"tickets": [ticket]}, mission_id=mission))
    page.goto(f"{server.url}/inbox")
    page.get_by_role("article").get_by_role("link", name="Refunds").click()
    expect(page.locator("mark")).to_have_text("lost parcels")
