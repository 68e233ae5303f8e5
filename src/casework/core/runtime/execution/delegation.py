"""Run a step that hands its work to a job of another agent."""

from typing import Any

from casework.core.ledger.changes import delegations
from casework.core.ledger.rows import NewJob, StepRow
from casework.core.model.costs import MaxCost
from casework.core.model.records import Source
from casework.core.model.status import Status
from casework.core.runtime.execution.gate_check import GateCheck
from casework.core.runtime.execution.names import Name
from casework.core.runtime.execution.passes import Pass
from casework.core.runtime.execution.supervisor import WaitReason
from casework.core.runtime.execution.waits import wait_for_change
from casework.core.runtime.project.definition import DefinedAgent, slug_of
from casework.core.runtime.values.codec import PLAIN
from casework.core.runtime.values.forms import check_input

EFFECT = "delegate"


async def delegate(
    run: Pass, name: Name, digest: str, step: StepRow | None, agent: DefinedAgent | str, input: Any
) -> Any:
    arguments = {"agent": slug_of(agent), "input": input}

    def gate_check() -> GateCheck:
        # No budget holds this step back: they hold back the steps of its job.
        return GateCheck(run, arguments, digest, MaxCost(0))

    if run.stand_in is not None:
        step = await run.stand_in.delegation(name, digest, arguments)
    if step is None or (step.status in (Status.PENDING, Status.CANCELLED) and step.result is None):
        await run.check_open()
        run.calls.goes_on_anew()
        new = _job_for(run, name.title, agent, input)
        with run.supervisor.busy():
            step = step or run.new_step(name, digest, activity="delegation", effect=EFFECT)
            step = await gate_check().begin(step, None, delegations.delegate, new)
    while step.status in (Status.ACTIVE, Status.AWAITING):
        step = await wait_for_change(run, step, for_person=step.status == Status.AWAITING)
    if step.status == Status.FAILED:
        run.raise_failure(step)
    if step.result is None:  # A person has approved the step meanwhile, so the next pass begins it.
        await run.supervisor.park(WaitReason())
    if step.status != Status.COMPLETED:
        step = await gate_check().review(step)
    other = run.registry.agents.get(slug_of(agent))  # It may be gone by now.
    with run.fatal():
        return (other.job.result if other else PLAIN).load(
            f"The result of {name.title!r}", step.result or "null", step.exact
        )


def _job_for(run: Pass, title: str, agent: DefinedAgent | str, input: Any) -> NewJob:
    other, subject = run.registry.find(agent), f"The input of {title!r}"
    other.check_can_start()
    launch = check_input(subject, run.mask.json(other.job.form.accept(subject, input)))
    return NewJob(other.slug, title, launch, Source().model_dump_json(), f"agent {run.agent.slug}")
