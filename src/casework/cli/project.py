"""`casework init` and `casework check`."""

import contextlib
import sys
from pathlib import Path

from casework.cli.hosting import check_project
from casework.cli.terminal import out, plain
from casework.model.errors import SetupError
from casework.model.text import count

_STARTER = Path(__file__).parent / "starter"


def init(project: Path) -> None:
    files = {
        project / path.relative_to(_STARTER).with_suffix(""): path for path in sorted(_STARTER.rglob("*.txt"))
    }
    if taken := [str(path) for path in files if path.exists()]:
        raise SetupError(f"{taken[0]} is already there, so nothing was written. Name another folder.")
    for path, source in files.items():
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(source.read_bytes())
        except OSError as error:
            raise SetupError(f"{path} cannot be written: {error.strerror}. Name another folder.") from error
        out.print(plain(f"Wrote {path}"))
    out.print(
        plain(f"Next, in {project.resolve()}: `casework dev` opens the console, and `pytest` runs the test.")
    )


def check(project: Path) -> int:
    from casework.runtime.loader import Loader

    check_project(project)
    with contextlib.redirect_stdout(sys.stderr):
        roster = Loader(project).load()
    for agent in roster.agents.values():
        out.print(f"{agent.slug}: ok")
    for problem in roster.problems:
        out.print(plain(problem, "red"))
    if not (roster.agents or roster.problems):
        out.print("agents/*.py defines no Agent. Add one, or start from `casework init`.", style="red")
    out.print(f"{count(len(roster.agents), 'agent')}, {count(len(roster.problems), 'problem')}.")
    return 0 if roster.agents and not roster.problems else 1
