import contextlib
from urllib.parse import urlencode

import pytest
from playwright.sync_api import expect

from support import programs
from support.browser import launched
from support.scene import Scene
from support.server import PASSWORD, TOKEN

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
def scene(shared_server):
    return Scene(shared_server, shared_server.mission())


@pytest.fixture
def sign_in(browser, shared_server):
    """This opens a page as another person, in a browser of their own."""
    with contextlib.ExitStack() as stack:

        def go(client, path):
            page = stack.enter_context(browser.new_context()).new_page()
            page.request.post(
                f"{shared_server.url}/api/session",
                data={"email": client.person["email"], "password": PASSWORD},
            )
            page.goto(shared_server.url + path)
            return page

        yield go


@pytest.fixture
def visit(stranger, shared_server):
    def go(path, server=shared_server):
        stranger.goto(f"{server.url}/signin?{urlencode({'token': TOKEN, 'next': path})}")
        return stranger

    return go
