import pytest
from playwright.sync_api import expect

from support import programs
from support.browser import launched
from support.server import TOKEN

expect.set_options(timeout=20_000)


@pytest.fixture(scope="module")
def browser():
    # Not for the whole session: Playwright keeps an event loop running on this thread.
    with launched(programs.chromium() or pytest.skip(programs.ADVICE["Chromium"])) as chromium:
        yield chromium


@pytest.fixture
def stranger(browser):
    """A page that has not signed in. The test fails on a script error or a request to another host."""
    faults = []
    with browser.new_context(timezone_id="Europe/Paris") as context:
        context.set_default_timeout(20_000)
        context.on("weberror", lambda error: faults.append(error.error))
        context.on(
            "request",
            lambda request: (
                "//127.0.0.1:" in request.url
                or not request.url.startswith("http")
                or faults.append(request.url)
            ),
        )
        yield context.new_page()
    assert faults == []


@pytest.fixture
def visit(stranger, shared_server):
    def go(path, server=shared_server):
        stranger.goto(f"{server.url}/signin?token={TOKEN}&next={path}")
        return stranger

    return go
