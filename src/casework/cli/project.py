"""`casework init` and `casework check`."""

import contextlib
import sys
from pathlib import Path
from typing import TYPE_CHECKING

from casework.cli.hosting import check_project
from casework.cli.terminal import out, plain
from casework.core.model.errors import SetupError
from casework.core.model.text import count
from casework.kinds.chat.project_settings import chat_agents_in
from casework.kinds.workflows.language.field_warnings import warnings_of

if TYPE_CHECKING:
    from casework.kinds.workflows.language.workflow import Workflow

_STARTER = Path(__file__).parent / "starter"


def init(project: Path) -> None:
    files = {
        project / path.relative_to(_STARTER).with_suffix(""): path for path in sorted(_STARTER.rglob("*.txt"))
    }
    files[project / "workflows/expenses.yaml"] = _STARTER.parent.parent / "kinds/workflows/starter.yaml"
    if (notes := project / "AGENTS.md").exists():  # A repository often has its own.
        del files[notes]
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
        plain(
            f"Next, in {project.resolve()}: `casework dev` opens the console, "
            "and `pytest` and `casework test` run the tests."
        )
    )


def _exported_workflows(file: Path) -> list["Workflow"]:
    """Return the workflows that were made in the console, as an export has them."""
    from casework.app.setup.models import Setup
    from casework.cli.setup import read_setup
    from casework.core.runtime.values.forms import checked
    from casework.kinds.workflows.language.compiler import compile_workflow

    exported = checked(Setup, read_setup(file)).workflows
    return [compile_workflow(text, f"{file.name} (workflow {name})") for name, text in exported.items()]


def check(given: Path, setup: Path | None = None) -> int:
    """Check a project, or one workflow in it, and return the exit code."""
    from casework.app.project import ProjectLoader
    from casework.cli.setup import SETUP_FILE
    from casework.cli.workflows import project_of, read_with_neighbours
    from casework.kinds.chat.registry import faults_of
    from casework.kinds.workflows.files import check_together

    folder = project_of(given) if given.exists() else given
    if not given.is_file():
        check_project(folder)
    with contextlib.redirect_stdout(sys.stderr):
        project = ProjectLoader(folder).load()
    agents = {} if given.is_file() else project.registry.agents
    workflows, others = read_with_neighbours([given], folder) if given.is_file() else (project.workflows, [])
    if setup or (folder / SETUP_FILE).exists():
        exported = _exported_workflows(setup or folder / SETUP_FILE)
        workflows, others = (
            (workflows, [*others, *exported]) if given.is_file() else ([*workflows, *exported], others)
        )
    faults = check_together(workflows, project.environment.adding(*others))
    sound = [*agents, *(it.name for it in workflows if not faults[it.document.file])]
    problems: list[object] = [
        *project.registry.problems,
        *(fault for found in faults.values() for fault in found),
    ]
    for name, chat in ({} if given.is_file() else chat_agents_in(project.registry.settings)).items():
        wrong = faults_of(name, chat, project.registry.settings, project.environment.adding(*workflows))
        sound += [] if wrong else [name]
        problems += [f"[chat.{name}] in casework.toml: {fault}" for fault in wrong]
    for slug in sound:
        out.print(f"{slug}: ok")
    for problem in problems:
        out.print(plain(problem, "red"))
    for warning in (it for workflow in workflows for it in warnings_of(workflow)):
        out.print(plain(f"Warning: {warning}", "yellow"))
    if not (sound or problems):
        out.print(
            "It defines no Agent and has no workflow. Add one, or start from `casework init`.", style="red"
        )
    out.print(f"{count(len(sound), 'agent')}, {count(len(problems), 'problem')}.")
    return 0 if sound and not problems else 1
