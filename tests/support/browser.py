"""Chromium, kept from calling home."""

import contextlib

from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import sync_playwright

MIRROR = "document.querySelector('.CodeMirror').CodeMirror"
QUIET = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-domain-reliability",
    "--disable-sync",
    "--no-pings",
]


@contextlib.contextmanager
def launched(program):
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=QUIET)


def press(within, name):
    """Click a button, and wait until the page that it leads to has its scripts."""
    button = within.get_by_role("button", name=name).first
    button.click()
    button.page.wait_for_load_state()


def serious_violations(page):
    """Return the serious and critical faults of accessibility that axe-core finds on a page."""
    found = Axe().run(page, options={"resultTypes": ["violations"], "iframes": False}).response["violations"]
    serious = [it for it in found if it["impact"] in ("serious", "critical")]
    return [f"{it['id']}: {it['nodes'][0]['html'][:120]}" for it in serious]
