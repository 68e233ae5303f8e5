"""Short ways to check and test a workflow's text."""

import textwrap

from casework.kinds.workflows.language.checker import check
from casework.kinds.workflows.language.compiler import compile_workflow
from casework.kinds.workflows.language.environment import WorkflowEnvironment
from casework.kinds.workflows.testing.suite import run_tests


def named(text, name="subject"):
    """Indented text is given a first line with its name."""
    return f"name: {name}\n{textwrap.dedent(text).strip()}\n"


def write_files(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        if text is None:
            (folder / name).unlink()
        else:
            (folder / name).write_text(textwrap.dedent(text))


def shelf_of(**others):
    return WorkflowEnvironment().adding(
        *(compile_workflow(named(text, name), name) for name, text in others.items())
    )


def faults_in(text, **others):
    return check(compile_workflow(text, "subject.yaml"), shelf_of(**others))


async def report_on(text, **others):
    workflow, environment = compile_workflow(text, "subject.yaml"), shelf_of(**others)
    assert check(workflow, environment) == []
    return await run_tests(workflow, environment)


async def failures_of(text, **others):
    return [failure for test in (await report_on(named(text), **others)).cases for failure in test.failures]
