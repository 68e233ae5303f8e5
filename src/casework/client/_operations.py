"""What the clients can do, written once for both of them."""

import time
from collections.abc import Mapping
from datetime import datetime
from decimal import Decimal
from pathlib import Path
from typing import Any, NamedTuple, TypedDict, TypeVar
from urllib.parse import quote

from pydantic import BaseModel

from casework.client._protocol import PAUSE_SECONDS, Call, Operation
from casework.core.model import ids
from casework.core.model.records import JobRecord, QuestionRecord
from casework.core.model.status import ENDED, Status

R = TypeVar("R", bound=BaseModel)

_LONG_POLL_SECONDS = 20
FOLLOW_SECONDS = 0.5


class Upload(NamedTuple):
    """A file that is in memory. It can stand wherever a `Path` can."""

    name: str
    content: bytes


class StartOptions(TypedDict, total=False):
    key: str | None
    """The same key gives the same job, however much later. Without one, each call starts a job."""
    title: str | None
    mission_id: str | None
    budget: Decimal | float | None
    """This is the most that the job may spend, in dollars."""
    start_at: datetime | None


class JobFilters(TypedDict, total=False):
    mission_id: str
    agent: str
    status: str


class CaseFilters(JobFilters, total=False):
    since: datetime
    until: datetime


class InboxFilters(TypedDict, total=False):
    job_id: str
    mission_id: str
    kind: str
    assignee: str
    title: str
    search: str


def path_of(noun: str, its_id: str) -> str:
    return f"/{noun}/{quote(its_id, safe='')}"


def one(record: type[R], call: Call) -> Operation[R]:
    return record.model_validate((yield call))


def plain(call: Call) -> Operation[Any]:
    return (yield call)


def start(agent: str, input: Any, options: StartOptions) -> Operation[str]:
    if unknown := options.keys() - StartOptions.__optional_keys__:
        raise TypeError(f"start() has no option {min(unknown)!r}.")
    launch: dict[str, Any] = {name: it for name, it in options.items() if it is not None}
    key = launch.pop("key", None)
    if "budget" in launch:
        launch["budget"] = {"limit": str(launch["budget"])}
    launch |= {
        "agent": agent,
        "input": (yield from _with_uploads({} if input is None else input)),
        "draft": False,
    }
    return str((yield Call("POST", "/jobs", body=launch, key=key, is_repeatable=True))["id"])


def wait(job_id: str, timeout: float | None, until_asked: bool) -> Operation[JobRecord]:
    deadline = time.monotonic() + (float("inf") if timeout is None else timeout)
    while True:
        job = yield from poll(job_id, min(max(deadline - time.monotonic(), 0), _LONG_POLL_SECONDS))
        if job.status in ENDED or (until_asked and job.status == Status.AWAITING):
            return job
        if time.monotonic() >= deadline:
            raise TimeoutError(
                f"Job {job_id} is still {job.status} after {timeout:g} s. It goes on, so you can wait again."
            )
        if job.status == Status.AWAITING:  # The server answers at once while a job waits for a person.
            yield PAUSE_SECONDS


def poll(job_id: str, seconds: float) -> Operation[JobRecord]:
    return one(JobRecord, Call("GET", path_of("jobs", job_id), {"wait": round(seconds, 3)}))


def next_change(job_id: str, last: JobRecord | None) -> Operation[JobRecord]:
    while (job := (yield from poll(job_id, 0 if last is None else FOLLOW_SECONDS))) == last:
        if job.status == Status.AWAITING:
            yield FOLLOW_SECONDS
    return job


def answer(question: QuestionRecord | str, values: Any) -> Operation[QuestionRecord]:
    step_id, asked_at = (
        (question, None) if isinstance(question, str) else (question.step_id, question.asked_at)
    )
    body = yield from _with_uploads(values)
    return (
        yield from one(
            QuestionRecord, Call("POST", f"{path_of('steps', step_id)}/answer", {"asked_at": asked_at}, body)
        )
    )


def send_event(to: str, name: str, data: Any, key: str | None) -> Operation[str | None]:
    path = path_of("jobs" if len(to) == ids.JOB_ID_LENGTH else "cases", to)
    delivered = yield Call(
        "POST", f"{path}/events", body={"name": name, "data": data}, key=key, is_repeatable=True
    )
    step_id: str | None = delivered["step_id"]
    return step_id


def page(
    record: type[R], path: str, query: Mapping[str, Any], after: str | None
) -> Operation[tuple[list[R], str | None]]:
    listed = yield Call("GET", path, {**query, "after": after})
    return [record.model_validate(it) for it in listed["items"]], listed["next"]


def _with_uploads(value: Any) -> Operation[Any]:
    """Upload the files in a value, and return it with what the server calls them in their places."""
    if isinstance(value, Path | Upload):
        file = (value.name, value.read_bytes() if isinstance(value, Path) else value.content)
        return (yield Call("POST", "/files", file=file, is_repeatable=True))
    if isinstance(value, Mapping):
        named = {}
        for name, it in value.items():
            named[name] = yield from _with_uploads(it)
        return named
    if isinstance(value, list | tuple):
        listed = []
        for it in value:
            listed.append((yield from _with_uploads(it)))
        return listed
    return value
