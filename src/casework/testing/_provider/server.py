"""`ScriptedProvider`."""

import contextlib
import importlib
import json
import threading
from collections.abc import Callable, Iterable
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any, Literal, NamedTuple, Protocol, Self

from casework.testing._provider.script import Fault, ReceivedRequest, Rejected, Reply, Speech, speech_of

Json = dict[str, Any]

_ROUTES: dict[str, tuple[Literal["anthropic", "openai", "openai-responses"], str]] = {
    "/v1/messages": ("anthropic", "anthropic_messages"),
    "/v1/chat/completions": ("openai", "openai_chat"),
    "/v1/responses": ("openai-responses", "openai_responses"),
}


class Dialect(Protocol):
    def key_in(self, headers: dict[str, str]) -> str | None: ...

    def check(self, request: ReceivedRequest) -> None:
        """Raise `Rejected`, or fill in what the request says."""

    def error(self, fault: Fault) -> Json: ...

    def whole(self, request: ReceivedRequest, speech: Speech) -> Json: ...

    def stream(self, request: ReceivedRequest, speech: Speech) -> tuple[list[Json], list[Json]]:
        """Return the events with a reply's content, and those that end it. An empty one is `[DONE]`."""


class _Answer(NamedTuple):
    status: int
    headers: dict[str, str]
    content: bytes
    whole: bool = True


class ScriptedProvider:
    """A server that speaks Anthropic's and OpenAI's protocols, while its `with` block lasts.

    `script` is the replies in turn, or a function from each request to its reply. A reply is text, a
    `Reply`, a `Fault`, or any other value as a structured answer.
    """

    key = "scripted-provider-key"

    def __init__(self, script: Iterable[Any] | Callable[[ReceivedRequest], Any]) -> None:
        self.requests: list[ReceivedRequest] = []
        """These are all the requests that the provider got, in order."""
        self._script = script if callable(script) else iter(script)
        self._dialects: dict[str, Dialect] = {}
        self._lock = threading.Lock()
        self._server: ThreadingHTTPServer | None = None

    def __enter__(self) -> Self:
        self._server = _Server(("127.0.0.1", 0), type("Handler", (_Handler,), {"provider": self}))
        threading.Thread(target=self._server.serve_forever, args=[0.02], daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        if self._server is not None:
            self._server.shutdown()
            self._server.server_close()
            self._server = None

    @property
    def url(self) -> str:
        """Return the `base_url` of a provider of either type."""
        if self._server is None:
            raise RuntimeError("The provider is not running. Use it in a `with` block.")
        return f"http://127.0.0.1:{self._server.server_port}/v1"

    @property
    def environment(self) -> dict[str, str]:
        """Return the variables that point the built-in providers here."""
        places = {"BASE_URL": self.url, "API_KEY": self.key}
        return {f"{name}_{what}": value for name in ("ANTHROPIC", "OPENAI") for what, value in places.items()}

    def _answer(self, path: str, headers: dict[str, str], content: bytes) -> _Answer:
        if path not in _ROUTES:
            return _as_json(404, {"error": {"message": f"There is no {path}."}})
        protocol, module = _ROUTES[path]
        request = ReceivedRequest(protocol, headers, json.loads(content))
        with self._lock:
            if path not in self._dialects:  # Each imports its SDK, which takes seconds.
                self._dialects[path] = importlib.import_module(f"{__package__}.{module}").Dialect()
            self.requests.append(request)
            dialect, number = self._dialects[path], len(self.requests)
        try:
            if dialect.key_in(headers) != self.key:
                raise Rejected(f"Incorrect API key provided: {dialect.key_in(headers)}", 401)
            dialect.check(request)
            scripted = self._next(request)
        except Rejected as rejected:
            request.rejection, scripted = str(rejected), Fault(rejected.status, str(rejected))
        if isinstance(scripted, Fault):
            return _failing(dialect, request, scripted)
        speech, whole = speech_of(scripted, request, number), scripted.end != "dropped"
        if not request.body.get("stream"):
            return _as_json(200, dialect.whole(request, speech))._replace(whole=whole)
        events, ending = dialect.stream(request, speech)
        return _as_stream(events + ending if whole else events)._replace(whole=whole)

    def _next(self, request: ReceivedRequest) -> Reply | Fault:
        try:
            if callable(self._script):
                scripted = self._script(request)
            else:
                with self._lock:
                    scripted = next(self._script)
        except StopIteration:
            raise Rejected("The script has no more replies.") from None
        except Exception as error:
            raise Rejected(f"The script failed with {error!r}.") from None
        if isinstance(scripted, Reply | Fault):
            return scripted
        return Reply(scripted) if isinstance(scripted, str) else Reply(value=scripted)


def _failing(dialect: Dialect, request: ReceivedRequest, fault: Fault) -> _Answer:
    if fault.in_stream and request.body.get("stream"):
        events, _ = dialect.stream(request, speech_of(Reply("So far"), request, 0))
        return _as_stream([*events, dialect.error(fault)])
    answer = _as_json(fault.status, dialect.error(fault))
    if fault.retry_after is not None:
        answer.headers["retry-after"] = f"{fault.retry_after:g}"
    return answer


def _as_json(status: int, body: Json) -> _Answer:
    return _Answer(status, {"content-type": "application/json"}, json.dumps(body).encode())


def _as_stream(events: list[Json]) -> _Answer:
    lines = (
        (f"event: {it['type']}\n" if "type" in it else "") + f"data: {json.dumps(it) if it else '[DONE]'}\n\n"
        for it in events
    )
    return _Answer(200, {"content-type": "text/event-stream"}, "".join(lines).encode())


class _Server(ThreadingHTTPServer):
    request_queue_size = 1_024


class _Handler(BaseHTTPRequestHandler):
    protocol_version, wbufsize = "HTTP/1.1", -1
    provider: ScriptedProvider

    def handle(self) -> None:
        with contextlib.suppress(ConnectionError):  # The client was stopped or killed.
            super().handle()

    def do_POST(self) -> None:
        headers = {name.lower(): value for name, value in self.headers.items()}
        content = self.rfile.read(int(headers.get("content-length", 0)))
        answer = self.provider._answer(self.path.partition("?")[0], headers, content)
        self.send_response(answer.status)
        # One that is dropped promises more than it gives.
        for name, value in (
            answer.headers | {"content-length": str(len(answer.content) + (not answer.whole))}
        ).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(answer.content)
        self.close_connection = not answer.whole

    def log_message(self, format: str, *args: Any) -> None:
        pass
