"""A job or a resource as a file to take away."""

import asyncio
import json
import re
import tempfile
import zipfile
from collections.abc import Callable, Iterator
from datetime import datetime
from itertools import chain
from typing import IO, Any, Literal, NamedTuple

from casework.ledger.ledger import Ledger
from casework.ledger.queries import cases, jobs, outputs
from casework.ledger.queries.cases import CaseFilter
from casework.ledger.queries.common import FULL_PAGE, Window
from casework.model import ids
from casework.model.errors import StorageError
from casework.model.records import CaseDetail, JobDetail, Page, StepRecord
from casework.operations import resources
from casework.operations.actor import Actor
from casework.operations.redaction import redact_steps
from casework.tables.writing import MEDIA_TYPES, Format, write_table

JobFormat = Literal["csv", "xlsx", "zip"]

_FIXED = ("id", "title", "lane", "status", "cost", "unpriced", "started_at", "ended_at", "error")
_TIMES = ("started_at", "ended_at")
_PARTS = {"item": "input", "result": "result", "metadata": "metadata"}
_MOST_FIELDS = 100
"""A part whose values have more field names than this stays JSON, in one column."""


class Export(NamedTuple):
    file: IO[bytes]
    """At its start. It is gone once it is closed."""
    name: str
    media_type: str


async def of_job(actor: Actor, job_id: str, format: JobFormat, wanted: CaseFilter) -> Export:
    await actor.look("job", job_id)
    ledger = actor.ledger
    job = await ledger.read(jobs.detail, job_id)

    def write(file: IO[bytes]) -> None:
        if format == "zip":
            _write_archive(file, actor, job, wanted)
        else:
            write_table(file, format, _case_rows(ledger, job_id, wanted))

    return await export(f"{job.title} {job_id}", format, write)


async def of_resource(actor: Actor, mission_id: str, name: str, format: Format, search: str) -> Export:
    headings, stored = await (await resources.store(actor, mission_id, name)).everything(search)

    def write(file: IO[bytes]) -> None:
        rows = ([row.get(heading) for heading in headings] for row in stored)
        write_table(file, format, chain([headings], rows))

    return await export(name, format, write)


async def export(name: str, format: JobFormat, write: Callable[[IO[bytes]], None]) -> Export:
    def make() -> IO[bytes]:
        file = tempfile.TemporaryFile()  # noqa: SIM115 - its reader closes it
        try:
            write(file)
        except OSError as error:
            raise StorageError(
                f"The export cannot be written: {error.strerror}. Check TMPDIR's disk."
            ) from error
        file.seek(0)
        return file

    return Export(await asyncio.to_thread(make), f"{_file_name(name)}.{format}", MEDIA_TYPES[format])


def _each(
    ledger: Ledger, query: Callable[..., Page[CaseDetail]], job_id: str, wanted: CaseFilter
) -> Iterator[CaseDetail]:
    window: Window | None = FULL_PAGE
    while window is not None:
        page = ledger.read_now(query, job_id, wanted._replace(sort="number"), window)
        yield from page.items
        window = window._replace(after=page.next) if page.next else None


def _case_rows(ledger: Ledger, job_id: str, wanted: CaseFilter) -> Iterator[list[Any]]:
    """A row for each case, in which the fields of its item, result and metadata have columns of their own."""
    names: dict[str, dict[str | None, None]] = {part: {} for part in _PARTS}
    with tempfile.TemporaryFile("w+", encoding="utf-8") as spool:
        for case in _each(ledger, cases.without_steps, job_id, wanted):
            dumped = case.model_dump(mode="json", include={*_FIXED, *_PARTS.values()})
            for part, attribute in _PARTS.items():
                if (value := dumped[attribute]) is not None and len(names[part]) <= _MOST_FIELDS:
                    names[part] |= dict.fromkeys(value if isinstance(value, dict) else [None])
            print(json.dumps(dumped), file=spool)
        whole = {part for part, found in names.items() if len(found) > _MOST_FIELDS}
        columns = [(part, name) for part in _PARTS for name in ([None] if part in whole else names[part])]
        yield [*_FIXED, *(part if name is None else f"{part}.{name}" for part, name in columns)]
        spool.seek(0)
        for dumped in map(json.loads, spool):
            cells = (_cell(dumped[_PARTS[part]], name, part in whole) for part, name in columns)
            times = {name: datetime.fromisoformat(dumped[name]) for name in _TIMES if dumped[name]}
            yield [*(times.get(name, dumped[name]) for name in _FIXED), *cells]


def _cell(value: Any, name: str | None, whole: bool) -> Any:
    if isinstance(value, dict) and not whole:
        return value.get(name)
    return value if name is None else None


def _write_archive(file: IO[bytes], actor: Actor, job: JobDetail, wanted: CaseFilter) -> None:
    ledger = actor.ledger
    redact_steps(actor, job.steps)
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("job.json", job.model_dump_json(indent=2))
        archive.writestr("input.json", ledger.read_now(jobs.launch_input, job.id))
        with archive.open("cases.csv", "w", force_zip64=True) as table:
            write_table(table, "csv", _case_rows(ledger, job.id, wanted))
        produced = _output_paths("job", job.steps)
        with archive.open("cases.jsonl", "w", force_zip64=True) as lines:
            for case in _each(ledger, cases.details, job.id, wanted):
                redact_steps(actor, case.steps)
                lines.write(f"{case.model_dump_json()}\n".encode())
                produced |= _output_paths(f"{ids.number_of(case.id)} {case.title}", case.steps)
        for output_id, path in produced.items():
            row = ledger.read_now(outputs.one, output_id)
            if row.blob is None:
                archive.writestr(path, bytes(row.content or b""))
            else:
                archive.write(ledger.blobs.path(row.blob), path)


def _output_paths(folder: str, steps: list[StepRecord]) -> dict[str, str]:
    made = [output for step in steps for output in step.outputs if output.loaded]
    return {
        output.id: f"outputs/{_file_name(folder)}/{number} {_file_name(output.saved_as)}"
        for number, output in enumerate(made, 1)
    }


def _file_name(text: str) -> str:
    """One part of a path, on any system."""
    safe = re.sub(r'[<>:"/\\|?*\x00-\x1f]', "_", text).strip(". ")
    return safe if len(safe) <= 80 else f"{safe[:40]}…{safe[-39:]}"
