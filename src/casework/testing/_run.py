"""`casework.testing.run`."""

import asyncio
import json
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
from casework.ledger.queries.resources import everything
from casework.model import ids, limits
from casework.model.records import CaseDetail, QuestionRecord, StepRecord
from casework.model.status import ENDED, Status
from casework.operations import cases, inbox, jobs, launching, missions
from casework.operations.events import Event, deliver
from casework.operations.resources import RowChange
from casework.operations.resources import save as save_row
from casework.operations.settings import change as change_settings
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
    resources: dict[str, list[Any]] = field(repr=False)
    """The rows of each of the agent's resources, as its model."""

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
    settings: Mapping[str, Any] | None = None,
    resources: Mapping[str, Iterable[Any]] | None = None,
    events: Mapping[str, Any] | None = None,
) -> Outcome:
    """Run a job on the real runtime, with a ledger of its own.

    `answers` maps a question's title to its answer: a dict or a model; a list of those, given in turn;
    or a function of the question. A question without one, or whose answer is None, is left to time
    out or to stay open. Timers run out at once. `agents` are those that cases delegate to by slug.
    `mission` is `{"name": ..., "metadata": ...}`. `settings` are the agent's, `resources` gives each resource's
    rows, and `events` gives the data of events by name, which are sent to the job before it starts.
    """

    async def on_bench() -> Outcome:
        with tempfile.TemporaryDirectory(prefix="casework-test-") as folder:
            async with open_bench(sqlite_url(Path(folder, "ledger.db")), Path(folder, "outputs")) as bench:
                bench.deploy([agent, *agents])
                mission_id = await _furnish(bench, agent, mission, settings, resources or {})
                values = to_jsonable_python({} if input is None else input, by_alias=True)
                launch = launching.Launch(agent=agent.slug, input=values, mission_id=mission_id, draft=True)
                job_id = (await launching.create(bench.owner, launch)).id
                for name, data in to_jsonable_python(events or {}, by_alias=True).items():
                    await deliver(bench.owner, "job", job_id, Event(name=name, data=data), None)
                await launching.start(bench.owner, job_id, launching.Start())
                await _play(bench, job_id, _Script(answers or {}))
                return await _outcome(bench, agent, job_id)

    try:
        asyncio.get_running_loop()
    except RuntimeError:
        return asyncio.run(on_bench())
    with ThreadPoolExecutor(1) as apart:  # called from an async test
        return apart.submit(asyncio.run, on_bench()).result()


async def _furnish(
    bench: Bench,
    agent: Agent,
    mission: Mapping[str, Any] | None,
    settings: Mapping[str, Any] | None,
    resources: Mapping[str, Iterable[Any]],
) -> str:
    """Make the job's mission, with its settings and rows."""
    owner, mission_id = bench.owner, bench.workspace.default_mission_id
    if mission is not None:
        mission_id = (await missions.create(owner, missions.NewMission(**mission))).id
    if settings is not None:
        await change_settings(owner, agent.slug, None, to_jsonable_python(settings))
    for name, rows in resources.items():
        for values in to_jsonable_python(list(rows), by_alias=True):
            await save_row(owner, mission_id, name, None, RowChange(values=values))
    return mission_id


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
    owner = bench.owner
    for _ in range(_ROUNDS):
        next_timer = await bench.settle()
        answered = False
        for question in (await inbox.listing(owner, InboxFilter(), _EVERYTHING)).items:
            if (answer := script.answer(question)) is not None:
                # An earlier answer may have ended this question's case.
                await bench.settle()
                if (await inbox.get(owner, question.step_id)).open:
                    await inbox.answer(owner, question.step_id, answer)
                answered = True
        if not answered:
            if next_timer is None or (await jobs.get(owner, job_id)).status in ENDED:
                return
            bench.skip_to(next_timer)
    raise AssertionError(
        f"The job still goes on after {_ROUNDS:,} rounds of timers and answers. Does it ever end?"
    )


async def _outcome(bench: Bench, agent: Agent, job_id: str) -> Outcome:
    owner = bench.owner
    job, found, after = await jobs.detail(owner, job_id), [], None
    while True:
        state = await jobs.state(owner, job_id, CaseFilter(), Window(after, limits.PAGE_ITEMS))
        found += state.cases
        if (after := state.next) is None:
            break
    steps = [*job.steps, *(step for case in found for step in case.steps)]
    contents = {o.id: (await cases.content(owner, o.id)).read() for step in steps for o in step.outputs}
    stored = (await owner.ledger.read(outcome_of, ids.root_id(job_id))).result
    result = None if stored is None else definition_of(agent).job.result.load("The result", stored)
    unanswered = (await inbox.listing(owner, InboxFilter(), _EVERYTHING)).items
    rows = {
        name: [
            shape.load(json.loads(row))
            for row in (await owner.ledger.read(everything, job.mission_id, name)).values()
        ]
        for name, shape in definition_of(agent).resources.items()
    }
    return Outcome(
        job.status, result, job.error, job.cost, job.counts, found, job.steps, unanswered, contents, rows
    )
