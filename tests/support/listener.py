"""An outside HTTP service, on loopback."""

import contextlib
import http.server
import inspect
import json
import socket
import threading


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        return taken.getsockname()[1]


@contextlib.contextmanager
def listening(answer):
    """Gives its URL. `answer(request, body)` gives a status, a body and perhaps headers.

    The body is a JSON value, bytes, or a generator of bytes.
    """

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_POST(self):
            status, value, *more = answer(self, self.rfile.read(int(self.headers.get("content-length", 0))))
            self.send_response(status)
            for name, text in ({"content-type": "application/json"} | dict(*more)).items():
                self.send_header(name, text)
            self.end_headers()
            for part in value if inspect.isgenerator(value) else [value]:
                self.wfile.write(part if isinstance(part, bytes) else json.dumps(part).encode())

        def log_message(self, *_):
            pass

        do_GET = do_PUT = do_HEAD = do_DELETE = do_POST

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()
