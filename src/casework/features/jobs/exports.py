"""Export a job as a spreadsheet or as an archive."""

import json
import tempfile
import zipfile
from collections.abc import Callable, Iterator
from datetime import datetime
from typing import IO, Any

from casework.core.ledger.ledger import Ledger
from casework.core.ledger.queries import jobs, outputs
from casework.core.ledger.queries.common import FULL_PAGE, PageRequest
from casework.core.model import ids
from casework.core.model.records import CaseDetail, JobDetail, Page, StepRecord
from casework.core.workspace.actor import Actor
from casework.features.inbox.redaction import redact_steps
from casework.features.jobs import case_queries, store
from casework.features.jobs.case_queries import CaseFilter
from casework.spreadsheets.export import Export, ExportFormat, export, safe_file_name
from casework.spreadsheets.writing import write_table

_FIXED = ("id", "title", "lane", "status", "cost", "unpriced", "started_at", "ended_at", "error")
_TIMES = ("started_at", "ended_at")
_PARTS = {"item": "input", "result": "result", "metadata": "metadata"}
_MOST_FIELDS = 100
"""A part whose values have more field names than this stays JSON, in one column."""


async def of_job(actor: Actor, job_id: str, format: ExportFormat, wanted: CaseFilter) -> Export:
    await actor.check_can_see("job", job_id)
    ledger = actor.ledger
    job = await ledger.read(store.detail, job_id)

    def write(file: IO[bytes]) -> None:
        if format == "zip":
            _write_archive(file, actor, job, wanted)
        else:
            write_table(file, format, _case_rows(ledger, job_id, wanted))

    return await export(f"{job.title} {job_id}", format, write)


def _each(
    ledger: Ledger, query: Callable[..., Page[CaseDetail]], job_id: str, wanted: CaseFilter
) -> Iterator[CaseDetail]:
    paging: PageRequest | None = FULL_PAGE
    while paging is not None:
        page = ledger.read_now(query, job_id, wanted._replace(sort="number"), paging)
        yield from page.items
        paging = paging._replace(after=page.next) if page.next else None


def _case_rows(ledger: Ledger, job_id: str, wanted: CaseFilter) -> Iterator[list[Any]]:
    """Yield a row for each case, in which the fields of its item, result and metadata have columns of their
    own.
    """
    names: dict[str, dict[str | None, None]] = {part: {} for part in _PARTS}
    with tempfile.TemporaryFile("w+", encoding="utf-8") as spool:
        for case in _each(ledger, case_queries.without_steps, job_id, wanted):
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
            for case in _each(ledger, case_queries.details, job.id, wanted):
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
        output.id: f"outputs/{safe_file_name(folder)}/{number} {safe_file_name(output.saved_as)}"
        for number, output in enumerate(made, 1)
    }
