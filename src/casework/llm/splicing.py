"""Encoding each message of a conversation once.

Pydantic AI and the SDKs map, check and copy the whole history for every request, which makes a long
conversation quadratic. So they are given only its first and its latest messages, and those between are
put back into the request's body just as they were sent before.
"""

import contextlib
import contextvars
import json
import operator
from collections.abc import Iterator
from typing import Any

import httpx2

from casework.llm.brief import Encoded
from casework.model.conversation import Message, Reply

_LATEST_REPLIES = 2
"""These and what follows are always encoded anew, since the marks for a provider's cache go there."""


class _Splice:
    def __init__(self, whole: list[Message], known: Encoded) -> None:
        holds = len(whole) > len(known.messages) and all(map(operator.is_, whole, known.messages))
        self._whole, self._middle = whole, known.middle if holds else []
        self._known, self._next = known, len(known.messages) if self._middle else 1
        self.rest = [whole[0], *whole[self._next :]]

    def into(self, content: bytes) -> bytes:
        body = json.loads(content)
        if not (items := body.pop("messages", None)):
            return content
        replies = [at for at, item in enumerate(items) if item["role"] == "assistant"]
        encoded, first = list(map(_dump, items)), replies[0] if replies else len(items)
        self._remember(encoded, replies)
        messages = b",".join([*encoded[:first], *self._middle, *encoded[first:]])
        return b'{"messages":[%b],%b' % (messages, _dump(body)[1:])

    def _remember(self, encoded: list[bytes], replies: list[int]) -> None:
        """Only if each reply of ours has become one message."""
        ours = [at for at in range(self._next, len(self._whole)) if isinstance(self._whole[at], Reply)]
        if len(ours) == len(replies) > _LATEST_REPLIES and ours[0] == self._next:
            self._known.messages = self._whole[: ours[-_LATEST_REPLIES]]
            self._known.middle = self._middle + encoded[replies[0] : replies[-_LATEST_REPLIES]]


_splice: contextvars.ContextVar[_Splice | None] = contextvars.ContextVar("splice", default=None)


@contextlib.contextmanager
def shortened(messages: list[Message], known: Encoded) -> Iterator[list[Message]]:
    """Gives the messages for the SDK. Within the block, a `Client` sends them all."""
    token = _splice.set(splice := _Splice(messages, known))
    try:
        yield splice.rest
    finally:
        _splice.reset(token)


class Client(httpx2.AsyncClient):
    async def send(self, request: httpx2.Request, **how: Any) -> httpx2.Response:
        if (splice := _splice.get()) is not None and request.method == "POST":
            del request.headers["content-length"]
            request = httpx2.Request(
                "POST",
                request.url,
                headers=request.headers,
                content=splice.into(request.content),
                extensions=request.extensions,
            )
        return await super().send(request, **how)


def _dump(value: Any) -> bytes:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":")).encode(errors="replace")
