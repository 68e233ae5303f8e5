"""Write what the ledger holds about a person into a ZIP file."""

import contextlib
import json
import re
import tempfile
import zipfile
from collections import defaultdict
from collections.abc import Sequence
from typing import IO, Any

from sqlalchemy import Connection, select

from casework.core.ledger.blobs import BlobStore
from casework.core.ledger.columns import within
from casework.core.ledger.queries.common import value
from casework.core.ledger.tables import files, outputs
from casework.core.model import ids
from casework.features.jobs import case_queries
from casework.features.privacy import finding, store
from casework.features.privacy.finding import Findings
from casework.features.privacy.holding import Holding
from casework.features.privacy.identifier import Identifier


def write(
    db: Connection,
    blobs: BlobStore,
    holdings: Sequence[Holding],
    found: Findings,
    person: Identifier,
    summary: str,
) -> IO[bytes]:
    """Return the file, which has the person's cases whole, their files, and their part of every other row."""
    file = tempfile.TemporaryFile()  # noqa: SIM115
    others = defaultdict[str, list[dict[str, Any]]](list)
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("summary.json", summary)
        for case_id in sorted(found.case_ids):
            archive.writestr(f"cases/{case_id}.json", case_queries.one(db, case_id).model_dump_json(indent=2))
        chosen = [
            *(within(outputs.c.id, it) for it in found.case_ids),
            *(outputs.c.id == it for it in found.files.output_ids if ids.case_of(it) not in found.case_ids),
        ]
        for it in (row for condition in chosen for row in db.execute(select(outputs).where(condition))):
            _add(archive, blobs, f"outputs/{it.id}", it.filename or it.title, it.blob, it.content)
        for file_id in sorted(found.files.file_ids | store.files_of(db, holdings, found.case_ids)):
            for it in db.execute(select(files).filter_by(id=file_id)):
                _add(archive, blobs, f"files/{it.id}", it.name, it.blob, None)
        for holding in found.rows:
            others[holding.table.name] += _parts(db, holding, found, person)
        for name in filter(others.get, others):
            archive.writestr(f"other/{name}.json", json.dumps(others[name], indent=2, ensure_ascii=False))
    file.seek(0)
    return file


def _add(
    archive: zipfile.ZipFile,
    blobs: BlobStore,
    folder: str,
    name: str,
    blob: str | None,
    content: bytes | None,
) -> None:
    path = f"{folder}/{re.sub(r'[^A-Za-z0-9_.-]+', '_', name).strip('.')[-100:] or 'file'}"
    with contextlib.suppress(FileNotFoundError):
        archive.writestr(path, blobs.path(blob).read_bytes() if blob else content or b"")


def _parts(db: Connection, holding: Holding, found: Findings, person: Identifier) -> list[dict[str, Any]]:
    parts = []
    for key in found.rows[holding]:
        for row in finding.rows_with(db, holding, person, found.files, *finding.with_key(holding, key)):
            if holding.belongs_by and ids.case_of(getattr(row, holding.belongs_by) or "") in found.case_ids:
                continue
            data = {it: value(getattr(row, it)) for it in holding.data}
            own = (
                data
                if holding.deletes
                else {name: part for name, it in data.items() if (part := list(person.parts_of(it)))}
            )
            texts = {
                it: getattr(row, it)
                for it in (*holding.texts, *holding.names)
                if person.is_in(getattr(row, it))
            }
            parts.append({"row": key, **own, **texts})
    return parts
