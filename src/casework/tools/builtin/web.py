"""`http.request`."""

import contextlib
import re
from typing import TYPE_CHECKING, Annotated, Any, Literal, Self
from urllib.parse import urlencode

from pydantic import AfterValidator, Field, ValidationInfo, field_validator, model_validator

from casework.core.model import json_text, limits
from casework.core.model.arguments import without_secrets
from casework.core.model.errors import Invalid
from casework.core.model.fields import Schema
from casework.core.model.text import clean
from casework.core.model.tool_failure import ToolFailed
from casework.core.runtime.api import files
from casework.core.runtime.api.inputs import File
from casework.tools.tool import Arguments, BuiltIn, FunctionTool, Options, Values, having

if TYPE_CHECKING:
    from casework.core.runtime.execution.passes import Pass
    from casework.tools.network import Answer


Scalar = str | int | float | bool
Pairs = dict[str, Scalar | list[Scalar] | None]

_PASSING = (408, 425, 429)


def _check_headers(headers: dict[str, Scalar]) -> dict[str, Scalar]:
    for name, value in headers.items():
        if not re.fullmatch(r"[A-Za-z0-9_-]+", name) or name.lower() in ("host", "content-length"):
            raise ValueError(f"{name!r} is no header that can be set. Leave it out")
        if not re.fullmatch(r"[ -~]*", str(value)):
            raise ValueError(
                f"The header {name} holds a line break or a letter outside ASCII. Send it in the body"
            )
    return headers


class _Request(Arguments):
    connection: str | None = None
    """The request gets its credentials and limits, and `url` can then be a path such as /bookings."""
    url: str
    """Its host must be one that the admin allows. Values that are placed in it are escaped."""
    method: Literal["GET", "POST", "PUT", "PATCH", "DELETE", "HEAD"] = "GET"
    query: Pairs = {}
    headers: Annotated[dict[str, Scalar], AfterValidator(_check_headers)] = {}
    data: Any = Field(default=None, alias="json")
    """A value to send as JSON."""
    form: dict[str, Scalar | list[Scalar] | File | None] | None = None
    """Fields to send as a form. With a file among them, it is a multipart form."""
    body: Any = None
    """Text or a file to send as it is. Anything else is sent as JSON."""
    as_file: bool = False
    """Keep the answer as a file, byte for byte, even if it is text."""
    accept: list[int] = []
    """Statuses from 300 up that do not fail the step, such as 404."""

    @field_validator("url")
    @classmethod
    def _is_whole(cls, url: str, others: ValidationInfo) -> str:
        if not (others.data.get("connection") or url.lower().lstrip().startswith(("http://", "https://"))):
            raise ValueError("It must begin with http:// or https://")
        return url.strip()

    @model_validator(mode="after")
    def _one_body(self) -> Self:
        if sum(it is not None for it in (self.data, self.form, self.body)) > 1:
            raise ValueError("Give only one of json, form and body")
        return self

    async def content(self, run: "Pass") -> tuple[bytes | None, dict[str, str]]:
        if self.form is not None:
            return await _form(run, self.form)
        if file := files.as_file(self.body):
            return await files.read(run, file), {"content-type": file.media_type}
        if isinstance(self.body, str):
            return self.body.encode(), {"content-type": "text/plain; charset=utf-8"}
        if (value := self.data if self.body is None else self.body) is not None:
            return json_text.dump(value).encode(), {"content-type": "application/json"}
        return None, {}


