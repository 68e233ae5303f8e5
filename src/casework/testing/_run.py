"""`casework.testing.run`."""

import asyncio
import base64
import contextlib
import tempfile
from collections.abc import Awaitable, Callable, Coroutine, Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

from pydantic_core import to_jsonable_python

from casework.core.ledger.changes import control
from casework.core.ledger.database import sqlite_url
from casework.core.ledger.queries.common import FULL_PAGE
from casework.core.model.clock import to_micros
from casework.core.model.errors import UnreadableFile
from casework.core.model.files import files_in
from casework.core.model.money import Amount
from casework.core.model.records import QuestionRecord
from casework.core.model.status import ENDED
from casework.core.runtime.api.agent import Agent
from casework.core.runtime.api.inputs import File
from casework.core.runtime.project import project_file
from casework.core.runtime.project.definition import definition_of
from casework.core.runtime.project.project_file import ProjectSettings
from casework.core.runtime.values.forms import checked
from casework.core.workspace.principal import OWNER
from casework.core.workspace.uploads import upload
from casework.features.approvals import store as approvals
from casework.features.budgets import service as budgets
from casework.features.budgets.models import Allowance
from casework.features.events.service import Event, deliver
from casework.features.inbox import service as inbox
from casework.features.inbox.store import InboxFilter
from casework.features.knowledge import project_folder
from casework.features.knowledge import service as knowledge_service
from casework.features.knowledge.indexing import IndexKnowledge
from casework.features.launching import service as launching
from casework.features.missions import service as missions
from casework.features.missions.service import NewMission
from casework.features.resources.service import RowChange
from casework.features.resources.service import save as save_row
from casework.features.rules.models import Rules
from casework.features.rules.service import save as save_rules
from casework.features.settings.service import change as change_settings
from casework.kinds.chat.project_settings import SettingsWithChat
from casework.testing._harness import Harness, open_harness
from casework.testing._mail import Outbox, Replies, add_arrivals
from casework.testing._outcome import EVERYTHING, Outcome, outcome_after
from casework.testing._people import Answer, Reviewers
from casework.testing._provider.server import ScriptedProvider

_ROUNDS = 10_000
_SECONDS_TO_CANCEL = 2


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
    provider: ScriptedProvider | None = None,
    rules: Iterable[Mapping[str, Any]] = (),
    budget: Amount | Mapping[str, Any] | None = None,
    groups: Mapping[str, Iterable[str]] | None = None,
    connections: Mapping[str, str | Mapping[str, Any]] | None = None,
    arrivals: Mapping[str, Sequence[Any]] | None = None,
    replies: Replies | None = None,
    knowledge: Mapping[str, str | bytes] | Path | None = None,
) -> Outcome:
    """Run a job on the real runtime, with a ledger of its own.

    `answers` maps a question's title to its answer: a dict or a model; a list of those, given in turn;
    or a function of the question. A question without one, or whose answer is None, is left to time
    out or to stay open. Timers run out at once. `agents` are those that cases delegate to by slug.
    `mission` is `{"name": ..., "metadata": ...}`, and `settings` are the agent's. `resources` gives
    rows by resource. `events` gives data by name, and each is sent to the job before it starts.
    Every model call goes to `provider`, with the prices in the current folder's `casework.toml`.
    `rules` are the mission's, and `budget` is the job's, both as the HTTP API takes them.

    The owner gives each answer, unless it is wrapped as `Answer(values, by=address)`. `groups` gives the
    addresses of each group's members. A question is answered again after each approval that leaves it
    open, and after it has been escalated.

    A test has only the `connections` that it names, each with an address or with what `casework.toml` takes.

    With `arrivals`, the job is one of those and its function does not run. It gives a list of `Mail`s by the
    name of a mailbox, or of bodies by the name of a webhook. No mail is really sent: `replies` is called with
    each, and returns the reply as a text or a `Mail`, or None.

    `knowledge` is a folder, or the text or the content of each document by its name. It is searched by words.
    """
    outbox = Outbox(replies)

    async def on_harness() -> Outcome:
        with tempfile.TemporaryDirectory(prefix="casework-test-") as folder:
            async with open_harness(
                sqlite_url(Path(folder, "ledger.db")), Path(folder, "outputs"), outbox
            ) as harness:
                outbox.upload = partial(_as_sent, harness)
                if provider is not None:
                    harness.call_models_at(provider, project_file.read(Path(), SettingsWithChat))
                declared = {
                    name: {"base_url": it} if isinstance(it, str) else it
                    for name, it in (connections or {}).items()
                }
                harness.settings = checked(ProjectSettings, {"connections": declared})
                harness.deploy([agent, *agents])
                mission_id = await _prepare_mission(harness, agent, mission, settings, resources or {})
                await _add_knowledge(harness, mission_id, knowledge or {})
                script = _Script(answers or {})
                reviewers = Reviewers(harness.owner, mission_id)
                await reviewers.add_groups(groups or {})
                for address in script.people():
                    await reviewers.actor(address)
                if listed := list(rules):
                    await save_rules(harness.owner, mission_id, checked(Rules, {"rules": listed}))
                job_id, start = await _prepare_job(harness, agent, mission_id, input, arrivals)
                if budget is not None:
                    allowance = checked(
                        Allowance, budget if isinstance(budget, Mapping) else {"limit": budget}
                    )
                    await budgets.put(harness.owner, f"jobs/{job_id}", allowance)
                for name, data in (await _as_sent(harness, events or {})).items():
                    await deliver(harness.owner, "job", job_id, Event(name=name, data=data), None)
                await start()
                await _answer_until_done(harness, job_id, script, reviewers)
                return replace(await outcome_after(harness, agent, job_id), mails=outbox.sent)

    try:
        asyncio.get_running_loop()
    except RuntimeError:
        return _run_on_new_loop(on_harness())
    # An async test already has a running event loop, so the job gets a thread of its own.
    with ThreadPoolExecutor(1) as apart:
        return apart.submit(_run_on_new_loop, on_harness()).result()


