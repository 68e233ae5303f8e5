"""`casework.testing.run`."""

import asyncio
import tempfile
from collections.abc import Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from decimal import Decimal
from pathlib import Path
from typing import Any

from pydantic_core import to_jsonable_python

from casework.ledger.database import sqlite_url
from casework.ledger.queries.cases import CaseFilter
from casework.ledger.queries.common import Window
from casework.ledger.queries.questions import InboxFilter
from casework.ledger.queries.replay import outcome_of
from casework.model import ids, limits
from casework.model.records import CaseDetail, QuestionRecord, StepRecord
from casework.model.status import ENDED, Status
from casework.operations import cases, inbox, jobs, missions
from casework.runtime.agent import Agent, definition_of
from casework.testing._bench import Bench, open_bench

_EVERYTHING = Window(limit=limits.CASES_PER_JOB)
_ROUNDS = 10_000


@dataclass(frozen=True)
class Outcome:
    """A job that went as far as it could. Cases and steps have the fields that the JSON API gives them."""

    status: Status
    result: Any
    """What the job function returned, as its annotated type."""
    error: str | None
    cost: Decimal
    counts: dict[Status, int]
    cases: list[CaseDetail] = field(repr=False)
    steps: list[StepRecord] = field(repr=False)
    """The steps of the job's own function."""
    unanswered: list[QuestionRecord] = field(repr=False)
    contents: dict[str, bytes] = field(repr=False)
    """Each output's content, by its id."""

    def outputs(self, type: str) -> list[bytes]:
        """The contents of the outputs of one type, in the order of their cases."""
        steps = [*self.steps, *(step for case in self.cases for step in case.steps)]
        return [self.contents[output.id] for step in steps for output in step.outputs if output.type == type]


def run(
    agent: Agent,
    input: Any = None,
    *,
    answers: Mapping[str, Any] | None = None,
    agents: Iterable[Agent] = (),
    mission: Mapping[str, Any] | None = None,
) -> Outcome:
    """Run a job on the real runtime, with a ledger of its own.

    `answers` maps a question's title to its answer: a dict or a model; a list of those, given in turn;
    or a function of the question. A question without one, or whose answer is None, is left to time
    out or to stay open. Timers run out at once. `agents` are those that cases delegate to by slug.
    `mission` is `{"name": ..., "metadata": ...}`.
    """

    async def on_bench() -> Outcome:
        with tempfile.TemporaryDirectory(prefix="casework-test-") as folder:
            async with open_bench(sqlite_url(Path(folder, "ledger.db")), Path(folder, "outputs")) as bench:
                bench.deploy([agent, *agents])
                launch = jobs.Launch(agent=agent.slug, input={} if input is None else input)
                if mission is not None:
                    launch.mission_id = (
                        await missions.create(bench.workspace, missions.NewMission(**mission))
                    ).id
                job_id = (await jobs.start(bench.workspace, launch, "test")).id
                await _play(bench, job_id, _Script(answers or {}))
                return await _outcome(bench, agent, job_id)

    try:
        asyncio.get_running_loop()
    except RuntimeError:
        return asyncio.run(on_bench())
    with ThreadPoolExecutor(1) as apart:  # called from an async test
        return apart.submit(asyncio.run, on_bench()).result()


class _Script:
    def __init__(self, answers: Mapping[str, Any]) -> None:
        self._answers = {title: list(a) if isinstance(a, list) else a for title, a in answers.items()}
        self._seen: set[tuple[str, object]] = set()

    def answer(self, question: QuestionRecord) -> Any:
        if (question.step_id, question.asked_at) in self._seen:
            return None
        self._seen.add((question.step_id, question.asked_at))
        answer = self._answers.get(question.title)
        if isinstance(answer, list):
            answer = answer.pop(0) if answer else None
        return to_jsonable_python(answer(question) if callable(answer) else answer)


async def _play(bench: Bench, job_id: str, script: _Script) -> None:
    workspace = bench.workspace
    for _ in range(_ROUNDS):
        next_timer = await bench.settle()
        answered = False
        for question in (await inbox.listing(workspace, InboxFilter(), _EVERYTHING)).items:
            if (answer := script.answer(question)) is not None:
                # An earlier answer may have ended this question's case.
                await bench.settle()
                if (await inbox.get(workspace, question.step_id)).open:
                    await inbox.answer(workspace, question.step_id, answer, "test")
                answered = True
        if not answered:
            if next_timer is None or (await jobs.get(workspace, job_id)).status in ENDED:
                return
            bench.skip_to(next_timer)
    raise AssertionError(
        f"The job still goes on after {_ROUNDS:,} rounds of timers and answers. Does it ever end?"
    )


async def _outcome(bench: Bench, agent: Agent, job_id: str) -> Outcome:
    workspace = bench.workspace
    job, found, after = await jobs.detail(workspace, job_id), [], None
    while True:
        state = await jobs.state(workspace, job_id, CaseFilter(), Window(after, limits.PAGE_ITEMS))
        found += state.cases
        if (after := state.next) is None:
            break
    steps = [*job.steps, *(step for case in found for step in case.steps)]
    contents = {o.id: (await cases.content(workspace, o.id)).read() for step in steps for o in step.outputs}
    stored = (await workspace.ledger.read(outcome_of, ids.root_id(job_id))).result
    result = None if stored is None else definition_of(agent).job.result.load("The result", stored)
    unanswered = (await inbox.listing(workspace, InboxFilter(), _EVERYTHING)).items
    return Outcome(
        job.status, result, job.error, job.cost, job.counts, found, job.steps, unanswered, contents
    )
