"""`benchmarks/assist` can be passed, and can be failed."""

import os
import subprocess
import sys

from casework.testing import ScriptedProvider
from support.assisting import doubling, submitting
from support.server import ROOT
from support.workflows import report_on

FOLDER = ROOT / "benchmarks/assist"


async def test_each_task_has_a_solution_and_what_is_to_be_changed_passes_its_own_tests():
    tasks = list(FOLDER.glob("tasks/*.yaml"))

    for path in (*tasks, *FOLDER.glob("before/*.yaml")):
        report = await report_on(path.read_text())
        assert (path.name, report.passed > 0, report.failed, report.unreached) == (path.name, True, 0, [])
    assert len(tasks) == 20


def test_it_scores_by_tests_that_the_model_does_not_see(restate):
    script = [submitting((FOLDER / "tasks/shipping.yaml").read_text()), submitting(doubling())]
    command = [sys.executable, "-m", "assist", "--task=shipping", "--task=change_limit", "--budget=5"]

    with ScriptedProvider(script) as provider:
        said = subprocess.check_output(
            command, cwd=FOLDER.parent, env=os.environ | provider.environment, text=True
        )

    assert said.splitlines()[-1] == "anthropic:claude-sonnet-4-6: 1 of 2 passed (50%). Cost: $0.009."
    second = provider.requests[1].prompt
    assert ("a large amount is reviewed" in second, "another limit" in second) == (True, False)
