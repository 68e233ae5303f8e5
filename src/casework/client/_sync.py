"""The client for code that blocks."""

import time
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, Self, TypeVar, Unpack

import httpx2

from casework.client import _operations as operations
from casework.client._operations import CaseFilters, InboxFilters, JobFilters, R, StartOptions, path_of
from casework.client._protocol import PAUSE_SECONDS, Call, Operation, answer_of, checked_url
from casework.core.model.records import CaseDetail, CaseRow, JobRecord, MissionRecord, QuestionRecord
from casework.core.model.status import ENDED
from casework.features.search.models import FoundCase

T = TypeVar("T")


class Client:
    """A client of one workspace. While the server is away, a call is tried again for `retry_seconds`."""

    def __init__(
        self, url: str, token: str, *, retry_seconds: float = 10, http: httpx2.Client | None = None
    ) -> None:
        self.url, self._token, self._retry_seconds = checked_url(url), token, retry_seconds
        self._http = http or httpx2.Client(timeout=120)

    def start(self, agent: str, input: Any = None, **options: Unpack[StartOptions]) -> "Job":
        """Start a job. Each `Path` or `Upload` in `input` is uploaded first."""
        return Job(self, self._run(operations.start(agent, input, options)))

    def job(self, job_id: str) -> "Job":
        return Job(self, job_id)

    def case(self, case_id: str) -> CaseDetail:
        """Return a case with its item, result and steps."""
        return self._run(operations.one(CaseDetail, Call("GET", path_of("cases", case_id))))

    def missions(self) -> Iterator[MissionRecord]:
        return self._each(MissionRecord, "/missions", {})

    def jobs(self, **filters: Unpack[JobFilters]) -> Iterator[JobRecord]:
        """Yield jobs without their results, newest first. Like every list, it fetches a page at a time."""
        return self._each(JobRecord, "/jobs", filters)

    def search(self, words: str = "", **filters: Unpack[CaseFilters]) -> Iterator[FoundCase]:
        return self._each(FoundCase, "/cases", {**filters, "search": words})

    def inbox(self, **filters: Unpack[InboxFilters]) -> Iterator[QuestionRecord]:
        return self._each(QuestionRecord, "/inbox", filters)

    def answer(self, question: QuestionRecord | str, values: Any) -> QuestionRecord:
        """Answer a question, or the one at the step with this id. Raise `Conflict` if somebody was
        quicker.
        """
        return self._run(operations.answer(question, values))

    def send_event(self, to: str, name: str, data: Any = None, *, key: str | None = None) -> str | None:
        """Send an event to the job or case with this id, and return the step that took it, if one has yet."""
        return self._run(operations.send_event(to, name, data, key))

    def request(
        self, method: str, path: str, body: Any = None, *, query: Mapping[str, Any] | None = None
    ) -> Any:
        """Call any route, such as `/costs`, and return its JSON."""
        return self._run(operations.plain(Call(method, path, query, body)))

    def close(self) -> None:
        self._http.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _each(self, record: type[R], path: str, query: Mapping[str, Any]) -> Iterator[R]:
        after = None
        while True:
            items, after = self._run(operations.page(record, path, query, after))
            yield from items
            if after is None:
                return

    def _run(self, operation: Operation[T]) -> T:
        answer = None
        while True:
            try:
                step = operation.send(answer)
            except StopIteration as end:
                result: T = end.value
                return result
            if isinstance(step, Call):
                answer = self._send(step)
            else:
                time.sleep(step)

    def _send(self, call: Call) -> Any:
        outcome: httpx2.Response | httpx2.TransportError
        while True:
            try:
                outcome = self._http.request(**call.arguments(self.url, self._token))
            except httpx2.TransportError as error:
                outcome = error
            if not call.may_retry(outcome, self._retry_seconds):
                return answer_of(outcome, self.url)
            self._pause()

    def _pause(self) -> None:
        time.sleep(PAUSE_SECONDS)


@dataclass(frozen=True)
class Job:
    """A job on the server."""

    client: Client
    id: str

    def get(self) -> JobRecord:
        return self.client._run(operations.poll(self.id, 0))

    def wait(self, timeout: float | None = None, *, until_asked: bool = False) -> JobRecord:
        """Return the job once it has ended, however it did, or with `until_asked` once it needs a person.

        After `timeout` seconds this raises `TimeoutError`, and the job goes on.
        """
        return self.client._run(operations.wait(self.id, timeout, until_asked))

    def follow(self) -> Iterator[JobRecord]:
        """Yield the job now and whenever it has changed, until it has ended."""
        job = None
        while job is None or job.status not in ENDED:
            yield (job := self.client._run(operations.next_change(self.id, job)))

    def cases(self, *, status: str | None = None) -> Iterator[CaseRow]:
        return self.client._each(CaseRow, f"{path_of('jobs', self.id)}/cases", {"status": status})

    def questions(self) -> Iterator[QuestionRecord]:
        return self.client.inbox(job_id=self.id)

    def stop(self) -> JobRecord:
        return self.client._run(operations.one(JobRecord, Call("POST", f"{path_of('jobs', self.id)}/stop")))

    def retry(self) -> JobRecord:
        """Run the failed cases again from their failed steps."""
        return self.client._run(operations.one(JobRecord, Call("POST", f"{path_of('jobs', self.id)}/retry")))
