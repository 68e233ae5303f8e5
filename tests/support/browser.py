"""Chromium, kept from calling home."""

import contextlib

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
