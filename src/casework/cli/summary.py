"""Print a summary of a job in a few lines."""

import json
from typing import Any

from rich.text import Text

from casework.cli.client import Client
from casework.cli.following import Job, counts_of
from casework.cli.terminal import STYLES, out, plain
from casework.core.model.money import cost_text
from casework.core.model.status import Status
from casework.core.model.text import clean, count

_SHOWN = 10


def summarise(client: Client, job: Job) -> None:
    out.print()
    out.print(
        Text.assemble(plain(job["title"], "bold"), ": ", (job["status"], STYLES.get(job["status"], "")))
    )
    _line("Job", job["id"])
    _line("Cases", counts_of(job))
    _line("Cost", cost_text(job["cost"], job["unpriced"]))
    if job["error"]:
        _line("Error", job["error"])
    warnings = client.get(f"/jobs/{job['id']}/state", {"limit": 1})["job"].get("warnings", [])
    _lines("Warnings", [it["text"] for it in warnings], len(warnings))
    if job["result"] is not None:
        _line("Result", clean(json.dumps(job["result"], ensure_ascii=False), 1_000))
    if job["counts"][Status.FAILED]:
        failed = [
            f"{case['title']}: {case['error']}" for case in _cases(client, job, {"status": Status.FAILED})
        ]
        _lines("Failed", failed, job["counts"][Status.FAILED])
    if job["status"] == Status.AWAITING:
        inbox = client.get("/inbox", {"job_id": job["id"], "limit": 1_000})["items"]
        _lines(
            "Questions", [f"{question['case_title']}: {question['title']}" for question in inbox], len(inbox)
        )
    if "deliverable" in job["lanes"]:
        steps = [step for case in _cases(client, job, {"lane": "deliverable"}) for step in case["steps"]]
        outputs = [
            f"{output['title']} (/api/outputs/{output['id']})" for step in steps for output in step["outputs"]
        ]
        _lines("Delivered", outputs, len(outputs))
    out.print()


def _cases(client: Client, job: Job, wanted: dict[str, str]) -> list[dict[str, Any]]:
    cases: list[dict[str, Any]] = client.get(f"/jobs/{job['id']}/state", wanted | {"limit": str(_SHOWN)})[
        "cases"
    ]
    return cases


def _line(label: str, text: str) -> None:
    out.print(Text.assemble((f"  {label:<11}", "dim"), plain(text)))


def _lines(label: str, texts: list[str], total: int) -> None:
    for number, text in enumerate(texts[:_SHOWN]):
        _line("" if number else label, clean(" ".join(text.split()), 300))
    if total > _SHOWN:
        _line("", f"and {count(total - _SHOWN, 'other')}")