class HttpRequestTool(BuiltIn, FunctionTool):
    """Call a web service. A JSON answer is parsed, other text is decoded, and anything else becomes a file.

    A status from 300 up fails the step. `retries` is for lost connections, timeouts, 429 and 5xx.
    A request other than GET and HEAD carries an `Idempotency-Key` that is the same in every attempt.
    """

    name, takes, takes_secrets = "http.request", _Request, True
    literal = not_for_models = ("connection",)
    defaults = Options(effect="http_request", timeout=60)

    def result(self, given: Values) -> Schema:
        return having({"status": {"type": "integer"}, "headers": {"type": "object"}, "body": {}})

    async def call(self, run: "Pass", accepted: _Request) -> Values:
        import httpx2

        from casework.core.runtime.api.step import current_step
        from casework.tools import responses
        from casework.tools.network import fetch

        client = current_step().async_client(accepted.connection) if accepted.connection else None
        try:
            url = client.build_request("GET", accepted.url).url if client else httpx2.URL(accepted.url)
            if query := urlencode(_pairs(accepted.query)).encode():
                url = url.copy_with(query=b"&".join(filter(None, (url.query, query))))
        except (httpx2.InvalidURL, ValueError) as error:
            raise ToolFailed(f"The URL is not valid: {error}. Correct it.") from None
        content, headers = await accepted.content(run)
        if accepted.method not in ("GET", "HEAD"):
            headers["idempotency-key"] = current_step().idempotency_key
        headers |= {name.lower(): _text(value).strip() for name, value in accepted.headers.items()}
        answer = await fetch(run.registry.settings.http, accepted.method, url, headers, content, client)
        kept = {name: value for name, value in answer.headers.items() if name != "set-cookie"}
        is_accepted = answer.status < 300 or answer.status in accepted.accept
        if is_accepted and (accepted.as_file or not responses.is_text(answer)):
            name, media_type = responses.file_name_of(answer), responses.media_type_of(answer)
            body = await files.keep(run, run.mask.text(name), media_type, answer.content)
        else:
            # Masked before an error cuts it short, or half of a secret could stay.
            body = run.mask.value(_parsed(answer))
        return self.as_real(accepted, {"status": answer.status, "headers": kept, "body": body})

    def as_real(self, accepted: _Request, mocked: Any) -> Values:
        if not isinstance(mocked, dict) or mocked.keys() - self.result({})["properties"].keys():
            raise Invalid("Its result has only `status`, `headers` and `body`. Put the answer under `body`.")
        answer = {"status": 200, "headers": {}, "body": None} | mocked
        status, headers, body = answer.values()
        if not (isinstance(status, int) and isinstance(headers, dict)):
            raise Invalid("In its result, `status` is a number and `headers` is a mapping.")
        if status < 300 or status in accepted.accept:
            return answer
        text = body if isinstance(body, str) else json_text.dump(without_secrets(body))
        said = clean(text, 300) if body else "nothing more"
        message = f"The service answered {status}, and said {said}"
        from casework.tools.responses import retry_after

        is_passing = status in _PASSING or (status == 413 and "retry-after" in headers)
        if status < 500 and not is_passing:
            raise ToolFailed(f"{message}. To go on all the same, write `accept: [{status}]`.")
        raise ToolFailed(f"{message}.", retry_after(headers))


def _text(value: Scalar) -> str:
    return value if isinstance(value, str) else json_text.dump(value)


def _pairs(pairs: Pairs) -> list[tuple[str, str]]:
    lists = {name: it if isinstance(it, list) else [it] for name, it in pairs.items() if it is not None}
    return [(name, _text(value)) for name, values in lists.items() for value in values]


async def _form(run: "Pass", form: Values) -> tuple[bytes, dict[str, str]]:
    import httpx2

    fields = _pairs({name: it for name, it in form.items() if not isinstance(it, File)})
    parts: list[tuple[str, Any]] = [
        (name, (it.name, await files.read(run, it), it.media_type))
        for name, it in form.items()
        if isinstance(it, File)
    ]
    if not parts:
        return urlencode(fields).encode(), {"content-type": "application/x-www-form-urlencoded"}
    encoded = httpx2.Request("POST", "/", files=[*((name, (None, text)) for name, text in fields), *parts])
    return encoded.read(), {"content-type": encoded.headers["content-type"]}


def _parsed(answer: "Answer") -> Any:
    from casework.tools import network, responses

    network.check_size(answer.url, len(answer.content), limits.RESPONSE_BYTES)
    text = responses.text_of(answer)
    if text and "json" in answer.headers.get("content-type", "").lower():
        with contextlib.suppress(Invalid):
            return json_text.parse("", text)
    return text
