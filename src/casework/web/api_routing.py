"""Define what the API's routes share: strict JSON, paging, uploads, and their description in OpenAPI."""

from collections.abc import Callable, Coroutine, Mapping
from typing import Annotated, Any, TypeVar

from fastapi import APIRouter, Depends, Header, Query, Request, Response
from fastapi.routing import APIRoute
from fastapi.security import HTTPBearer
from starlette.datastructures import MutableHeaders, UploadFile

from casework.core.ledger.queries.common import PageRequest
from casework.core.model import json_text, limits
from casework.core.model.errors import Invalid
from casework.core.model.records import Page
from casework.web import problems, query_names

T = TypeVar("T")
Wait = Annotated[float, Query(ge=0, le=limits.POLL_SECONDS, description="Seconds to wait for it.")]
IdempotencyKey = Annotated[str | None, Header(min_length=1, max_length=limits.TITLE_CHARS)]

_UPLOAD = {"type": "object", "properties": {"file": {"type": "string", "format": "binary"}}}
TAKES_A_FILE = {"requestBody": {"content": {"multipart/form-data": {"schema": _UPLOAD}}}}


class _ParsedRequest(Request):
    def __init__(self, request: Request, body: bytes) -> None:
        MutableHeaders(scope=request.scope)["content-type"] = "application/json"
        super().__init__(request.scope, request.receive)
        self._raw, self._parsed = body, json_text.parse("The body", body) if body else None

    async def body(self) -> bytes:
        return self._raw

    async def json(self) -> Any:
        return self._parsed


class StrictRoute(APIRoute):
    """This reads the body as JSON whatever its Content-Type, and refuses NaN and deep nesting.

    It also notices query parameters that the route does not have.
    """

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle, known = super().get_route_handler(), set(query_names.names_in(self.dependant))

        async def strictly(request: Request) -> Response:
            warnings = query_names.check_names(request, self.path, known)
            if self.body_field is not None:
                request = _ParsedRequest(request, await request.body())
            response = await handle(request)
            query_names.add_warnings(response, warnings)
            return response

        return strictly


def api_router(tag: str) -> APIRouter:
    problem = {
        "description": "Problem details",
        "content": {problems.MEDIA_TYPE: {"schema": problems.SCHEMA}},
    }
    return APIRouter(
        prefix="/api",
        tags=[tag],
        route_class=StrictRoute,
        # This only describes, for OpenAPI, what `Guard` enforces.
        dependencies=[Depends(HTTPBearer(auto_error=False))],
        responses={"default": problem},
    )


async def _window(
    after: Annotated[
        str | None, Query(max_length=limits.TITLE_CHARS, description="The `next` of the page before.")
    ] = None,
    limit: Annotated[int, Query(ge=1, le=limits.PAGE_ITEMS)] = 100,
) -> PageRequest:
    return PageRequest(after or None, limit)


Paging = Annotated[PageRequest, Depends(_window)]


def page_of(items: Mapping[str, T], paging: PageRequest) -> Page[T]:
    """Return a page of a mapping that is in memory, in the order of its keys."""
    keys = [key for key in sorted(items) if key > (paging.after or "")]
    shown = keys[: paging.limit]
    return Page(items=[items[key] for key in shown], next=shown[-1] if len(keys) > len(shown) else None)


def slice_of(items: list[T], paging: PageRequest) -> Page[T]:
    """Return a page of a list that is in memory, in the list's own order."""
    return page_of({f"{number:09}": item for number, item in enumerate(items)}, paging)


async def file_in(request: Request) -> tuple[str, bytes]:
    async with request.form(max_files=1) as form:
        if not isinstance(upload := form.get("file"), UploadFile):
            raise Invalid("Send the file as multipart/form-data, in a part named `file`.")
        return upload.filename or "", await upload.read()
