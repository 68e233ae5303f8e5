"""Say which step or case is blocking the event loop, in the server's log and on its own page."""

import logging
from typing import Any

from casework.core.runtime.api.step import Step
from casework.core.runtime.execution import watchdog
from casework.core.runtime.execution.lifecycle import call_agent_code
from casework.core.runtime.execution.passes import Pass
from casework.core.runtime.execution.step_executor import StepExecutor

log = logging.getLogger(__name__)


def report_blocking_code() -> None:
    watchdog.reporters[StepExecutor.call.__code__] = _report_step
    watchdog.reporters[call_agent_code.__code__] = _report_case


def _report_step(variables: dict[str, Any], place: str) -> None:
    executor: StepExecutor = variables["self"]
    advice = "Make its function a plain `def`, which runs on a thread, or await the slow call."
    text = _report(executor.run, f"The step {executor.name.title!r}", place, advice)
    Step(variables["attempt_state"]).log(text)


def _report_case(variables: dict[str, Any], place: str) -> None:
    run: Pass = variables["run"]
    _report(
        run, f"The code of {run.claim.title!r} outside its steps", place, "Move the slow call into a step."
    )


def _report(run: Pass, culprit: str, place: str, advice: str) -> str:
    text = (
        f"{culprit} blocked the event loop for over {watchdog.BLOCKED_SECONDS:g} s, at {place}. "
        f"Other jobs and the console stood still meanwhile. {advice}"
    )
    log.warning("%s", text, extra={"case_id": run.claim.lease.case_id})
    run.warn(text, f"blocked at {place}")
    return text
