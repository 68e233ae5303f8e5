"""Turn HTML into Markdown."""

import contextlib
import re
from collections.abc import Iterator
from urllib.parse import urljoin

from bs4 import BeautifulSoup, Tag
from markdownify import MarkdownConverter

_NOT_TEXT = "script, style, noscript, template, svg, iframe, button, select, img, [hidden]"
_AROUND_THE_ARTICLE = "nav, footer, aside"


def parts_of(content: bytes | str, address: str = "") -> Iterator[str]:
    """Yield the title and the text. Of a page from `address` on the web, the menus are left out."""
    page = BeautifulSoup(content, "lxml")
    if page.title and (title := page.title.extract().get_text(" ", strip=True)):
        yield f"# {title}"
    for element in page.select(f"{_NOT_TEXT}, {_AROUND_THE_ARTICLE}" if address else _NOT_TEXT):
        element.decompose()
    for link in page.select("a[href]"):
        with contextlib.suppress(ValueError):
            link["href"] = urljoin(address, str(link["href"]))
    yield _as_markdown((page.main if address else None) or page.body or page)


def _as_markdown(element: Tag) -> str:
    converter = MarkdownConverter(heading_style="atx", escape_underscores=False, escape_asterisks=False)
    return re.sub(r"\n\s*\n", "\n\n", converter.process_tag(element)).strip()  # type: ignore[attr-defined]
