"""Controllers to test with: the real package as a process, and a stand-in that misbehaves on request."""

import contextlib
import json
import queue
import subprocess

from support.listener import free_port, listening
from support.server import ROOT
from support.waiting import eventually


@contextlib.contextmanager
def running(python, arguments, folder, **environment):
    port = str(free_port())
    url = f"http://127.0.0.1:{port}"
    places = {"SUPERVAIZER_HOST": "127.0.0.1", "SUPERVAIZER_PORT": port, "SUPERVAIZER_PUBLIC_URL": url}
    with subprocess.Popen([python, *arguments], cwd=folder, env=places | environment) as process:
        try:
            yield url
        finally:
            process.kill()


@contextlib.contextmanager
def refund_desk(python, server, folder, settings=None):
    """The example, with just the settings that Casework prints. Gives its record."""
    made = server.post("/controllers", {"name": "Desk"}) if settings is None else settings
    given = dict(line.split("=", 1) for line in made["settings"].splitlines())
    with running(python, [ROOT / "examples/controller/refund_desk.py"], folder, **given) as url:
        yield eventually(
            lambda: (
                (it := server.get(f"/controllers/{made['id']}"))["url"] == url
                and it["health"] == "up"
                and made | {"agents": it["agents"]}
            )
        )


def step(name="work", status="active", **more):
    return {"id": name, "activity": "operation", "status": status, **more}


def asking(name="review", **more):
    fields = [{"id": "approved", "label": "Approved", "type": "boolean", "required": True}]
    return step(
        name,
        "awaiting",
        awaiting={"reason": "review", "surface": "x", "action": "answer", "fields": fields} | more,
    )


def case(*steps, name="one", **more):
    return {"id": name, "steps": list(steps), **more}


def state(job_id, *cases, status="active", total=None, **more):
    job = {"id": job_id, "agent_slug": "outsider", "status": status, "source": {"type": "fresh_start"}}
    job |= {} if total is None else {"information": {"cost": {"total_cost": total}}}
    return {"job": job | more, "cases": list(cases)}


class StandIn:
    """`on[action]` is a function of the params. It gives a job state, or a status and a body for the wire."""

    def __init__(self, slug):
        self.slug, self.calls, self.on, self.events = slug, [], {}, queue.SimpleQueue()
        self.is_down, self.capabilities = False, {"actions": ["job.start", "job.stop", "job.sync", "answer"]}

    def sent(self, action):
        return [it for it in self.calls if it["action"] == action]

    def reports(self, *cases, **job):
        self.on["job.sync"] = self.on["job.start"] = lambda params: state(params["job_id"], *cases, **job)

    def announce(self, job_id):
        self.events.put({"effects": [{"type": "job.progressed", "job_id": job_id}]})

    def answer(self, request, body):
        if self.is_down:
            return 503, {}
        if request.path == "/a2a/events":
            return 200, self._stream(), {"content-type": "text/event-stream"}
        if request.path != "/a2a":
            card = {"agent": {"slug": self.slug}, "capabilities": self.capabilities}
            return 200, {"agents": [{"agent_card_url": "/card"}], "supervaizer": {"v2": card}}
        if "action" not in (params := json.loads(body).get("params", {})):
            return 200, {"error": {"code": -32601}}
        self.calls.append(params)
        given = self.on.get(params["action"], lambda _: None)(params)
        return given if isinstance(given, tuple) else (200, {"result": {"status": "ok", "job_state": given}})

    def _stream(self):
        while (event := self.events.get()) is not None:
            yield f"event: supervaizer.effect\r\ndata: {json.dumps(event)}\r\n\r\n".encode()


@contextlib.contextmanager
def stand_in(server, slug, *more_actions):
    made = StandIn(slug)
    made.capabilities["actions"] += more_actions
    with listening(made.answer) as url:
        record = server.post("/controllers", {"url": url, "api_key": "its-own-key"})
        made.id, made.url, made.slug_here = record["id"], url, record["agents"][0]["slug"]
        try:
            yield made
        finally:
            for job in server.get("/jobs", agent=made.slug_here)["items"]:
                server.http.post(f"/api/jobs/{job['id']}/stop")
            server.http.delete(f"/api/controllers/{made.id}").raise_for_status()
            made.events.put(None)
