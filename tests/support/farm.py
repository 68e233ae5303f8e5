"""Casework as many processes: Restate nodes, runners and web servers, each of which a test can kill."""

import json
import os
import re
import signal
import subprocess
import time

import httpx2
import psycopg
import pytest

from support import auditing, programs
from support.listener import free_port
from support.server import CASEWORK, ROOT, TOKEN, Server
from support.waiting import eventually


class Process:
    def __init__(self, command, environment, log_file, url=None, health="/healthz"):
        self.command, self.environment, self.log_file, self.url = command, environment, log_file, url
        self._health, self._process = health, None
        self.http = httpx2.Client(
            base_url=url or "",
            headers={"authorization": f"Bearer {TOKEN}"},
            timeout=70,
            trust_env=False,
            verify=False,
        )

    def spawn(self):
        with self.log_file.open("a") as log:
            self._process = subprocess.Popen(
                list(map(str, self.command)),
                env=os.environ | self.environment,
                cwd=self.log_file.parent,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
            )
        return self

    def ready(self):
        eventually(lambda: not self.alive or self.is_healthy(), 90)
        assert self.alive, self.log()
        return self

    def is_healthy(self):
        try:
            return self.http.get(self._health, timeout=2).is_success
        except httpx2.TransportError:
            return False

    @property
    def alive(self):
        return self._process is not None and self._process.poll() is None

    @property
    def pid(self):
        return self._process.pid

    def kill(self, how=signal.SIGKILL):
        if self._process is not None:
            self._process.send_signal(how)
            return self._process.wait(45)

    def log(self):
        return self.log_file.read_text() if self.log_file.exists() else ""


def restate_nodes(program, folder, count):
    """With three, everything is on two of them, so any one may be lost."""
    ports = [[free_port() for _ in range(3)] for _ in range(count)]
    settings = {
        "RESTATE_DISABLE_TELEMETRY": "true",
        "RESTATE_DEFAULT_NUM_PARTITIONS": "3",
        "RESTATE_DEFAULT_REPLICATION": str(min(count, 2)),
        "RESTATE_ROCKSDB_TOTAL_MEMORY_SIZE": "256MiB",
        "RESTATE_LOG_FILTER": "error",
        "RESTATE_METADATA_CLIENT__ADDRESSES": json.dumps([f"http://127.0.0.1:{it[0]}" for it in ports]),
    }
    nodes = []
    for number, (fabric, ingress, admin) in enumerate(ports, 1):
        flags = (
            f"--no-logo --node-name n{number} --force-node-id {number} --base-dir restate --listen-mode tcp"
        )
        flags += f" --bind-ip 127.0.0.1 --bind-port {fabric} --advertised-address http://127.0.0.1:{fabric}"
        flags += f" --auto-provision {str(number == 1).lower()}"
        own = {
            "RESTATE_INGRESS__BIND_ADDRESS": f"127.0.0.1:{ingress}",
            "RESTATE_ADMIN__BIND_ADDRESS": f"127.0.0.1:{admin}",
        }
        url, log_file = f"http://127.0.0.1:{ingress}", folder / f"restate-{number}.log"
        nodes.append(
            node := Process([program, *flags.split()], settings | own, log_file, url, "/restate/health")
        )
        node.admin_url = f"http://127.0.0.1:{admin}"
    return nodes


def haproxy(folder, port, runner_ports):
    """Return a real HAProxy in front of runners, with the settings that the manual gives."""
    program = programs.haproxy() or pytest.skip(programs.ADVICE["HAProxy"])
    settings = re.search(r"```haproxy\n(.*?)```", (ROOT / "docs/production.md").read_text(), re.DOTALL)[1]
    settings = settings.replace("bind :9080", f"bind 127.0.0.1:{port}")
    for number, it in enumerate(runner_ports, 1):
        settings = settings.replace(f"runner-{number}:9080", f"127.0.0.1:{it}")
    (folder / "haproxy.cfg").write_text(settings)
    return Process(
        [program, "-db", "-f", "haproxy.cfg"], {}, folder / "haproxy.log", f"http://127.0.0.1:{port}"
    )


