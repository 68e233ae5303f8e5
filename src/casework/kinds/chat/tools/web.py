"""Search the web, and read its pages."""

from functools import partial
from typing import Annotated, Any

from pydantic import Field

from casework.core.model import limits
from casework.core.model.tool_failure import ToolFailed
from casework.core.runtime.execution.passes import Pass
from casework.core.runtime.execution.thread_pool import in_thread
from casework.documents.text import page_of, text_of
from casework.kinds.chat.tools.files import Page
from casework.tools.tool import Arguments, BuiltIn, FunctionTool, Options


class _Query(Arguments):
    query: Annotated[str, Field(min_length=1, max_length=limits.TITLE_CHARS)]


class Search(BuiltIn, FunctionTool):
    """Search the web, and get titles, addresses and snippets."""

    name, takes, defaults = "web_search", _Query, Options(effect="web_search", retries=2, timeout=30)

    async def call(self, run: Pass, accepted: _Query) -> Any:
        from casework.tools.search import search

        return await search(run.registry.settings.search, accepted.query)


class _Address(Arguments):
    url: Annotated[str, Field(max_length=4_000)]
    page: Page = 1


class Fetch(BuiltIn, FunctionTool):
    """Read a public web page, or a text or PDF on the web. A long one comes in pages."""

    name, takes, defaults = "web_fetch", _Address, Options(effect="web_fetch", timeout=limits.READING_SECONDS)

    async def call(self, run: Pass, accepted: _Address) -> str:
        import httpx2

        from casework.tools import responses
        from casework.tools.network import check_size, fetch

        allowed = run.registry.settings.http
        public = allowed.model_copy(update={"allowed_hosts": [*allowed.allowed_hosts, "*"]})
        try:
            url = httpx2.URL(accepted.url.strip())
        except (httpx2.InvalidURL, ValueError) as error:
            raise ToolFailed(f"The address is not valid: {error}.") from None
        answer = await fetch(
            public, "GET", url, {"accept": "text/html, text/*, application/pdf, */*;q=0.5"}, None
        )
        if answer.status >= 300:
            raise ToolFailed(f"{answer.url.host} answered {answer.status}. Try another page.")
        content, is_html = answer.content, "html" in responses.media_type_of(answer)
        if responses.is_text(answer):
            check_size(answer.url, len(content), limits.RESPONSE_BYTES)
            # The mark overrides what a page says of its own encoding.
            content = responses.text_of(answer).encode("utf-8-sig")
        text = await in_thread(
            partial(text_of, content, "The page", html_from=str(answer.url) if is_html else "")
        )
        return f"Address: {answer.url}\n\n{page_of(text, accepted.page)}"
