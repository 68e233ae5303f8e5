"""Read uploads, and which stored content is still in use."""

from collections.abc import Collection

from sqlalchemy import Connection, select

from casework.core.ledger.queries.common import Missions, found, in_parts
from casework.core.ledger.rows import FileRow
from casework.core.ledger.tables import file_uses, files, outputs


def one(db: Connection, file_id: str, person_id: str, missions: Missions) -> FileRow:
    """Return a file that the person uploaded, or that is used in one of `missions`."""
    query = select(*(files.c[name] for name in FileRow._fields)).where(files.c.id == file_id)
    if missions is not None:
        used = select(file_uses).where(file_uses.c.file_id == file_id, file_uses.c.mission_id.in_(missions))
        query = query.where((files.c.person_id == person_id) | used.exists())
    return FileRow(*found(db.execute(query).first(), "file", file_id))


def unused_blobs(db: Connection, names: Collection[str]) -> set[str]:
    unused = set(names)
    for part in in_parts(list(names)):
        for column in (outputs.c.blob, files.c.blob):
            unused.difference_update(db.scalars(select(column).where(column.in_(part))))
    return unused
