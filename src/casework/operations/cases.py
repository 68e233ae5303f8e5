"""Reading cases and their outputs."""

from pathlib import Path
from typing import NamedTuple

from casework.ledger.queries import cases, outputs
from casework.ledger.queries.cases import CaseFilter
from casework.ledger.queries.common import Window
from casework.model import ids
from casework.model.errors import NotFound
from casework.model.records import CaseDetail, CaseRow, OutputRecord, Page
from casework.operations.workspace import Workspace


class Content(NamedTuple):
    output: OutputRecord
    source: bytes | Path
    """A large output is a file."""

    def read(self, most: int = -1) -> bytes:
        if isinstance(self.source, bytes):
            return self.source if most < 0 else self.source[:most]
        with self.source.open("rb") as file:
            return file.read(most)


async def get(workspace: Workspace, case_id: str) -> CaseDetail:
    if ids.is_root(case_id):
        raise NotFound(f"There is no case {case_id!r}. The steps of a job's own function are in its state.")
    return await workspace.ledger.read(cases.one, case_id)


async def rows(workspace: Workspace, job_id: str, wanted: CaseFilter, window: Window) -> Page[CaseRow]:
    return await workspace.ledger.read(cases.rows, job_id, wanted, window)


async def content(workspace: Workspace, output_id: str) -> Content:
    row = await workspace.ledger.read(outputs.one, output_id)
    output = OutputRecord(**row._asdict())
    if row.blob is None:
        return Content(output, bytes(row.content or b""))
    if not (path := workspace.ledger.blobs.path(row.blob)).exists():
        raise NotFound(
            f"The file of output {output_id} is gone from {path.parent}. Restore it from a backup."
        )
    return Content(output, path)
