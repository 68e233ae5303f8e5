"""A `casework dev` on this folder's agents, and plain HTTP calls to it."""

import contextlib
import http.client
import json
import os
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import psutil

from casework.app.data_folder import DataFolder


class Served:
    def __init__(self, pid: int, url: str) -> None:
        self.pid, self.url = pid, url
        self._connection = http.client.HTTPConnection(url.removeprefix("http://"))

    def fetch(self, method: str, path: str, body: object = None) -> bytes:
        content = None if body is None else json.dumps(body).encode()
        headers = {"authorization": "Bearer benchmark", "content-type": "application/json"}
        self._connection.request(method, path, content, headers)
        response = self._connection.getresponse()
        if response.status >= 300:
            raise RuntimeError(f"{path} gave {response.status}: {response.read()[:500]!r}")
        return response.read()

    def call(self, method: str, path: str, body: object = None) -> Any:
        return json.loads(self.fetch(method, f"/api{path}", body))

    def run(self, agent: str, **launch: int) -> Any:
        """Gives the job once it has ended or needs a person."""
        job_id = self.call("POST", "/jobs", {"agent": agent, "input": launch})["id"]
        while (job := self.call("GET", f"/jobs/{job_id}?wait=60"))["status"] in ("pending", "active"):
            pass
        return job

    def processes(self) -> list[psutil.Process]:
        return [own := psutil.Process(self.pid), *own.children(recursive=True)]

    def cpu_seconds(self) -> float:
        return sum(sum(it.cpu_times()[:2]) for it in self.processes())

    def megabytes(self) -> float:
        return sum(it.memory_info().rss for it in self.processes()) / 1e6


def environment_for(database_url: str) -> dict[str, str]:
    """Leave out the caller's own settings, which may name a real database, bucket or Restate cluster."""
    kept = {
        name: value
        for name, value in os.environ.items()
        if not name.startswith("CASEWORK_") or name in ("CASEWORK_CACHE", "CASEWORK_RESTATE_SERVER")
    }
    return kept | {"CASEWORK_TOKEN": "benchmark", "CASEWORK_DATABASE_URL": database_url}


@contextlib.contextmanager
def serving(folder: str, project: Path = Path(__file__).parent, database_url: str = "") -> Iterator[Served]:
    data = DataFolder(Path(folder))
    command = [sys.executable, "-m", "casework", "dev", str(project), "--data", folder, "--port=0"]
    with subprocess.Popen(command, env=environment_for(database_url), stdout=subprocess.DEVNULL) as process:
        try:
            while (address := data.address()) is None:
                if process.poll() is not None:
                    sys.exit("The server did not start.")
                time.sleep(0.01)
            yield Served(process.pid, address.url)
        finally:
            process.terminate()
