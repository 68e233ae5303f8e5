"""Keep the files that a step receives, and read the files that it is given."""

from typing import Any

from casework.core.ledger.blobs import BlobStore
from casework.core.ledger.changes import files as changes
from casework.core.ledger.rows import FileRow
from casework.core.model import ids
from casework.core.model.files import files_in, name_and_type
from casework.core.runtime.api.inputs import File, file_of
from casework.core.runtime.execution.model_files import content_of
from casework.core.runtime.execution.passes import Pass
from casework.core.runtime.execution.thread_pool import in_thread


def as_file(value: Any) -> File | None:
    """Return the file that a JSON value stands for, if it stands for one."""
    return File.model_validate(value) if next(files_in(value), None) is value is not None else None


def stored(
    blobs: BlobStore, name: str, media_type: str | None, content: bytes, made_by: str = "step"
) -> FileRow:
    """Put content into the blob store, and return the row that is to record it. This blocks.

    `made_by` is the id of the case, which the row has in place of an uploader, so that an erasure finds it.
    """
    return FileRow(ids.new_id(), *name_and_type(name, media_type), len(content), blobs.put(content), made_by)


async def keep(run: Pass, name: str, media_type: str | None, content: bytes) -> dict[str, Any]:
    """Store content as a file of the job, and return the JSON value that stands for it."""
    row, job = (
        await in_thread(
            stored, run.ledger.blobs, name, media_type, run.mask.content(content), run.claim.lease.case_id
        ),
        run.claim.job,
    )
    await run.ledger.write_patiently(changes.add_for_job, row, job.id, job.mission_id)
    return file_of(row).model_dump()


async def read(run: Pass, file: File) -> bytes:
    return await content_of(run, file.file_id)
