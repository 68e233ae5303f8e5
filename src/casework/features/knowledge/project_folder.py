"""Keep the documents of the project's `knowledge` folder in the ledger."""

import asyncio
import contextlib
import logging
from pathlib import Path
from weakref import WeakKeyDictionary

from casework.core.ledger.ledger import Ledger
from casework.core.ledger.rows import FileRow
from casework.core.model import ids, limits
from casework.core.model.errors import TooLarge
from casework.core.model.files import name_and_type
from casework.core.model.text import clean_title
from casework.core.runtime.project.registry import AgentRegistry
from casework.features.knowledge import queries, store
from casework.features.knowledge.tables import PROJECT

log = logging.getLogger(__name__)

FOLDER = "knowledge"

_Listing = dict[Path, tuple[int, int]]
_last_seen: WeakKeyDictionary[Ledger, _Listing] = WeakKeyDictionary()


async def read_once(ledger: Ledger, registry: AgentRegistry) -> None:
    if ledger not in _last_seen:
        await read_changes(ledger, registry)


async def read_changes(ledger: Ledger, registry: AgentRegistry) -> None:
    """Store what has changed since this process last looked.

    A process whose own folder is unchanged writes nothing, so old runners do not undo a deploy.
    """
    if registry.folder is None:
        return
    folder, before = registry.folder / FOLDER, _last_seen.get(ledger)
    if (listing := await asyncio.to_thread(files_in, folder)) == before:
        return
    stored = await ledger.read(queries.project_blobs)
    names = {clean_title(it.relative_to(folder).as_posix()): it for it in listing}
    for name in stored.keys() - names.keys():
        await ledger.write(store.remove, PROJECT, name)
    for name, path in names.items():
        if before is None or before.get(path) != listing[path]:
            try:
                limits.check_size("It", size := listing[path][1], limits.REQUEST_BYTES, "Split it.")
                blob = await asyncio.to_thread(ledger.blobs.put, await asyncio.to_thread(path.read_bytes))
                if stored.get(name) != blob:
                    file = FileRow(ids.new_id(), *name_and_type(path.name), size, blob, "")
                    await ledger.write(store.put, PROJECT, name, file, "the project", False, None)
            except (OSError, TooLarge) as error:
                log.error("%s is not indexed. %s", path, error)
    _last_seen[ledger] = listing


def files_in(folder: Path) -> _Listing:
    """Return when each file last changed, and its size. Hidden files and editors' copies are left out."""
    listing = {}
    for path in sorted(folder.rglob("*")):
        is_hidden = any(
            it.startswith((".", "~$")) or it.endswith("~") for it in path.relative_to(folder).parts
        )
        with contextlib.suppress(OSError):
            if not is_hidden and path.is_file():
                listing[path] = (state := path.stat()).st_mtime_ns, state.st_size
    return listing
