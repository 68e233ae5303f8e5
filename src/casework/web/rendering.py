"""Render templates as pages."""

import json
import re
from datetime import UTC, datetime
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol
from urllib.parse import urlencode

from markupsafe import Markup, escape
from starlette.requests import Request
from starlette.responses import HTMLResponse, RedirectResponse

from casework.core.model import ids, limits, money, schemas, text
from casework.core.model.roles import Role
from casework.core.model.status import OPEN, Status
from casework.core.workspace.actor import Actor
from casework.spreadsheets.ambiguity import QUESTIONS
from casework.web.extensions import PageExtension
from casework.web.sub_path import with_prefix

if TYPE_CHECKING:
    from jinja2 import Environment
    from markdown_it import MarkdownIt

_CITATION = re.compile(r"\[([^\[\]\n]{1,700})\]\((/passages/[0-9a-f]{16})\)")


def render(template: str, status: int = 200, /, **context: Any) -> HTMLResponse:
    html = with_prefix(_environment().get_template(template).render(context))
    return HTMLResponse(html.encode(errors="replace"), status)


def render_sign_in(request: Request, status: int, **context: Any) -> HTMLResponse:
    return render("signin.html", status, has_provider=request.app.state.provider is not None, **context)


async def page(actor: Actor, template: str, status: int = 200, /, **context: Any) -> HTMLResponse:
    """Render a page with the navigation, and with whatever is wrong in the workspace."""
    around = {
        "actor": actor,
        "trouble": actor.workspace.trouble(),
        "broken": actor.workspace.registry.problems if actor.can(Role.ADMIN) else [],
        "now": datetime.now(UTC),
    }
    for extension in actor.ledger.extensions.all(PageExtension):
        context |= await extension.values(actor, template, context)
    return render(template, status, **around | context)


def redirect_to(path: str) -> RedirectResponse:
    """Redirect within the console, whatever `path` says."""
    return RedirectResponse(local(path), 303)


def local(path: str) -> str:
    return path if path.startswith("/") and not path.startswith(("//", "/\\")) and path.isprintable() else "/"


def link(path: str, /, **query: object) -> str:
    given = {name: value for name, value in query.items() if value}
    return f"{path}?{urlencode(given)}" if given else path


def markdown(source: str) -> Markup:
    return Markup(_markdown().render(source))


def _with_citations(text: str) -> Markup:
    """Return a text as it is, but with each citation of a passage as a link."""
    return Markup(_CITATION.sub(r'<a class="above" href="\2">[\1]</a>', str(escape(text))))


@cache
def _markdown() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    # This preset shows HTML as text. An image would be a request that the agent's text chose.
    parser = MarkdownIt("js-default").disable("image")
    # A wide table scrolls, and the keyboard can scroll only what takes the focus.
    parser.add_render_rule("table_open", lambda *_: '<table tabindex="0">\n')
    return parser


class _Timed(Protocol):
    started_at: datetime | None
    ended_at: datetime | None


def _duration(work: _Timed) -> str:
    if work.started_at is None:
        return ""
    return text.duration(((work.ended_at or datetime.now(UTC)) - work.started_at).total_seconds())


def _number(number: object) -> object:
    if isinstance(number, float):
        return f"{number:,.2f}".rstrip("0").rstrip(".") if abs(number) >= 1 else f"{number:.3g}"
    return f"{number:,}" if isinstance(number, int) else number


def _type_in_words(schema: Any) -> str:
    if isinstance(schema, dict) and isinstance(schema.get("enum"), list):
        return ", ".join(map(str, schema["enum"][:20]))
    return schemas.in_words(types) if (types := schemas.types_of(schema)) else "anything"


def template_folders() -> list[Path]:
    """Return every `templates` folder in the package. A template's name is unique among all of them."""
    return sorted(Path(str(files("casework"))).glob("**/templates"))


@cache
def _environment() -> "Environment":
    # The API starts sooner if Jinja is not imported before the first page.
    from jinja2 import Environment, FileSystemLoader

    environment = Environment(
        loader=FileSystemLoader(template_folders()),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    environment.filters |= {
        "dollars": money.as_text,
        "cost": lambda work, write=None: money.cost_text(work.cost, work.unpriced, write),
        "amount": money.amount_text,
        "allowance": money.allowance_text,
        "size": limits.in_units,
        "duration": _duration,
        "zip": zip,
        "label": lambda name: text.label(str(name)),
        "counted": text.count,
        "number": _number,
        "percent": text.percent,
        "seconds": text.duration,
        "as_json": lambda value: json.dumps(value, indent=2, ensure_ascii=False),
        "markdown": markdown,
        "with_citations": _with_citations,
        "type_in_words": _type_in_words,
    }
    environment.globals |= {
        "link": link,
        "new_id": ids.new_id,
        "MOST_BYTES": limits.REQUEST_BYTES,
        "OPEN": OPEN,
        "STATUSES": list(Status),
        "DOUBTS": QUESTIONS,
    }
    return environment
