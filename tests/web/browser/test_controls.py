"""An operator sets a rule and a budget, and answers for both."""

from playwright.sync_api import expect

from support.browser import press
from support.server import ROOT

TICKETS = [
    {"id": "T-1", "order_total": 20, "text": "Broken"},
    {"id": "T-2", "order_total": 300, "text": "<b>Lost</b>"},
]


def test_a_rule_is_built_from_menus_tried_saved_and_obeyed(visit, server):
    server.add("support_tickets").script_models(
        lambda _: {"category": "refund", "refund": 999, "reply": "<i>Sorry</i>", "citations": []}
    )
    mission = server.start().mission()
    server.at_rest(server.launch("support-tickets", {"tickets": TICKETS}, mission_id=mission))
    page = visit(f"/missions/{mission}/rules", server)

    page.get_by_role("link", name="Add a rule").click()
    page.get_by_label("Which steps").select_option(label="Steps with the effect")
    page.get_by_label("Effect, title or agent").fill("refund")
    page.get_by_label("What to compare").select_option(label="If the argument")
    page.get_by_label("Its name").fill("amount")
    page.get_by_label("Value").fill("lots")
    press(page, "Try on past steps")
    expect(page.get_by_role("alert")).to_contain_text("Type a number")
    page.get_by_label("Value").fill("$100")
    press(page, "Try on past steps")
    expect(page.get_by_label("Condition", exact=True)).to_have_value(
        'step.effect == "refund" && step.args.amount > 100'
    )
    expect(page.locator("#preview")).to_contain_text("Ticket T-2: Refund")
    page.get_by_label("Name", exact=True).fill("Large refunds")
    press(page, "Save rule")
    expect(page.get_by_role("row", name="Large refunds")).to_contain_text("Ask a person")

    job_id = server.at_rest(server.launch("support-tickets", {"tickets": TICKETS}, mission_id=mission))["id"]
    page.goto(f"{server.url}/cases/{job_id}-0000002")
    for shown in ("<b>Lost</b>", "<i>Sorry</i>", "tokens in", "The rule 'Large refunds' asks for a person"):
        expect(page.locator("#steps")).to_contain_text(shown)
    page.get_by_label("Yes").check()
    press(page, "Send answer")
    expect(page.locator("#steps")).to_contain_text("Approved by owner")
    assert server.at_rest(job_id)["result"] == {"refunds": 2, "dollars": 320}


def test_a_job_is_launched_with_a_budget_that_is_raised_in_the_inbox(visit, server):
    server.add("support_tickets").script_models(
        lambda _: {"category": "other", "refund": 0, "reply": "Thanks", "citations": []}
    )
    page = visit(f"/missions/{server.start().mission()}/launch/support-tickets", server)

    page.get_by_label("Or upload").set_input_files(ROOT / "examples/tickets.csv")
    page.get_by_label("Budget, in dollars").fill("0.001")
    press(page, "Start job")
    expect(page.locator("main")).to_contain_text("5 steps need more than is left")
    page.get_by_role("link", name="Answer", exact=True).click()
    page.get_by_label("New limit").first.fill("1")
    press(page, "Send answer")
    expect(page.locator("main")).to_contain_text("Nothing waits for a person")

    server.at_rest(server.get("/jobs")["items"][0]["id"])
    page.get_by_role("link", name="Costs").click()
    expect(page.locator("#tables")).to_contain_text("anthropic:claude-haiku-4-5")
    with page.expect_download() as download:
        page.get_by_role("link", name="Export as CSV").click()
    assert "support-tickets,anthropic,anthropic:claude-haiku-4-5" in download.value.path().read_text()
