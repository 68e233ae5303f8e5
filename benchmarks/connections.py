"""Measures how close two runners come to a service's rate, and whether they ever pass it."""

import os
import threading
import time
from collections import deque
from pathlib import Path
from typing import Any

from figures import durable_postgres, on_disk

from support import programs
from support.farm import Farm
from support.listener import listening

RATE, CASES, JOBS = 20, 200, 4
_AGENT = """
from casework import Agent, current_step

agent = Agent("booker")

def book():
    current_step().client("erp").post("/bookings", json={}).raise_for_status()

@agent.case
async def handle(case, item):
    await case.step("Book", book)

@agent.job
async def run(job, plan: dict):
    await job.map(handle, list(range(plan["cases"])))
"""
_SETTINGS = """
[connections.erp]
base_url = "{url}"
rate = "{rate}/s"
auth = {{ type = "oauth2", token_url = "{url}/token", client_id_env = "ERP", client_secret_env = "ERP" }}
"""


class Service:
    """It answers 429 to a request that would be one too many within the last second."""

    def __init__(self) -> None:
        self.accepted: list[float] = []
        self.refused = self.tokens = 0
        self._latest: deque[float] = deque(maxlen=RATE)
        self._lock = threading.Lock()

    def answer(self, request: Any, _: bytes) -> tuple[int, object]:
        with self._lock:
            if request.path == "/token":
                self.tokens += 1
                return 200, {"access_token": "benchmark", "expires_in": 3_600}
            if len(self._latest) == RATE and time.monotonic() - self._latest[0] < 1:
                self.refused += 1
                return 429, {}
            self._latest.append(time.monotonic())
            self.accepted.append(time.monotonic())
            return 200, {}


def main() -> None:
    service, os.environ["ERP"] = Service(), "benchmark"
    lines = []
    with (
        durable_postgres() as postgres,
        on_disk() as folder,
        listening(service.answer) as url,
        Farm(Path(folder), programs.restate(), postgres.new_database(), nodes=1) as farm,
    ):
        farm.project.joinpath("casework.toml").write_text(_SETTINGS.format(url=url, rate=RATE))
        farm.write("booker", _AGENT).start(runners=2, webs=1)
        for _ in range(3):
            service.accepted.clear()
            for job_id in [farm.launch("booker", {"cases": CASES // JOBS}) for _ in range(JOBS)]:
                farm.at_rest(job_id)
            sent = len(service.accepted)
            share = (sent - 1) / (service.accepted[-1] - service.accepted[0]) / RATE
            lines.append(
                f"{sent} requests used {share:.0%} of the rate, with {service.refused} 429(s) so far."
            )
    print(*lines, f"{service.tokens} token(s) were fetched.", sep="\n")


if __name__ == "__main__":
    main()
