"""Read the outputs that steps have made."""

import asyncio
from pathlib import Path
from typing import Any, NamedTuple

from casework.core.ledger.queries import outputs
from casework.core.ledger.queries.common import PageRequest
from casework.core.model import ids
from casework.core.model.errors import NotFound
from casework.core.model.records import OutputRecord, Page
from casework.core.runtime.api.inputs import File
from casework.core.workspace import uploads
from casework.core.workspace.actor import Actor


class Content(NamedTuple):
    output: OutputRecord
    source: bytes | Path
    """A large output is a file."""

    def read(self, most: int = -1) -> bytes:
        if isinstance(self.source, bytes):
            return self.source if most < 0 else self.source[:most]
        with self.source.open("rb") as file:
            return file.read(most)


async def outputs_of(actor: Actor, job_id: str, paging: PageRequest) -> Page[OutputRecord]:
    await actor.check_can_see("job", job_id)
    return await actor.ledger.read(outputs.of_job, job_id, paging)


async def content(actor: Actor, output_id: str) -> Content:
    """Return an output with its content. Content that is still with its agent is fetched, and kept.

    The id may also be that of a file, since a question or a model can be shown either.
    """
    if ids.is_file(output_id):
        return of_file(*await uploads.get(actor, output_id))
    ownership, row = (
        await actor.find_job("output", output_id),
        await actor.ledger.read(outputs.one, output_id),
    )
    if row.reference is not None:
        if (agent := actor.workspace.registry.agents.get(ownership.agent)) is None:
            raise NotFound(f"The content of {row.title!r} stays with its agent, which has not sent it.")
        row = await (await actor.surface_context(agent, ownership.mission_id, ownership.job_id)).fetch(row)
    output = outputs.record(row)
    if row.blob is None:
        return Content(output, bytes(row.content or b""))
    if not (path := await asyncio.to_thread(actor.ledger.blobs.path, row.blob)).exists():
        raise NotFound(
            f"The file of output {output_id} is gone from {actor.ledger.blobs}. Restore it from a backup."
        )
    return Content(output, path)


def of_file(file: File, path: Path) -> Content:
    names: dict[str, Any] = {"id": file.file_id, "title": file.name, "filename": file.name}
    return Content(OutputRecord(type="file", media_type=file.media_type, size=file.size, **names), path)
