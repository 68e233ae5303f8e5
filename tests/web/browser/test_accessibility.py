"""Every page that the table of routes has, checked by axe-core."""

import re

import pytest

from support.browser import serious_violations
from support.routes import CALLS
from support.scene import Scene
from support.waiting import long

NO_PAGES = ("/api/", "/healthz", "/metrics", "/live", "/signin/openid", "/.well-known", "/w/", "/outputs")
NO_PAGES += ("/connections/connect", "/connections/callback")
PAGES = [call for call in CALLS if call.method == "GET" and not call.address.startswith(NO_PAGES)]
PAGES = [
    call for call in PAGES if not re.search("/file$|/files/", call.address) and not call.needs_a_controller
]
LOOKS = {"light desktop": ("light", 1280), "dark phone": ("dark", 360)}


@pytest.mark.parametrize(
    ("look", "half"),
    [("light desktop", 0), ("dark phone", 1), long("light desktop", 1), long("dark phone", 0)],
)
def test_no_page_has_a_serious_finding_or_is_wider_than_the_screen(visit, shared_server, look, half):
    scheme, width = LOOKS[look]
    scene, page, found = Scene(shared_server, shared_server.mission()), visit("/"), []
    page.emulate_media(color_scheme=scheme)
    page.set_viewport_size({"width": width, "height": 800})

    for call in PAGES[half::2]:
        assert page.goto(shared_server.url + call.request(scene)["url"]).ok, call
        found += [f"{call}: {it}" for it in serious_violations(page)]
        if page.evaluate("document.documentElement.scrollWidth") > width:
            found.append(f"{call}: wider than the screen")

    assert len(PAGES) > 30
    assert found == []


def test_the_keyboard_skips_the_navigation_and_opens_a_menu(visit, shared_server):
    page = visit(f"/jobs/{Scene(shared_server, shared_server.mission()).job}")

    for key in ("Tab", "Enter", "Tab"):
        page.keyboard.press(key)
    assert page.evaluate("document.activeElement.closest('main') !== null")

    page.get_by_text("More", exact=True).press("Enter")
    page.keyboard.press("Tab")
    with page.expect_download() as download:
        page.keyboard.press("Enter")
    assert download.value.suggested_filename.endswith(".csv")
