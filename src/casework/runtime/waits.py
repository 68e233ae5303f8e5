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
    with run.supervisor.busy():
        if step is None:
            step = run.new_step(name, "", status=Status.ACTIVE, attempts=1, wake_at=run.now() + duration)
        if run.now() >= (step.wake_at or 0):
            await run.save(step._replace(status=Status.COMPLETED, ended_at=run.now()))
            return
        if run.steps.get(name.key) is not step or step.status != Status.ACTIVE:
            await run.save(step._replace(status=Status.ACTIVE, ended_at=None))
    await run.supervisor.park(Wait(until=step.wake_at))


async def delegate(
    run: Pass, name: Name, digest: str, step: StepRow | None, agent: Agent | str, input: Any
) -> Any:
    def crossing() -> Crossing:
        # No budget holds this step back: they hold back the steps of its job.
        arguments = {"agent": agent.slug if isinstance(agent, Agent) else agent, "input": input}
        return Crossing(run, arguments, digest, Bound(0))

    if step is None or step.status in (Status.PENDING, Status.CANCELLED):
        if step is not None and step.result is not None:
            step = await crossing().review(step)
        else:
            await run.check_open()
            new = _job_for(run, name.title, agent, input)
            with run.supervisor.busy():
                step = step or run.new_step(name, digest, activity="delegation", effect=EFFECT)
                step = await crossing().begin(step, None, delegations.delegate, new)
    if step.status == Status.FAILED:
        run.raise_failure(step)
    if step.status != Status.COMPLETED:
        await run.supervisor.park(Wait(for_person=step.status == Status.AWAITING))
    other = run.roster.agents.get(agent.slug if isinstance(agent, Agent) else agent)  # it may be gone by now
    with run.fatal():
        return (other.job.result if other else PLAIN).load(
            f"The result of {name.title!r}", step.result or "null"
        )


def _job_for(run: Pass, title: str, agent: Agent | str, input: Any) -> NewJob:
    other, subject = run.roster.find(agent), f"The input of {title!r}"
    other.check_can_start()
    launch = check_input(subject, run.mask.json(other.job.form.accept(subject, input)))
    return NewJob(other.slug, title, launch, Source().model_dump_json(), f"agent {run.agent.slug}")
