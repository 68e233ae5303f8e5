"""Scores the workflow assistant on the model that the ASSIST_* variables name. Prints Markdown.

Each file in `tasks` is a workflow. Its description is the instruction, its tests are the acceptance
tests, and its steps show that they can be passed. The assistant sees only the instruction, and the
file of the same name in `before` if there is one.
"""

import argparse
import shutil
import sys
import tempfile
import time
from pathlib import Path
from typing import Any, NamedTuple

from serving import Served, serving

from casework.kinds.workflows.language.yaml_text import Document

HERE = Path(__file__).parent


class Score(NamedTuple):
    failure: str | None
    cost: float | None
    seconds: float


def ended(server: Served, url: str) -> Any:
    while (state := server.call("GET", url.removeprefix("/api")))["status"] in ("queued", "running"):
        time.sleep(0.2)
    return state


def judge(server: Served, session: Any, tests: list[Any]) -> str | None:
    """Why it does not pass."""
    if session["proposal"] is None:
        [exchange] = session["exchanges"]
        return exchange["error"] or f"No proposal: {exchange['reply']}"
    spec = Document(session["proposal"]["spec"], "").value | {"tests": tests}
    run = ended(server, server.call("POST", "/workflows/tests", {"spec": spec})["resultUrl"])
    if run["status"] == "failed":
        return str(run["faults"][0]["message"] if run["faults"] else run["error"])
    return next(
        (f"{it['name']}: {it['failures'][0]}" for it in run["report"]["cases"] if it["failures"]), None
    )


def attempt(server: Served, path: Path) -> tuple[Score, str | None]:
    task, before, began = Document(path.read_text(), "").value, HERE / "before" / path.name, time.monotonic()
    request = {
        "instruction": f"{task['description']}\nThe workflow's name is {task['name']}.",
        "spec": before.read_text() if before.exists() else None,
    }
    session = ended(server, server.call("POST", "/workflows/assist", request)["resultUrl"])
    seconds = time.monotonic() - began
    return Score(judge(server, session, task["tests"]), session["cost"], seconds), session["model"]


def dollars(*costs: float | None) -> str:
    return "unknown" if None in costs else f"${sum(cost or 0 for cost in costs):.3f}"


def main() -> None:
    tasks = {path.stem: path for path in sorted(HERE.glob("tasks/*.yaml"))}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--task", action="append", choices=tasks, help="By default, all.")
    parser.add_argument("--toml", type=Path, help="A casework.toml that declares the provider.")
    parser.add_argument("--budget", type=float, help="The most dollars that the whole run may spend.")
    options, scores, model = parser.parse_args(), [], None
    with tempfile.TemporaryDirectory() as folder:
        (project := Path(folder, "project")).joinpath("workflows").mkdir(parents=True)
        if options.toml:
            shutil.copy(options.toml, project / "casework.toml")
        with serving(f"{folder}/data", project) as server:
            if options.budget is not None:
                server.call("PUT", "/budgets/workspace", {"limit": options.budget})
            print("| Task | Result | Cost | Seconds |\n| --- | --- | --- | --- |")
            for name in options.task or tasks:
                score, model = attempt(server, tasks[name])
                if score.failure and score.cost == 0 and "start Casework again" in score.failure:
                    sys.exit(score.failure)
                result = " ".join((score.failure or "Passed").replace("|", "/").split())[:200]
                print(f"| {name} | {result} | {dollars(score.cost)} | {score.seconds:.0f} |", flush=True)
                scores.append(score)
    passed, cost = sum(it.failure is None for it in scores), dollars(*(it.cost for it in scores))
    print(f"\n{model}: {passed} of {len(scores)} passed ({passed / len(scores):.0%}). Cost: {cost}.")


if __name__ == "__main__":
    main()
