"""The workflows in a project's folder."""

from collections.abc import Iterable
from pathlib import Path

from casework.core.model import limits
from casework.core.model.errors import CaseworkError
from casework.core.runtime.project.project_file import read_text
from casework.kinds.workflows.language.checker import check
from casework.kinds.workflows.language.compiler import compile_workflow
from casework.kinds.workflows.language.environment import WorkflowEnvironment
from casework.kinds.workflows.language.workflow import Workflow
from casework.kinds.workflows.models import Fault

FOLDER = "workflows"
ENDINGS = (".yaml", ".yml")


def paths_in(folder: Path) -> list[Path]:
    return sorted(path for path in folder.glob("[!_.]*") if path.suffix.lower() in ENDINGS)


def read_workflow(path: Path, label: str) -> Workflow:
    try:
        return compile_workflow(read_text(path, limits.WORKFLOW_BYTES), label)
    except CaseworkError as error:
        unreadable = compile_workflow("", label)
        unreadable.faults[:] = [unreadable.document.at((0, 0), str(error))]
        return unreadable


def read_folder(project: Path) -> list[Workflow]:
    return [read_workflow(path, f"{FOLDER}/{path.name}") for path in paths_in(project / FOLDER)]


def check_together(workflows: Iterable[Workflow], environment: WorkflowEnvironment) -> dict[str, list[Fault]]:
    """Return the faults of each file. The workflows can run each other, and no two may have the same name."""
    workflows = list(workflows)
    environment, faults = environment.adding(*workflows), {}
    for workflow in workflows:
        document = workflow.document
        faults[document.file] = check(workflow, environment)
        for other in (it for it in workflows if it is not workflow and it.name and it.name == workflow.name):
            why = f"{other.document.file} has the name {workflow.name!r} too. Rename one."
            faults[document.file].insert(0, document.fault(("name",), why))
    return faults
