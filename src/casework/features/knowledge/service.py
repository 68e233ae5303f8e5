"""List, upload, write, delete and search the documents of a mission."""

import asyncio
from pathlib import Path

from casework.core.ledger.queries.common import PageRequest
from casework.core.ledger.rows import FileRow
from casework.core.model import ids
from casework.core.model.errors import Conflict, Invalid, NotFound
from casework.core.model.files import name_and_type
from casework.core.model.records import Page
from casework.core.model.roles import Role
from casework.core.model.text import clean, clean_title
from casework.core.workspace.actor import Actor
from casework.features.knowledge import queries, store
from casework.features.knowledge.models import DocumentRecord, NewPage, PassageInDocument
from casework.features.knowledge.search import search as find_passages
from casework.features.knowledge.tables import PROJECT


async def listing(actor: Actor, mission_id: str, paging: PageRequest) -> Page[DocumentRecord]:
    await actor.mission(mission_id)
    return await actor.ledger.read(queries.listing, mission_id, paging)


async def get(actor: Actor, mission_id: str, document_id: str) -> DocumentRecord:
    await actor.mission(mission_id)
    return queries.record_of(await actor.ledger.read(queries.document, (mission_id, PROJECT), document_id))


async def file_of(actor: Actor, mission_id: str, document_id: str) -> tuple[Path, str, str]:
    """Return the path, the name and the media type of a document's file."""
    await actor.mission(mission_id)
    row = await actor.ledger.read(queries.document, (mission_id, PROJECT), document_id)
    name = f"{row.name}.md" if row.is_page else row.name.rpartition("/")[2]
    return await asyncio.to_thread(actor.ledger.blobs.path, row.blob), name, row.media_type


async def upload(actor: Actor, mission_id: str, name: str, content: bytes) -> DocumentRecord:
    """Add a file, in place of any document with its name."""
    await actor.mission(mission_id, Role.OPERATOR)
    if not content:
        raise Invalid(f"{clean_title(name) or 'The file'} is empty. Choose a `file` with something in it.")
    return await _put(actor, mission_id, name_and_type(name)[0], content, None)


async def write_page(actor: Actor, mission_id: str, page: NewPage) -> DocumentRecord:
    await actor.mission(mission_id, Role.OPERATOR)
    return await _put(
        actor, mission_id, page.name, clean(page.text.replace("\r\n", "\n"), len(page.text)).encode(), page
    )


async def _put(
    actor: Actor, mission_id: str, name: str, content: bytes, page: NewPage | None
) -> DocumentRecord:
    blob = await asyncio.to_thread(actor.ledger.blobs.put, content)
    file = FileRow(
        ids.new_id(), *name_and_type(f"{name}.md" if page else name), len(content), blob, actor.who.id
    )
    entry = actor.audit_entry("knowledge.save", file.id, mission_id, size=file.size)
    document_id = await actor.write(
        entry,
        store.put,
        mission_id,
        name,
        file,
        actor.who.email,
        page is not None,
        page.version if page else None,
    )
    return await get(actor, mission_id, document_id)


async def delete(actor: Actor, mission_id: str, document_id: str) -> None:
    document = await get(actor, mission_id, document_id)
    actor.who.require(Role.OPERATOR)
    if document.from_project:
        raise Conflict(f"{document.name} is in the project's knowledge folder. Delete it there.")
    await actor.write(
        actor.audit_entry("knowledge.delete", document_id, mission_id),
        store.remove,
        mission_id,
        document.name,
    )


async def search(actor: Actor, mission_id: str, query: str, limit: int) -> list[PassageInDocument]:
    await actor.mission(mission_id)
    return await find_passages(actor.ledger, actor.workspace.registry, (mission_id, PROJECT), query, limit)


async def passage(actor: Actor, passage_id: str) -> PassageInDocument:
    if (found := await actor.ledger.read(queries.passage, passage_id, actor.missions)) is None:
        raise NotFound(
            "There is no such passage. Its document may have been changed or deleted since. "
            "The step that searched still has the text that it found."
        )
    return found
