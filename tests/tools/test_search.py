"""What search services say beside their results."""

import pytest

from casework.core.model.tool_failure import ToolFailed
from casework.core.runtime.project.project_file import SearchSettings
from casework.tools.search import search
from support.listener import listening


async def searched(provider, *answer):
    with listening(lambda *_: answer) as url:
        return await search(SearchSettings(provider=provider, url=url), "bolts")


async def test_braves_results_lose_their_html(monkeypatch):
    monkeypatch.setenv("BRAVE_API_KEY", "key")
    found = {
        "title": "Nuts &amp; bolts",
        "url": "https://a.example",
        "description": "<strong>Bolts</strong> &lt; 5",
    }

    [result] = await searched("brave", 200, {"web": {"results": [found]}})

    assert (result["title"], result["snippet"]) == ("Nuts & bolts", "Bolts < 5")


async def test_a_searxng_whose_engines_are_blocked_has_failed():
    assert await searched("searxng", 200, {"results": [], "unresponsive_engines": []}) == []
    with pytest.raises(ToolFailed, match=r"google \(CAPTCHA\)"):
        await searched("searxng", 200, {"results": [], "unresponsive_engines": [["google", "CAPTCHA"]]})


async def test_a_busy_service_is_left_alone_for_as_long_as_it_asks():
    with pytest.raises(ToolFailed) as failed:
        await searched("searxng", 429, {}, {"retry-after": "40"})

    assert failed.value.retry_after == 40
