"""Let a program in any language report its job, ask the gate and fetch answers, using an API token."""

import asyncio
import contextlib
import re
from collections.abc import Awaitable, Callable
from typing import TypeVar

from casework.core.ledger.queries import jobs
from casework.core.ledger.queries.common import PageRequest
from casework.core.ledger.queries.jobs import JobOwnership
from casework.core.model.errors import Conflict, Forbidden, Invalid
from casework.core.model.records import JobRecord, Page
from casework.core.model.roles import Role
from casework.core.model.status import OPEN
from casework.core.model.text import SLUG, label
from casework.core.workspace import missions
from casework.core.workspace.actor import Actor
from casework.kinds.controllers import gate, intake
from casework.kinds.controllers.registry import Controllers
from casework.kinds.controllers.report_models import AnswerRecord, Checkpoint, Report, Verdict, digest_of
from casework.kinds.controllers.store import queries
from casework.kinds.controllers.store import reports as changes

T = TypeVar("T")


async def push(actor: Actor, report: Report) -> JobRecord:
    """Merge a report into its job. The first report of a job makes it."""
    slug, ledger = report.job.agent_slug, actor.ledger
    actor.who.require(Role.OPERATOR)
    if job_id := await ledger.read(queries.job_known_as, _origin(actor, slug), report.job.id):
        mission_id = (await actor.find_job("job", job_id)).mission_id
    else:
        mission_id = await missions.to_work_in(actor, report.job.mission_id or None)
        if not re.fullmatch(SLUG, slug):
            raise Invalid(f"`agent_slug` cannot be {slug!r}. Use 1 to 64 letters, digits, `_`, `-` or `.`.")
        if slug in actor.workspace.registry.agents:
            raise Conflict(f"Casework runs the agent {slug!r} itself. Report under another `agent_slug`.")
    new, extras = (
        intake.job_for(report, slug, label(slug), actor.who.email),
        await intake.prepare(ledger, report, None),
    )
    job_id = await ledger.write(changes.take_in, _origin(actor, slug), mission_id, new, report, extras)
    return await ledger.read(jobs.one, job_id)


async def ask_gate(actor: Actor, job_id: str, asked: Checkpoint, seconds: float) -> Verdict:
    """Judge a step, waiting up to `seconds` for a pause to end."""
    ownership, is_first = await _own(actor, job_id), True
    arrival = gate.arrival_of(asked, digest_of([asked.args, asked.result]))

    async def decide() -> Verdict:
        nonlocal is_first
        insist, is_first = is_first, False
        return await gate.decide(
            actor.ledger,
            actor.workspace.service(Controllers).gate,
            ownership.mission_id,
            job_id,
            arrival,
            insist=insist,
        )

    return await _until(actor, job_id, seconds, decide, lambda it: it.decision != "pause")


async def answers(
    actor: Actor, job_id: str, case_id: str | None, step_id: str | None, paging: PageRequest, seconds: float
) -> Page[AnswerRecord]:
    """Return the answers to a job's questions, waiting up to `seconds` for one unless the job has ended."""
    await _own(actor, job_id)

    async def look() -> tuple[Page[AnswerRecord], bool]:
        is_open = (await actor.ledger.read(jobs.one, job_id)).status in OPEN
        return await actor.ledger.read(queries.answers, job_id, case_id, step_id, paging), is_open

    return (await _until(actor, job_id, seconds, look, lambda it: bool(it[0].items) or not it[1]))[0]


async def _until(
    actor: Actor, job_id: str, seconds: float, ask: Callable[[], Awaitable[T]], is_final: Callable[[T], bool]
) -> T:
    deadline = asyncio.get_running_loop().time() + seconds
    with actor.workspace.watch(lambda changes: job_id in changes.changed) as changed:
        while not is_final(answer := await ask()) and asyncio.get_running_loop().time() < deadline:
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout_at(deadline):
                    await changed.wait()
                    await asyncio.sleep(0.05)  # In a busy job, this pause lets one read cover many changes.
            changed.clear()
    return answer


async def _own(actor: Actor, job_id: str) -> JobOwnership:
    ownership, known = (
        await actor.find_job("job", job_id, Role.OPERATOR),
        await actor.ledger.read(queries.reported_job, job_id),
    )
    if known is None or known.origin != _origin(actor, ownership.agent):
        raise Forbidden(f"Job {job_id} was not reported with a token of yours. Use the one that reports it.")
    return ownership


def _origin(actor: Actor, slug: str) -> str:
    return f"{actor.who.id} {slug}"
