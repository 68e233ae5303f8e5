"""Steps that wait for a timer or for another agent's job."""

from typing import Any

from casework.ledger.changes import delegations
from casework.ledger.rows import NewJob, StepRow
from casework.model.costs import Bound
from casework.model.records import Source
from casework.model.status import Status
from casework.runtime.agent import Agent
from casework.runtime.crossing import Crossing
from casework.runtime.forms import check_input
from casework.runtime.names import Name
from casework.runtime.passes import Pass
from casework.runtime.supervisor import Wait
from casework.runtime.values import PLAIN

EFFECT = "delegate"


async def sleep(run: Pass, name: Name, step: StepRow | None, duration: int) -> None:
    if step is not None and step.status == Status.COMPLETED:
        return
    await run.check_open()
    step = step or run.new_step(name, "", status=Status.ACTIVE, attempts=1, wake_at=run.now() + duration)
    while run.now() < (step.wake_at or 0):
        if run.steps.get(name.key) is not step or step.status != Status.ACTIVE:
            with run.supervisor.busy():
                step = await run.save(step._replace(status=Status.ACTIVE, ended_at=None))
        step = await run.wait_on(step)
    await run.check_open()
    with run.supervisor.busy():
        await run.save(step._replace(status=Status.COMPLETED, ended_at=run.now()))


async def delegate(
    run: Pass, name: Name, digest: str, step: StepRow | None, agent: Agent | str, input: Any
) -> Any:
    def crossing() -> Crossing:
        # No budget holds this step back: they hold back the steps of its job.
        arguments = {"agent": agent.slug if isinstance(agent, Agent) else agent, "input": input}
        return Crossing(run, arguments, digest, Bound(0))

    if step is None or (step.status in (Status.PENDING, Status.CANCELLED) and step.result is None):
        await run.check_open()
        run.calls.goes_on_anew()
        new = _job_for(run, name.title, agent, input)
        with run.supervisor.busy():
            step = step or run.new_step(name, digest, activity="delegation", effect=EFFECT)
            step = await crossing().begin(step, None, delegations.delegate, new)
    while step.status in (Status.ACTIVE, Status.AWAITING):
        step = await run.wait_on(step, for_person=step.status == Status.AWAITING)
    if step.status == Status.FAILED:
        run.raise_failure(step)
    if step.result is None:  # A person has approved the step meanwhile, so the next pass begins it.
        await run.supervisor.park(Wait())
    if step.status != Status.COMPLETED:
        step = await crossing().review(step)
    other = run.roster.agents.get(agent.slug if isinstance(agent, Agent) else agent)  # it may be gone by now
    with run.fatal():
        return (other.job.result if other else PLAIN).load(
            f"The result of {name.title!r}", step.result or "null", step.exact
        )


def _job_for(run: Pass, title: str, agent: Agent | str, input: Any) -> NewJob:
    other, subject = run.roster.find(agent), f"The input of {title!r}"
    other.check_can_start()
    launch = check_input(subject, run.mask.json(other.job.form.accept(subject, input)))
    return NewJob(other.slug, title, launch, Source().model_dump_json(), f"agent {run.agent.slug}")
