"""Upload files, and read them back."""

import asyncio
import json
from pathlib import Path
from typing import Any

from casework.core.ledger.changes import files as changes
from casework.core.ledger.queries import files as queries
from casework.core.ledger.rows import FileRow
from casework.core.model import ids, json_text, limits
from casework.core.model.errors import Invalid, NotFound, TooLarge
from casework.core.model.files import files_in, name_and_type
from casework.core.model.roles import Role
from casework.core.runtime.api.inputs import File, file_of
from casework.core.workspace.actor import Actor


async def upload(actor: Actor, name: str, content: bytes) -> File:
    """Store an uploaded file.

    Its media type comes from its name. It is kept for a day, or for as long as a form's values have it.
    """
    actor.who.require(Role.REVIEWER)
    blob = await asyncio.to_thread(actor.ledger.blobs.put, content)
    row = FileRow(ids.new_id(), *name_and_type(name), len(content), blob, actor.who.id)
    await actor.write(actor.audit_entry("file.upload", row.id, size=row.size), changes.add, row)
    return file_of(row)


async def get(actor: Actor, file_id: str) -> tuple[File, Path]:
    row = await actor.ledger.read(queries.one, file_id, actor.who.id, actor.missions)
    return file_of(row), await asyncio.to_thread(actor.ledger.blobs.path, row.blob)


async def named_in(actor: Actor, schema: dict[str, Any] | None, values: str) -> list[str]:
    """Return the ids of the files in a form's values, after checking that the person may read each one.

    Without a `schema`, the form is not known yet and may have files anywhere.
    """
    if '"file_id"' not in values or (schema is not None and '"format":"file"' not in json_text.dump(schema)):
        return []
    given = list(files_in(json.loads(values)))
    if len(given) > limits.SELECTION:
        raise TooLarge(f"A form takes at most {limits.SELECTION:,} files. Send them in several parts.")
    for claimed in given:
        try:
            file, _ = await get(actor, str(claimed["file_id"]))
        except NotFound:
            file = None
        if file is None or any(claimed[name] != value for name, value in file):
            raise Invalid(f"The file {claimed['name']!r} is not one that was uploaded. Upload it again.")
    return [claimed["file_id"] for claimed in given]
