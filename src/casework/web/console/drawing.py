"""From templates to pages."""

import json
from datetime import UTC, datetime
from functools import cache
from typing import TYPE_CHECKING, Any
from urllib.parse import urlencode

from starlette.responses import HTMLResponse, RedirectResponse

from casework.ledger.queries.questions import InboxFilter
from casework.model import limits, money, text
from casework.model.fields import form_of
from casework.model.records import Progress
from casework.model.status import OPEN, Status
from casework.operations import inbox
from casework.operations.workspace import Workspace
from casework.web.console.forms import shown_default

if TYPE_CHECKING:
    from jinja2 import Environment


def draw(template: str, status: int = 200, /, **context: Any) -> HTMLResponse:
    html = _environment().get_template(template).render(context)
    return HTMLResponse(html.encode(errors="replace"), status)


async def page(workspace: Workspace, template: str, status: int = 200, /, **context: Any) -> HTMLResponse:
    """A page with the navigation, and with whatever is wrong in the workspace."""
    waiting = await inbox.size(workspace, InboxFilter())
    around = {"waiting": waiting, "trouble": workspace.trouble(), "broken": workspace.roster.problems}
    return draw(template, status, **around, **context)


def go_to(path: str) -> RedirectResponse:
    """Redirect within the console, whatever `path` says."""
    local = path.startswith("/") and not path.startswith(("//", "/\\")) and path.isprintable()
    return RedirectResponse(path if local else "/", 303)


def link(path: str, **query: object) -> str:
    given = {name: value for name, value in query.items() if value}
    return f"{path}?{urlencode(given)}" if given else path


def _duration(work: Progress) -> str:
    if work.started_at is None:
        return ""
    seconds = max(((work.ended_at or datetime.now(UTC)) - work.started_at).total_seconds(), 0)
    for unit, name in ((86_400, "d"), (3_600, "h"), (60, "min"), (1, "s")):
        if seconds >= unit:
            return f"{seconds / unit:.{1 if seconds < 10 * unit else 0}f} {name}".replace(".0 ", " ")
    return f"{seconds * 1000:.0f} ms"


@cache
def _environment() -> "Environment":
    from jinja2 import Environment, PackageLoader  # not before the first page: the API starts sooner

    environment = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    environment.filters |= {
        "dollars": money.as_text,
        "size": limits.in_units,
        "duration": _duration,
        "label": lambda name: text.label(str(name)),
        "counted": text.count,
        "number": lambda number: f"{number:,}",
        "as_json": lambda value: json.dumps(value, indent=2, ensure_ascii=False),
        "form": form_of,
        "shown_default": shown_default,
    }
    environment.globals |= {"link": link, "OPEN": OPEN, "STATUSES": list(Status)}
    return environment