def file(name: str, content: bytes) -> File:
    """Return a value for a form's `File` field, which `run` uploads."""
    return File(file_id=base64.b64encode(content).decode(), name=name, media_type="", size=len(content))


def _run_on_new_loop(main: Coroutine[Any, Any, Outcome]) -> Outcome:
    """Do what `asyncio.run` does, but do not wait for ever for a task that refuses to be cancelled."""
    with contextlib.closing(asyncio.new_event_loop()) as loop:
        try:
            return loop.run_until_complete(main)
        finally:
            if cancelled := [task for task in asyncio.all_tasks(loop) if task.cancel()]:
                loop.run_until_complete(asyncio.wait(cancelled, timeout=_SECONDS_TO_CANCEL))
            loop.run_until_complete(loop.shutdown_asyncgens())
            loop.run_until_complete(loop.shutdown_default_executor())


async def _as_sent(harness: Harness, values: Any) -> Any:
    plain = to_jsonable_python(values, by_alias=True)
    for given in files_in(plain):
        given.update(await upload(harness.owner, given["name"], base64.b64decode(given["file_id"])))
    return plain


async def _add_knowledge(harness: Harness, mission_id: str, given: Mapping[str, str | bytes] | Path) -> None:
    if isinstance(given, Path):
        given = {it.name: it.read_bytes() for it in project_folder.files_in(given)}
    for name, content in given.items():
        await knowledge_service.upload(
            harness.owner, mission_id, name, content.encode() if isinstance(content, str) else content
        )
    if given:
        await IndexKnowledge().run(harness.workspace)
        for document in (await knowledge_service.listing(harness.owner, mission_id, FULL_PAGE)).items:
            if document.problem is not None:
                raise UnreadableFile(document.problem)


async def _prepare_job(
    harness: Harness, agent: Agent, mission_id: str, input: Any, arrivals: Mapping[str, Sequence[Any]] | None
) -> tuple[str, Callable[[], Awaitable[object]]]:
    """Make the job so that it does not run yet. Return its id, and what starts it."""
    owner = harness.owner
    if arrivals is not None:
        job_id = await add_arrivals(
            owner, definition_of(agent), mission_id, await _as_sent(harness, arrivals)
        )
        return job_id, partial(owner.ledger.write, control.pause, job_id, False)
    values = await _as_sent(harness, {} if input is None else input)
    launch = launching.Launch(agent=agent.slug, input=values, mission_id=mission_id, draft=True)
    job_id = (await launching.create(owner, launch)).id
    return job_id, partial(launching.start, owner, job_id, launching.Start())


async def _prepare_mission(
    harness: Harness,
    agent: Agent,
    mission: Mapping[str, Any] | None,
    settings: Mapping[str, Any] | None,
    resources: Mapping[str, Iterable[Any]],
) -> str:
    """Make the job's mission, with its settings and rows."""
    owner, mission_id = harness.owner, harness.workspace.default_mission_id
    if mission is not None:
        mission_id = (await missions.create(owner, NewMission(**mission))).id
    if settings is not None:
        await change_settings(owner, agent.slug, None, to_jsonable_python(settings))
    for name, rows in resources.items():
        for values in await _as_sent(harness, list(rows)):
            await save_row(owner, mission_id, name, None, RowChange(values=values))
    return mission_id


class _Script:
    def __init__(self, answers: Mapping[str, Any]) -> None:
        self._answers = {title: list(a) if isinstance(a, list) else a for title, a in answers.items()}
        self._seen: set[tuple[object, ...]] = set()

    def people(self) -> list[str]:
        given = chain.from_iterable(it if isinstance(it, list) else [it] for it in self._answers.values())
        return [it.by for it in given if isinstance(it, Answer)]

    def answer(self, question: QuestionRecord) -> Answer | None:
        if (occasion := (question.step_id, question.asked_at, repr(question.terms))) in self._seen:
            return None
        self._seen.add(occasion)
        answer = self._answers.get(question.title)
        if isinstance(answer, list):
            answer = answer.pop(0) if answer else None
        answer = answer(question) if callable(answer) else answer
        return answer if answer is None or isinstance(answer, Answer) else Answer(answer, OWNER.email)


async def _answer_until_done(harness: Harness, job_id: str, script: _Script, reviewers: Reviewers) -> None:
    owner = harness.owner
    for _ in range(_ROUNDS):
        next_timer = await harness.settle()
        answered, questions = False, (await inbox.listing(owner, InboxFilter(), EVERYTHING)).items
        for question in questions:
            if (answer := script.answer(question)) is not None:
                # An earlier answer may have ended this question's case.
                await harness.settle()
                if (await inbox.get(owner, question.step_id)).open:
                    values = await _as_sent(harness, answer.values)
                    await inbox.answer(await reviewers.actor(answer.by), question.step_id, values)
                answered = True
        if not answered:
            times = [to_micros(it.escalate_at) for it in questions if it.escalate_at]
            times += [] if next_timer is None else [next_timer]
            if not times or (await owner.job(job_id)).status in ENDED:
                return
            harness.skip_to(min(times))
            await owner.ledger.write(approvals.follow_up)
    raise AssertionError(
        f"The job still goes on after {_ROUNDS:,} rounds of timers and answers. Does it ever end?"
    )
