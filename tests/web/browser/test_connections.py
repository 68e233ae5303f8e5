"""Connections, in Chromium."""

from playwright.sync_api import expect

from support.browser import press
from support.listener import free_port
from support.openid import oidc_provider


def test_an_admin_sets_up_a_connection_and_signs_it_in_at_a_real_provider(visit, shared_server):
    issuer = f"http://127.0.0.1:{free_port()}"
    page = visit("/connections/edit")
    page.get_by_label("Name", exact=True).fill("books")
    page.get_by_label("Address", exact=True).fill(issuer)
    page.get_by_role("radio", name="OAuth").check()
    typed = {"Token address": f"{issuer}/token", "Sign-in address": f"{issuer}/auth", "Scope": "openid"}
    for label, text in (typed | {"Client id": "casework", "Client secret": "shh"}).items():
        page.get_by_label(label).fill(text)
    press(page, "Save")
    row = page.get_by_role("row").filter(has_text="books")
    expect(row).to_contain_text("not signed in")

    with oidc_provider(issuer, f"{shared_server.url}/connections/callback"):
        row.get_by_role("link", name="Connect books").click()
        page.locator("[name=login]").fill("bookkeeper")
        page.locator("[name=password]").fill("any")
        page.get_by_role("button", name="Sign-in").click()
        page.get_by_role("button", name="Continue").click()
        expect(row).to_contain_text("Signed in")