class Farm(Server):
    """Its calls go to a web server that lives. Each process has a data folder of its own."""

    def __init__(self, folder, restate, database_url, nodes=3):
        super().__init__(folder)
        self._folder, self.nodes, self.runners, self.webs = (
            folder,
            restate_nodes(restate, folder, nodes),
            [],
            [],
        )
        self.environment |= {
            "CASEWORK_DATABASE_URL": database_url,
            "CASEWORK_OUTPUTS": str(folder / "outputs"),
            "CASEWORK_SECRET_KEY": "the key that all of its processes have",
            "RESTATE_INGRESS_URL": ",".join(it.url for it in self.nodes),
            "RESTATE_ADMIN_URL": ",".join(it.admin_url for it in self.nodes),
        }

    def start(self, runners=2, webs=2):
        for it in self.nodes:
            it.spawn()
        self.runners += [self.spawned("runner") for _ in range(runners)]
        self.webs += [self.spawned("serve") for _ in range(webs)]
        for it in self.processes:
            it.ready()
        return self

    def spawned(self, kind, *options, project=None, port=None, **environment):
        port = port or free_port()
        place = self._folder / f"{kind}-{port}"
        command = [*CASEWORK, kind, project or self.project, "--data", place, "--port", port, *options]
        made = Process(
            command, self.environment | environment, place.with_suffix(".log"), f"http://127.0.0.1:{port}"
        )
        self._helpers.callback(made.kill)
        return made.spawn()

    def start_pool(self):
        """Start two runners behind HAProxy, and one web server."""
        ports = [free_port(), free_port()]
        self.balancer = haproxy(self._folder, free_port(), ports).spawn()
        self._helpers.callback(self.balancer.kill)
        self.runners += [self.spawned("runner", "--url", self.balancer.url, port=it) for it in ports]
        return self.start(runners=0, webs=1)

    def freeze_inside_a_step(self, runner):
        """Freeze a runner, and return whether one of its steps is in flight. If none is, let it go on."""
        os.kill(runner.pid, signal.SIGSTOP)
        time.sleep(0.3)  # A commit that it has already sent may still end its steps.
        with psycopg.connect(self.environment["CASEWORK_DATABASE_URL"]) as db:
            active = {step_id for (step_id,) in db.execute("SELECT id FROM steps WHERE status = 'active'")}
        lines = [line.split() for line in self.effects()]
        if any(it[0] in active and it[-1] == str(runner.pid) for it in lines):
            return True
        os.kill(runner.pid, signal.SIGCONT)
        return False

    def pids_of(self, job_id):
        """Return the process of each attempt in a job."""
        return [int(line.split()[-1]) for line in self.effects() if line.startswith(job_id)]

    def see_through(self, job_id):
        def has_ended():
            auditing.answer_all(self, job_id=job_id)
            return self.get(f"/jobs/{job_id}", wait=1)["ended_at"]

        eventually(has_ended, 90)

    @property
    def url(self):
        return self.webs[0].url

    @property
    def processes(self):
        return [*self.nodes, *self.runners, *self.webs]

    def oldest_runner(self):
        """It has the assistant and the test runs."""
        known = self.nodes[0].http.get(f"{self.nodes[0].admin_url}/deployments").json()["deployments"]
        return next(
            it for it in self.runners if any(one["uri"].startswith(f"{it.url}/shared") for one in known)
        )

    @property
    def http(self):
        return next(it for it in self.webs if it.alive).http

    def kill(self):
        for it in self.processes:
            it.kill()

    def log(self):
        return "\n".join(
            f"== {it.name}\n{it.read_text()[-5_000:]}" for it in sorted(self._folder.glob("*.log"))
        )
