"""Every error as one shape: RFC 9457 problem details for programs, and a page for people."""

from http import HTTPStatus
from urllib.parse import quote

from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel, Field
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response

from casework.core.model.errors import (
    CaseworkError,
    Conflict,
    DiskFull,
    Forbidden,
    Invalid,
    NotFound,
    NotReady,
    StorageError,
    Throttled,
    TooLarge,
    Unavailable,
    Unidentified,
)
from casework.core.model.text import clean
from casework.web.rendering import render, render_sign_in

MEDIA_TYPE = "application/problem+json"
HANDLED = (CaseworkError, HTTPException, RequestValidationError, Exception)

_STATUSES = {
    Unidentified: 401,
    Forbidden: 403,
    Throttled: 429,
    Unavailable: 502,
    NotFound: 404,
    Conflict: 409,
    TooLarge: 413,
    Invalid: 422,
    DiskFull: 507,
    StorageError: 503,
    NotReady: 503,
}
_ROUTING = {
    "Not Found": "There is nothing at this address. The API's routes are listed at /api/openapi.json.",
    "Method Not Allowed": "This address does not take that method. See the Allow header.",
}
_UNEXPECTED = "Casework met an error that it did not expect. The server's log has the cause."


class Problem(BaseModel):
    type: str = "about:blank"
    title: str
    status: int
    detail: str
    errors: list[dict[str, str]] = Field(description="For a form, each fault's `field` and `message`.")


SCHEMA = Problem.model_json_schema()


def describe(error: Exception) -> Problem:
    if isinstance(error, RequestValidationError):
        faults = ({**fault, "loc": fault["loc"][1:] or fault["loc"]} for fault in error.errors())
        error = Invalid.from_pydantic("The request is not valid", faults)
    if isinstance(error, HTTPException):
        status, detail = error.status_code, _ROUTING.get(error.detail, error.detail)
    else:
        status = next((code for cls, code in _STATUSES.items() if isinstance(error, cls)), 500)
        detail = str(error) if isinstance(error, CaseworkError) else _UNEXPECTED
    fields = error.fields if isinstance(error, Invalid) else []
    return Problem(
        title=HTTPStatus(status).phrase,
        status=status,
        detail=clean(detail, 2_000),
        errors=[{"field": clean(field, 300), "message": clean(message, 500)} for field, message in fields],
    )


async def respond(request: Request, error: Exception) -> Response:
    problem, path = describe(error), request.scope["path"]
    response: Response
    is_for_programs = path in ("/healthz", "/mcp", "/metrics") or path.startswith(("/api/", "/w/"))
    # A person reaches the API too, by a link to a download.
    if is_for_programs and request.headers.get("sec-fetch-dest") != "document":
        response = Response(problem.model_dump_json(), problem.status, media_type=MEDIA_TYPE)
    elif problem.status == 401:
        wanted = f"{quote(path)}?{request.url.query}".rstrip("?") if request.method == "GET" else "/"
        response = render_sign_in(request, 401, next=wanted)
    else:
        response = render("problem.html", problem.status, problem=problem)
    if isinstance(error, HTTPException):
        response.headers.update(error.headers or {})
    if isinstance(error, Unidentified):
        response.headers["www-authenticate"] = "Bearer"
    if isinstance(error, Throttled):
        response.headers["retry-after"] = str(error.seconds)
    return response
