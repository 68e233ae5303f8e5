"""Casework's own time for each model call and tool call of one long turn. Prints Markdown.

The model is a stub that answers at once, so all the time between two of its requests is ours.
"""

import argparse
import json
import statistics
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import pairwise
from pathlib import Path
from typing import Any

from figures import on_disk, spread, timed
from serving import Served, serving

CALLS, PART = 500, 100
TURNS = 300
ROUNDS = CALLS // 2
"""Each is a model call and a tool call."""


def anthropic(number: int) -> list[dict[str, Any]]:
    call = {"type": "tool_use", "id": f"call_{number}", "name": "list_files", "input": {}}
    block, stop = (call, "tool_use") if number <= ROUNDS else ({"type": "text", "text": "Done"}, "end_turn")
    usage = {"input_tokens": 1_000, "output_tokens": 10}
    message = {
        "id": "m",
        "type": "message",
        "role": "assistant",
        "model": "stub",
        "content": [],
        "usage": usage,
    }
    return [
        {"type": "message_start", "message": message},
        {"type": "content_block_start", "index": 0, "content_block": block},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": {"stop_reason": stop}, "usage": usage},
        {"type": "message_stop"},
    ]


def openai(number: int) -> list[dict[str, Any]]:
    call = {
        "index": 0,
        "id": f"call_{number}",
        "type": "function",
        "function": {"name": "list_files", "arguments": "{}"},
    }
    delta, finish = (
        ({"tool_calls": [call]}, "tool_calls") if number <= ROUNDS else ({"content": "Done"}, "stop")
    )
    choices = [{"index": 0, "delta": delta, "finish_reason": finish}]
    usage = {"prompt_tokens": 1_000, "completion_tokens": 10, "total_tokens": 1_010}
    return [
        {
            "id": "c",
            "object": "chat.completion.chunk",
            "created": 1,
            "model": "stub",
            "choices": choices,
            "usage": usage,
        }
    ]


class Stub(BaseHTTPRequestHandler):
    protocol_version, wbufsize = "HTTP/1.1", -1
    arrivals: list[float] = []
    done = threading.Event()

    def do_POST(self) -> None:
        self.rfile.read(int(self.headers["content-length"]))
        self.arrivals.append(time.perf_counter())
        events = (anthropic if "messages" in self.path else openai)(len(self.arrivals))
        body = "".join(
            f"event: {it.get('type', 'message')}\ndata: {json.dumps(it)}\n\n" for it in events
        ).encode()
        self.send_response(200)
        self.send_header("content-type", "text/event-stream")
        self.send_header("content-length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)
        if len(self.arrivals) > ROUNDS:
            self.done.set()

    def log_message(self, format: str, *args: Any) -> None:
        pass


def turn(server: Served, agent: str) -> list[float]:
    """The mean milliseconds of a call, in each part of the turn."""
    Stub.arrivals.clear()
    Stub.done.clear()
    path = f"/threads/{server.call('POST', '/threads', {'agent': agent})['id']}"
    server.call("POST", f"{path}/messages", {"text": "Go"})
    Stub.done.wait(120)
    while (thread := server.call("GET", path))["status"] == "active":
        time.sleep(0.1)
    if thread["messages"][-1]["text"] != "Done" or len(thread["turns"][0]["entries"]) != ROUNDS + 2:
        raise RuntimeError(f"The turn ended as {thread['status']}: {thread['error']}")
    gaps = [(later - earlier) * 1_000 / 2 for earlier, later in pairwise(Stub.arrivals)]
    return [statistics.mean(gaps[start : start + PART // 2]) for start in range(0, ROUNDS, PART // 2)]


def thread(server: Served, agent: str) -> list[float]:
    """Return the median milliseconds of a turn with one model call, in each part of a long thread."""
    Stub.arrivals[:] = [0.0] * ROUNDS  # From here on, the stub answers with text.
    thread_id = server.call("POST", "/threads", {"agent": agent})["id"]

    def take_turn() -> None:
        server.call("POST", f"/threads/{thread_id}/messages", {"text": "Go on"})
        if (job := server.call("GET", f"/jobs/{thread_id}?wait=60"))["counts"]["failed"]:
            raise RuntimeError(f"A turn has failed: {job}")

    times = [1_000 * timed(take_turn) for _ in range(TURNS)]
    return [statistics.median(times[start : start + PART]) for start in range(0, TURNS, PART)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=5)
    rounds, kinds = parser.parse_args().rounds, ("anthropic", "openai")
    parts = [f"{start + 1} to {start + PART}" for start in range(0, CALLS, PART)]
    print(f"| Milliseconds a call, for calls | {' | '.join(parts)} |\n| --- |{' --- |' * len(parts)}")
    with (
        ThreadingHTTPServer(("127.0.0.1", 0), Stub) as stub,
        on_disk() as folder,
    ):
        threading.Thread(target=stub.serve_forever, daemon=True).start()
        declared = (
            f"[providers.{it}]\nbase_url = 'http://127.0.0.1:{stub.server_port}/v1'\napi_key_env = 'NO_KEY'\n"
            f"prices.stub = {{ input = 3, output = 15 }}\n[chat.{it}]\nmodel = '{it}:stub'\n"
            for it in kinds
        )
        Path(folder, "casework.toml").write_text("".join(declared))
        with serving(f"{folder}/data", Path(folder)) as server:
            for kind in kinds:
                _, *runs = (turn(server, kind) for _ in range(rounds + 1))
                print(f"| {kind} | {' | '.join(spread(list(it), 1) for it in zip(*runs, strict=True))} |")
            turns = ", ".join(f"{it:.0f}" for it in thread(server, kinds[0]))
            print(f"\nThe milliseconds of a turn, for each {PART} turns of one thread: {turns}.")


if __name__ == "__main__":
    main()
