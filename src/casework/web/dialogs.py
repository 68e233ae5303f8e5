"""A page that is one form: drawn on GET, and on POST acted on or drawn again with its faults."""

from collections.abc import Awaitable, Callable, Mapping
from typing import Any

from fastapi import Request, Response

from casework.core.model.errors import CaseworkError, Forbidden, NotFound
from casework.core.model.fields import Schema
from casework.core.workspace.actor import Actor
from casework.web import problems
from casework.web.form_controls import ABSENT
from casework.web.forms import BoundForm
from casework.web.rendering import page

GET_AND_POST = ["GET", "POST"]

Submit = Callable[[Any, BoundForm], Awaitable[Response]]


async def dialog(
    actor: Actor,
    request: Request,
    schema: Schema,
    submit: Submit,
    values: Any = ABSENT,
    template: str = "dialog.html",
    **context: Any,
) -> Response:
    """Show a form, or act on it.

    `dialog.html` takes `title`, `button`, `back`, and perhaps `intro` and `trail`.
    """
    status = 200
    if request.method == "GET":
        filled = BoundForm.showing(schema, values)
    else:
        filled = await BoundForm.receive(actor, request, schema)
        try:
            filled.check_is_current(values)
            return await submit(await filled.values(), filled)
        except (Forbidden, NotFound):
            raise
        except CaseworkError as error:
            filled.refuse(error)
            status = problems.describe(error).status
    return await page(actor, template, status, filled=filled, **context)


def schema_of(required: tuple[str, ...] = (), /, **properties: Mapping[str, Any]) -> Schema:
    return {"type": "object", "properties": properties, "required": required}


def one_of(labels: Mapping[str, str], **more: Any) -> Schema:
    return {"enum": list(labels), "x-labels": labels, **more}


def any_of(labels: Mapping[str, str], **more: Any) -> Schema:
    return {"type": "array", "items": {"enum": list(labels)}, "x-labels": labels, **more}
