"""`casework test` and `casework schema`."""

import asyncio
import contextlib
import sys
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Literal, NamedTuple

from casework.cli.junit import Check, Suite, write_junit
from casework.cli.terminal import out, plain, print_json
from casework.core.model.errors import SetupError
from casework.core.model.text import count
from casework.kinds.workflows import files
from casework.kinds.workflows.language.environment import WorkflowEnvironment
from casework.kinds.workflows.language.workflow import Workflow
from casework.kinds.workflows.models import Fault, Report
from casework.kinds.workflows.testing.suite import run_tests


class _Tested(NamedTuple):
    file: str
    faults: list[Fault]
    report: Report | None
    """This is None if the workflow has faults, so that its tests were not run."""
    seconds: float

    def as_suite(self) -> Suite:
        def check(name: str, line: int, kind: Literal["failure", "error"], problems: list[str]) -> Check:
            return Check(name, Path(self.file).stem, kind, problems, {"file": self.file, "line": str(line)})

        checks = (
            [check("check", self.faults[0].line, "error", list(map(str, self.faults)))] if self.faults else []
        )
        checks += [
            check(it.name, it.line, "failure", it.failures)
            for it in (self.report.cases if self.report else ())
        ]
        return Suite(self.file, checks, self.seconds)


def test(given: Sequence[Path], project: Path | None, junit: Path | None) -> int:
    project = project or project_of(given[0] if given else Path())
    workflows, others = read_with_neighbours(given or [project], project)
    # Loading the project's Python takes longer than most tests, and many workflows use none of it.
    environment = WorkflowEnvironment().adding(*others)
    if any((faults := files.check_together(workflows, environment)).values()) or _needs_python(
        workflows, environment
    ):
        environment = whole_environment(project).adding(*others)
        faults = files.check_together(workflows, environment)
    environment, suites = environment.adding(*workflows), []
    for workflow in workflows:
        file, began = workflow.document.file, time.perf_counter()
        with contextlib.redirect_stdout(sys.stderr):
            report = None if faults[file] else asyncio.run(run_tests(workflow, environment))
        suites.append(_Tested(file, faults[file], report, time.perf_counter() - began))
        _print(suites[-1])
    if junit is not None:
        write_junit(junit, [it.as_suite() for it in suites])
    passed, failed = (sum(getattr(it.report, side, 0) for it in suites) for side in ("passed", "failed"))
    broken = sum(bool(it.faults) for it in suites)
    faulty = f", {count(broken, 'file')} with faults" if broken else ""
    out.print(f"{passed:,} passed, {failed:,} failed{faulty}.", style="bold")
    return 1 if failed or broken else 0


def schema(project: Path) -> None:
    from casework.kinds.workflows.language.json_schema import json_schema

    print_json(json_schema(whole_environment(project).catalog))


def project_of(path: Path) -> Path:
    """Return the folder of the project that a file or folder belongs to."""
    folder = path.parent if path.is_file() else path
    return (
        folder.resolve().parent
        if folder.resolve().name == files.FOLDER
        else folder
        if path.is_dir()
        else Path()
    )


def read_with_neighbours(given: Sequence[Path], project: Path) -> tuple[list[Workflow], list[Workflow]]:
    """Return the workflows that are named, and the others that they could run."""
    paths = list({path.resolve(): path for it in given for path in _expanded(it)}.values())
    workflows = [files.read_workflow(path, str(path)) for path in paths]
    if not any(any(it.delegations()) or any(it.literal("resource.", "resource")) for it in workflows):
        return workflows, []
    near = {
        it.resolve()
        for folder in (project / files.FOLDER, *{it.parent for it in paths})
        for it in files.paths_in(folder)
    }
    return workflows, [
        files.read_workflow(it, it.name) for it in sorted(near - {it.resolve() for it in paths})
    ]


def whole_environment(project: Path) -> WorkflowEnvironment:
    from casework.app.project import ProjectLoader

    with contextlib.redirect_stdout(sys.stderr):
        return ProjectLoader(project).load_python().environment


def _expanded(path: Path) -> list[Path]:
    if not path.exists():
        raise SetupError(f"There is no file {path}. Check its name.")
    if not path.is_dir():
        return [path]
    if found := files.paths_in(path / files.FOLDER if (path / files.FOLDER).is_dir() else path):
        return found
    raise SetupError(
        f"{path.resolve()} has no {files.FOLDER}/*.yaml. Name a file or the project. "
        "For agents in Python, run pytest."
    )


def _needs_python(workflows: list[Workflow], environment: WorkflowEnvironment) -> bool:
    """Return whether a sub-workflow uses a plugin, so that the project's Python has to be loaded."""
    called = (environment.workflows[name] for it in workflows for name in environment.called_by(it))
    return any(
        step.written.uses not in (None, *environment.catalog.tools)
        for it in called
        for step in it.by_id.values()
    )


def _print(suite: _Tested) -> None:
    for fault in suite.faults:
        out.print(plain(fault, "red"))
    if (report := suite.report) is None:
        return None
    if not report.cases:
        return out.print(plain(f"{suite.file}: it has no tests", "yellow"))
    out.print(plain(f"{suite.file}: {report.passed:,} of {count(len(report.cases), 'test')} passed"))
    for verdict in (it for it in report.cases if not it.passed):
        out.print(plain(f"  FAILED {verdict.name} ({suite.file}:{verdict.line})", "red"))
        out.print(plain("\n".join(f"    {failure}" for failure in verdict.failures)))
    if report.unreached:
        out.print(plain(f"  No test reached: {', '.join(report.unreached)}", "yellow"))
