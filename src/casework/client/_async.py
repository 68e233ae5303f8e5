"""The client for asyncio. It has the same methods as the one in `_sync.py`."""

import asyncio
from collections.abc import AsyncIterator, Mapping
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


class AsyncClient:
    """A client of one workspace. While the server is away, a call is tried again for `retry_seconds`."""

    def __init__(
        self, url: str, token: str, *, retry_seconds: float = 10, http: httpx2.AsyncClient | None = None
    ) -> None:
        self.url, self._token, self._retry_seconds = checked_url(url), token, retry_seconds
        self._http = http or httpx2.AsyncClient(timeout=120)

    async def start(self, agent: str, input: Any = None, **options: Unpack[StartOptions]) -> "AsyncJob":
        """Start a job. Each `Path` or `Upload` in `input` is uploaded first."""
        return AsyncJob(self, await self._run(operations.start(agent, input, options)))

    def job(self, job_id: str) -> "AsyncJob":
        return AsyncJob(self, job_id)

    async def case(self, case_id: str) -> CaseDetail:
        """Return a case with its item, result and steps."""
        return await self._run(operations.one(CaseDetail, Call("GET", path_of("cases", case_id))))

    def missions(self) -> AsyncIterator[MissionRecord]:
        return self._each(MissionRecord, "/missions", {})

    def jobs(self, **filters: Unpack[JobFilters]) -> AsyncIterator[JobRecord]:
        """Yield jobs without their results, newest first. Like every list, it fetches a page at a time."""
        return self._each(JobRecord, "/jobs", filters)

    def search(self, words: str = "", **filters: Unpack[CaseFilters]) -> AsyncIterator[FoundCase]:
        return self._each(FoundCase, "/cases", {**filters, "search": words})

    def inbox(self, **filters: Unpack[InboxFilters]) -> AsyncIterator[QuestionRecord]:
        return self._each(QuestionRecord, "/inbox", filters)

    async def answer(self, question: QuestionRecord | str, values: Any) -> QuestionRecord:
        """Answer a question, or the one at the step with this id. Raise `Conflict` if somebody was
        quicker.
        """
        return await self._run(operations.answer(question, values))

    async def send_event(self, to: str, name: str, data: Any = None, *, key: str | None = None) -> str | None:
        """Send an event to the job or case with this id, and return the step that took it, if one has yet."""
        return await self._run(operations.send_event(to, name, data, key))

    async def request(
        self, method: str, path: str, body: Any = None, *, query: Mapping[str, Any] | None = None
    ) -> Any:
        """Call any route, such as `/costs`, and return its JSON."""
        return await self._run(operations.plain(Call(method, path, query, body)))

    async def close(self) -> None:
        await self._http.aclose()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    async def _each(self, record: type[R], path: str, query: Mapping[str, Any]) -> AsyncIterator[R]:
        after = None
        while True:
            items, after = await self._run(operations.page(record, path, query, after))
            for item in items:
                yield item
            if after is None:
                return

    async def _run(self, operation: Operation[T]) -> T:
        answer = None
        while True:
            try:
                step = operation.send(answer)
            except StopIteration as end:
                result: T = end.value
                return result
            if isinstance(step, Call):
                answer = await self._send(step)
            else:
                await asyncio.sleep(step)

    async def _send(self, call: Call) -> Any:
        outcome: httpx2.Response | httpx2.TransportError
        while True:
            try:
                outcome = await self._http.request(**call.arguments(self.url, self._token))
            except httpx2.TransportError as error:
                outcome = error
            if not call.may_retry(outcome, self._retry_seconds):
                return answer_of(outcome, self.url)
            await self._pause()

    async def _pause(self) -> None:
        await asyncio.sleep(PAUSE_SECONDS)


@dataclass(frozen=True)
class AsyncJob:
    """A job on the server."""

    client: AsyncClient
    id: str

    async def get(self) -> JobRecord:
        return await self.client._run(operations.poll(self.id, 0))

    async def wait(self, timeout: float | None = None, *, until_asked: bool = False) -> JobRecord:
        """Return the job once it has ended, however it did, or with `until_asked` once it needs a person.

        After `timeout` seconds this raises `TimeoutError`, and the job goes on.
        """
        return await self.client._run(operations.wait(self.id, timeout, until_asked))

    async def follow(self) -> AsyncIterator[JobRecord]:
        """Yield the job now and whenever it has changed, until it has ended."""
        job = None
        while job is None or job.status not in ENDED:
            yield (job := await self.client._run(operations.next_change(self.id, job)))

    def cases(self, *, status: str | None = None) -> AsyncIterator[CaseRow]:
        return self.client._each(CaseRow, f"{path_of('jobs', self.id)}/cases", {"status": status})

    def questions(self) -> AsyncIterator[QuestionRecord]:
        return self.client.inbox(job_id=self.id)

    async def stop(self) -> JobRecord:
        return await self.client._run(
            operations.one(JobRecord, Call("POST", f"{path_of('jobs', self.id)}/stop"))
        )

    async def retry(self) -> JobRecord:
        """Run the failed cases again from their failed steps."""
        return await self.client._run(
            operations.one(JobRecord, Call("POST", f"{path_of('jobs', self.id)}/retry"))
        )
