"""Search the web, with the service that `casework.toml` names."""

import html
import os
import re
from typing import Any

import httpx2

from casework.core.model import json_text, limits
from casework.core.model.errors import Invalid
from casework.core.model.masking import Mask
from casework.core.model.text import clean
from casework.core.model.tool_failure import ToolFailed
from casework.core.runtime.project.project_file import NAME, HttpSettings, SearchSettings
from casework.tools.network import fetch
from casework.tools.responses import retry_after

_RESULTS, _SNIPPET_CHARS = 8, 500
_USUAL = {
    "brave": "https://api.search.brave.com/res/v1/web/search",
    "tavily": "https://api.tavily.com/search",
}
_EVERYWHERE = HttpSettings(allowed_hosts=["*"], private_networks=["0.0.0.0/0", "::/0"])
"""The search service may be at any address, since the admin has named it."""


async def search(settings: SearchSettings | None, query: str) -> list[dict[str, str]]:
    if settings is None:
        raise ToolFailed(f"No search service is set up. An admin can name one under [search] in {NAME}.")
    url, key, headers = (
        httpx2.URL(settings.url or _USUAL[settings.provider]),
        _key(settings),
        {"accept": "application/json"},
    )
    method, content = "GET", None
    if settings.provider == "searxng":
        url = url.copy_with(path=url.path.rstrip("/").removesuffix("/search") + "/search")
        url = url.copy_merge_params({"q": query, "format": "json"})
    elif settings.provider == "brave":
        url, headers["x-subscription-token"] = url.copy_merge_params({"q": query, "count": _RESULTS}), key
    else:
        method, content = "POST", json_text.dump({"query": query, "max_results": _RESULTS}).encode()
        headers |= {"authorization": f"Bearer {key}", "content-type": "application/json"}
    answer = await fetch(_EVERYWHERE, method, url, headers, content)
    if answer.status != 200:
        said = clean(Mask([key]).text(answer.content.decode(errors="replace")), 200)
        again = answer.status == 429 or answer.status >= 500
        advice = (
            " SearXNG must have `json` among its formats."
            if settings.provider == "searxng" and not again
            else ""
        )
        pause = max(retry_after(answer.headers), 1) if again else None
        raise ToolFailed(f"The search service answered {answer.status}: {said}{advice}", pause)
    try:
        return _results(json_text.parse("", answer.content), is_html=settings.provider == "brave")
    except (Invalid, AttributeError, KeyError, TypeError):
        raise ToolFailed(
            f"The search service gave no results that can be read. Check [search] in {NAME}."
        ) from None


def _key(settings: SearchSettings) -> str:
    if settings.provider == "searxng":
        return ""
    variable = settings.api_key_env or f"{settings.provider.upper()}_API_KEY"
    if not (key := os.environ.get(variable, "").strip()):
        raise ToolFailed(
            f"The search service needs a key. An admin sets {variable}, and starts Casework again."
        )
    return key


def _results(answer: Any, *, is_html: bool) -> list[dict[str, str]]:
    def plain(text: str | None) -> str:
        return html.unescape(re.sub(r"</?\w[^<>]*>", "", text or "")) if is_html else text or ""

    found = answer.get("web", answer).get("results", [])[:_RESULTS]
    if not found and (failed := answer.get("unresponsive_engines")):
        engines = clean(", ".join(f"{name} ({why})" for name, why in failed), 300)
        raise ToolFailed(f"SearXNG found nothing, and these of its engines did not answer: {engines}.", 1)
    return [
        {
            "title": clean(plain(it.get("title")), limits.TITLE_CHARS),
            "url": clean(it["url"], 2_000),
            "snippet": clean(plain(it.get("content") or it.get("description")), _SNIPPET_CHARS),
        }
        for it in found
    ]
