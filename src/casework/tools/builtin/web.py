"""`http.request`."""

import contextlib
import re
from typing import TYPE_CHECKING, Annotated, Any, Literal, Self
from urllib.parse import urlencode

from pydantic import AfterValidator, Field, model_validator

from casework.governance.arguments import without_secrets
from casework.model import json_text
from casework.model.errors import Invalid
from casework.model.fields import Schema
from casework.model.text import clean
from casework.tools.tool import Arguments, BuiltIn, FunctionTool, Options, ToolFailed, Values, having

if TYPE_CHECKING:
    from casework.runtime.passes import Pass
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


def _check_url(url: str) -> str:
    if not url.lower().lstrip().startswith(("http://", "https://")):
        raise ValueError("It must begin with http:// or https://")
    return url.strip()


class _Request(Arguments):
    url: Annotated[str, AfterValidator(_check_url)]
    """Its host must be one that the admin allows. Values that are placed in it are escaped."""
    method: Literal["GET", "POST", "PUT", "PATCH", "DELETE", "HEAD"] = "GET"
    query: Pairs = {}
    headers: Annotated[dict[str, Scalar], AfterValidator(_check_headers)] = {}
    data: Any = Field(default=None, alias="json")
    """A value to send as JSON."""
    form: Pairs | None = None
    """Fields to send as a form."""
    body: Any = None
    """Text to send as it is. Anything else is sent as JSON."""
    accept: list[int] = []
    """Statuses from 300 up that do not fail the step, such as 404."""

    @model_validator(mode="after")
    def _one_body(self) -> Self:
        if sum(it is not None for it in (self.data, self.form, self.body)) > 1:
            raise ValueError("Give only one of json, form and body")
        return self

    def content(self) -> tuple[bytes | None, dict[str, str]]:
        if self.form is not None:
            return _encoded(self.form).encode(), {"content-type": "application/x-www-form-urlencoded"}
        if isinstance(self.body, str):
            return self.body.encode(), {"content-type": "text/plain; charset=utf-8"}
        if (value := self.data if self.body is None else self.body) is not None:
            return json_text.dump(value).encode(), {"content-type": "application/json"}
        return None, {}


class Request(BuiltIn, FunctionTool):
    """Call a web service. A JSON answer is parsed, and any other is text.

    A status from 300 up fails the step. `retries` is for lost connections, timeouts, 429 and 5xx.
    A request other than GET and HEAD carries an `Idempotency-Key` that is the same in every attempt.
    """

    name, takes, takes_secrets = "http.request", _Request, True
    defaults = Options(effect="http_request", timeout=60)

    def result(self, given: Values) -> Schema:
        return having({"status": {"type": "integer"}, "headers": {"type": "object"}, "body": {}})

    async def call(self, run: "Pass", accepted: _Request) -> Values:
        import httpx2

        from casework.runtime.step import current_step
        from casework.tools.network import fetch

        try:
            url = httpx2.URL(accepted.url)
            if query := _encoded(accepted.query).encode():
                url = url.copy_with(query=b"&".join(filter(None, (url.query, query))))
        except (httpx2.InvalidURL, ValueError) as error:
            raise ToolFailed(f"The URL is not valid: {error}. Correct it.") from None
        content, headers = accepted.content()
        if accepted.method not in ("GET", "HEAD"):
            headers["idempotency-key"] = current_step().idempotency_key
        headers |= {name.lower(): _text(value).strip() for name, value in accepted.headers.items()}
        answer = await fetch(run.roster.settings.http, accepted.method, url, headers, content)
        kept = {name: value for name, value in answer.headers.items() if name != "set-cookie"}
        # Masked before an error cuts it short, or half of a secret could stay.
        body = run.mask.value(_body(answer))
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
        if status < 500 and status not in _PASSING:
            raise ToolFailed(f"{message}. To go on all the same, write `accept: [{status}]`.")
        pause = str(headers.get("retry-after", ""))
        raise ToolFailed(f"{message}.", int(pause[:9]) if pause.isdecimal() else 0)


def _text(value: Scalar) -> str:
    return value if isinstance(value, str) else json_text.dump(value)


def _encoded(pairs: Pairs) -> str:
    lists = {name: it if isinstance(it, list) else [it] for name, it in pairs.items() if it is not None}
    return urlencode([(name, _text(value)) for name, values in lists.items() for value in values])


def _body(answer: "Answer") -> Any:
    try:
        text = answer.content.decode(answer.charset or "utf-8", errors="replace")
    except (LookupError, UnicodeError):
        text = answer.content.decode(errors="replace")
    if text and "json" in answer.headers.get("content-type", "").lower():
        with contextlib.suppress(Invalid):
            return json_text.parse("", text)
    return text
