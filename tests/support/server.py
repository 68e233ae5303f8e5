"""A real `casework dev`, as a process that a test can talk to and kill."""

import contextlib
import json
import os
import secrets
import shutil
import signal
import subprocess
import sys
import textwrap
from pathlib import Path

import httpx2
import psutil

from casework.testing import ScriptedProvider
from support.waiting import eventually

ROOT = Path(__file__).parents[2]
TOKEN = "test-token"
PASSWORD = "a long enough password"
CASEWORK = [sys.executable, "-m", "casework"]


class Server:
    def __init__(self, folder):
        self.project, self.data, self.log_file = folder / "project", folder / "data", folder / "server.log"
        self.effects_file = folder / "effects"
        self.environment = {"CASEWORK_TOKEN": TOKEN, "EFFECTS": str(self.effects_file)}
        self.process, self.port, self.prefix = None, 0, []
        self._helpers = contextlib.ExitStack()
        (self.project / "agents").mkdir(parents=True)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.kill()
        self._helpers.close()
        print(self.log())

    def add(self, *names):
        for name in names:
            folders = (ROOT / "tests/support/agents", ROOT / "examples/agents")
            shutil.copy(
                next(path for f in folders if (path := f / f"{name}.py").exists()), self.project / "agents"
            )
        return self

    def write(self, name, source):
        (self.project / "agents" / f"{name}.py").write_text(textwrap.dedent(source))
        return self

    def script_models(self, script):
        """Point the built-in providers at a scripted one, which outlives the server's restarts."""
        provider = self._helpers.enter_context(ScriptedProvider(script))
        self.environment |= provider.environment
        return provider

    def spawn(self):
        with self.log_file.open("a") as log:
            self.process = subprocess.Popen(
                [*self.prefix, *CASEWORK, "dev", self.project, "--data", self.data, "--port", str(self.port)],
                env=os.environ | self.environment,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
            )
        return self

    def start(self):
        self.spawn()
        eventually(lambda: self.is_ready() or not self.alive)
        assert self.alive, self.log()
        return self

    def is_ready(self):
        with contextlib.suppress(FileNotFoundError):
            address = json.loads((self.data / "server.json").read_text())
            if address["pid"] == self.process.pid:
                self.url, headers = address["url"], {"authorization": f"Bearer {address['token']}"}
                self.http = httpx2.Client(
                    base_url=self.url, headers=headers, timeout=70, trust_env=False, verify=False
                )
                return True
        return False

    @property
    def alive(self):
        return self.process.poll() is None

    def kill(self, how=signal.SIGKILL):
        if self.process is not None:
            self.process.send_signal(how)
            return self.process.wait(30)

    def restate_process(self):
        def find():
            children = psutil.Process(self.process.pid).children()
            return next((c for c in children if c.status() != "zombie" and "restate" in c.name()), None)

        return eventually(find, ignoring=psutil.NoSuchProcess)

    def log(self):
        return self.log_file.read_text() if self.log_file.exists() else ""

    def effects(self):
        """What the agents' steps did to the world, one line each."""
        return self.effects_file.read_text().splitlines() if self.effects_file.exists() else []

    def command(self, *arguments, **options):
        places = ["--project", self.project, "--data", self.data]
        return casework(*arguments, *places, environment=self.environment, **options)

    def get(self, path, **query):
        return self.http.get(f"/api{path}", params=query).raise_for_status().json()

    def post(self, path, body=None, **options):
        return self.http.post(f"/api{path}", json=body, **options).raise_for_status().json()

    def patch(self, path, body, **query):
        return self.http.patch(f"/api{path}", json=body, params=query).raise_for_status().json()

    def client(self, **options):
        """One that is nobody until it signs in."""
        return httpx2.Client(base_url=self.url, timeout=70, trust_env=False, verify=False, **options)

    def person(self, role, *mission_ids):
        """The client of a new account, signed in with its cookie."""
        email = f"{role}.{secrets.token_hex(4)}@casework.example"
        invitation = self.post("/people", {"email": email, "role": role, "mission_ids": mission_ids})
        client = self.client()
        client.person, key = invitation["person"], invitation["link"].partition("=")[2]
        client.post("/api/join", json={"key": key, "password": PASSWORD}).raise_for_status()
        return client

    def mission(self, name="Mission", **more):
        return self.post("/missions", {"name": name, **more})["id"]

    def launch(self, agent, input=None, key=None, **more):
        headers = {} if key is None else {"idempotency-key": str(key)}
        return self.post("/jobs", {"agent": agent, "input": input or {}, **more}, headers=headers)["id"]

    def at_rest(self, job_id):
        return self.get(f"/jobs/{job_id}", wait=60)

    def inbox(self, job_id):
        return self.get("/inbox", job_id=job_id, limit=1000)["items"]

    def cases(self, job_id):
        pages = [self.get(f"/jobs/{job_id}/state", limit=1000)]
        while after := pages[-1]["next"]:
            pages.append(self.get(f"/jobs/{job_id}/state", limit=1000, after=after))
        return [case for page in pages for case in page["cases"]]

    def approve_all(self, job_id):
        for question in self.inbox(job_id):
            self.post(f"/steps/{question['step_id']}/answer", {"approved": True})
        return self.at_rest(job_id)


def casework(*arguments, environment=None, **options):
    return subprocess.run(
        [*CASEWORK, *map(str, arguments)],
        env=os.environ | (environment or {}),
        stdin=None if "input" in options else subprocess.DEVNULL,
        capture_output=True,
        text=True,
        timeout=90,
        **options,
    )
