"""Keep the files that a step receives, and read the files that it is given."""

import mimetypes
from pathlib import PureWindowsPath
from typing import Any

from casework.core.ledger.changes import files as changes
from casework.core.ledger.queries import files as queries
from casework.core.ledger.rows import FileRow
from casework.core.model import ids
from casework.core.model.text import MEDIA_TYPE, clean_title
from casework.core.runtime.api.inputs import File, files_in
from casework.core.runtime.execution.passes import Pass
from casework.core.runtime.execution.thread_pool import in_thread

UNKNOWN_TYPE = "application/octet-stream"
_NO_UPLOADER = "step"


def as_file(value: Any) -> File | None:
    """Return the file that a JSON value stands for, if it stands for one."""
    return File.model_validate(value) if next(files_in(value), None) is value is not None else None


async def keep(run: Pass, name: str, media_type: str | None, content: bytes) -> dict[str, Any]:
    """Store content as a file of the job, and return the JSON value that stands for it."""
    name = clean_title(PureWindowsPath(name).name) or "file"
    if media_type == UNKNOWN_TYPE or not MEDIA_TYPE.fullmatch(media_type or ""):
        media_type = None
    media_type = media_type or mimetypes.guess_type(name)[0] or UNKNOWN_TYPE
    if "." not in name and media_type != UNKNOWN_TYPE:
        name += mimetypes.guess_extension(media_type) or ""
    content = run.mask.content(content)
    blob = await in_thread(run.ledger.blobs.put, content)
    row, job = FileRow(ids.new_id(), name, media_type, len(content), blob, _NO_UPLOADER), run.claim.job
    await run.ledger.write_patiently(changes.add_for_job, row, job.id, job.mission_id)
    return File(file_id=row.id, name=name, media_type=media_type, size=row.size).model_dump()


async def read(run: Pass, file: File) -> bytes:
    """Return a file's content. Only files of the job's mission are found, since data may name any."""
    row = await run.read(queries.one, file.file_id, "", [run.claim.job.mission_id])
    return await in_thread(lambda: run.ledger.blobs.path(row.blob).read_bytes())
