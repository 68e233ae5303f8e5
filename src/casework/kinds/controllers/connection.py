"""One HTTP call to a controller. What matters in a failure is whether the call may have had its effect."""

import asyncio
import contextlib
import functools
import ssl
from collections.abc import AsyncIterator, Mapping
from typing import Any, TypeVar

import httpx2
from pydantic import BaseModel, ValidationError

from casework.core.model import json_text, limits
from casework.core.model.errors import Invalid, Unavailable
from casework.core.model.masking import Mask
from casework.core.model.text import clean

M = TypeVar("M", bound=BaseModel)

_CONNECT_SECONDS = 5


class Unreached(Unavailable):
    """The call never got there."""


class Refused(Unavailable):
    """The controller said no, or its handler failed."""


class StaleRevision(Refused):
    """The job's configuration has changed since the revision that a save was made from."""


class Unsure(Unavailable):
    """The call went out, and no answer came that can be read."""


class ControllerConnection:
    def __init__(self, name: str, url: str, api_key: str | None, mask: Mask | None = None) -> None:
        self.subject, self.url, self._key = f"The controller {name!r}", url, api_key
        self._mask = mask or Mask([api_key or ""])

    async def json(
        self,
        path: str,
        body: Any = None,
        headers: Mapping[str, str] | None = None,
        seconds: float | None = None,
    ) -> Any:
        """Make a GET, or with `body` a POST, and return the JSON of the answer."""
        content, seconds = bytearray(), seconds or limits.CONTROLLER_SECONDS
        async with self.exchange(path, body, headers, seconds) as response:
            async for chunk in response.aiter_bytes():
                content += chunk
                if len(content) > limits.CONTROLLER_BYTES:
                    raise self.nonsense(f"it is over {limits.in_units(limits.CONTROLLER_BYTES)}")
        try:
            return await asyncio.to_thread(lambda: self._mask.value(json_text.parse("", bytes(content))))
        except Invalid:
            raise self.nonsense("it is not JSON") from None

    @contextlib.asynccontextmanager
    async def exchange(
        self, path: str, body: Any, headers: Mapping[str, str] | None, seconds: float | None
    ) -> AsyncIterator["httpx2.Response"]:
        """Make a request on a connection of its own, since one that was kept open could fail without saying
        when.
        """
        import httpx2

        if self._key is None:
            raise Unreached(
                f"{self.subject} has a key that cannot be read, since the secrets key has changed. "
                "Register it again."
            )
        verify = await asyncio.to_thread(_certificates) if self.url.startswith("https:") else False
        timeout, content = (
            httpx2.Timeout(None, connect=_CONNECT_SECONDS),
            None if body is None else json_text.dump(body),
        )
        named = {
            "x-api-key": self._key,
            "content-type": "application/json",
            "accept-encoding": "identity",
            **(headers or {}),
        }
        try:
            async with (
                asyncio.timeout(seconds),
                httpx2.AsyncClient(verify=verify, trust_env=False, timeout=timeout) as client,
                client.stream(
                    "GET" if body is None else "POST", self.url + path, headers=named, content=content
                ) as response,
            ):
                self._check(response.status_code, path)
                yield response
        except (httpx2.ConnectError, httpx2.ConnectTimeout, httpx2.InvalidURL) as error:
            why = clean(str(error) or "no connection in time", 200).rstrip(".")
            raise Unreached(
                f"{self.subject} cannot be reached at {self.url}: {why}. See that it is running."
            ) from None
        except TimeoutError:
            raise Unsure(f"{self.subject} did not answer within {seconds:g} s. See its log.") from None
        except httpx2.HTTPError as error:
            raise Unsure(
                f"{self.subject} broke off its answer with {type(error).__name__}. See its log."
            ) from None

    def read(self, model: type[M], value: Any) -> M:
        try:
            return model.model_validate(value)
        except ValidationError as error:
            raise self.nonsense(
                str(Invalid.from_pydantic("it breaks the contract", error.errors()))
            ) from None

    def nonsense(self, why: str) -> Unsure:
        return Unsure(f"{self.subject} gave an answer that cannot be read: {clean(why, 1_000)}. See its log.")

    def _check(self, status: int, path: str) -> None:
        said = f"{self.subject} answered {status} at {path}."
        if status in (401, 403):
            raise Refused(f"{said} It does not take our key. Register it again.")
        if status in (429, 503):
            raise Unreached(f"{said} It takes no calls at the moment.")
        if 300 <= status < 500:
            raise Refused(f"{said} Check its address, and that it is a Supervaizer v2 controller.")
        if status != 200:
            raise Unsure(f"{said} See its log.")


@functools.cache
def _certificates() -> ssl.SSLContext:
    import httpx2

    return httpx2.create_ssl_context()
