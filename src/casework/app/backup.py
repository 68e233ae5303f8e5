"""Write and restore backups.

A backup is a ZIP file with every table as lines of JSON, and the large outputs. It fits either database.
"""

import base64
import json
import zipfile
from collections.abc import Iterator
from itertools import islice
from typing import Any, NamedTuple

from sqlalchemy import Connection, LargeBinary, MetaData, Table, insert, select
from sqlalchemy.exc import OperationalError, StatementError

from casework.app.tables import ALL_TABLES
from casework.core.ledger import migrate
from casework.core.ledger.blobs import BlobStore
from casework.core.ledger.database import Database
from casework.core.model.errors import Conflict, Invalid

_MANIFEST = "casework.json"
_NOT_BACKED_UP = (migrate.VERSION_TABLE, "runners", "proofs", "receipts")
"""These tables are left out of a backup, since they describe only the processes that ran on the ledger."""
_ROWS_AT_ONCE = 1_000


class Contents(NamedTuple):
    jobs: int
    blobs: int
    missing: int = 0
    """These are large outputs that the ledger names and the store does not have."""


def write(database: Database, blobs: BlobStore, archive: zipfile.ZipFile) -> Contents:
    """Write a backup into the archive. The tables are read in one transaction, which holds up no commit."""
    names, counts = set[str](), dict[str, int]()
    with database.connect() as db:
        database.begin_read(db)
        if (revision := migrate.revision_of(db)) is None:
            raise Invalid(f"There is no ledger at {database}. Name the project or its data folder.")
        for table in _tables(db):
            with archive.open(f"tables/{table.name}.jsonl", "w", force_zip64=True) as lines:
                counts[table.name] = 0
                for rows in (
                    db.execute(select(table), execution_options={"yield_per": _ROWS_AT_ONCE})
                    .mappings()
                    .partitions()
                ):
                    lines.write(
                        "".join(f"{json.dumps(dict(it), default=_as_text)}\n" for it in rows).encode()
                    )
                    names.update(it["blob"] for it in rows if it.get("blob"))
                    counts[table.name] += len(rows)
    missing = 0
    for name in sorted(names):
        try:
            archive.write(blobs.path(name), f"outputs/{name}")
        except FileNotFoundError:  # Its job may have been deleted since.
            missing += 1
    archive.writestr(_MANIFEST, json.dumps({"format": revision, "rows": counts}))
    return Contents(counts["jobs"], len(names) - missing, missing)


def read(database: Database, blobs: BlobStore, archive: zipfile.ZipFile) -> Contents:
    """Restore a backup into the tables of the release that wrote it, and upgrade them, all in one
    transaction.
    """
    try:
        manifest = json.loads(archive.read(_MANIFEST))
        revision, counts = manifest["format"], manifest["rows"]
    except (KeyError, ValueError, TypeError):
        raise Invalid("This is not a backup of Casework. Name a file that `casework backup` wrote.") from None
    migrate.check_known(revision, "The backup")
    stored = [it.removeprefix("outputs/") for it in archive.namelist() if it.startswith("outputs/")]
    with database.connect() as db:
        database.begin_write(db)
        if migrate.revision_of(db) is not None:
            raise Conflict(
                f"There is a ledger at {database} already, so nothing was changed. "
                "Restore into an empty database, or a new data folder."
            )
        migrate.upgrade(db, revision)
        for table in _tables(db):
            if _fill(db, table, _rows_of(table, archive)) != counts.get(table.name):
                raise Invalid(f"The backup's table {table.name} is not whole. Use another backup.")
        migrate.upgrade(db, "head")
        for name in filter(str.isalnum, stored):
            blobs.put(archive.read(f"outputs/{name}"), name)
        db.commit()
    return Contents(counts["jobs"], len(stored))


def _fill(db: Connection, table: Table, rows: Iterator[dict[str, Any]]) -> int:
    """Insert the rows and return how many there were, or -1 if one does not fit the table."""
    done = 0
    try:
        while some := list(islice(rows, _ROWS_AT_ONCE)):
            db.execute(insert(table), some)
            done += len(some)
    except StatementError as error:
        if isinstance(error, OperationalError):
            raise
        return -1
    return done


def _tables(db: Connection) -> list[Table]:
    """Return our tables as the database has them, whichever release made them.

    Other programs' tables are left out.
    """
    found = MetaData()
    found.reflect(db, only=lambda name, _: name in ALL_TABLES.tables and name not in _NOT_BACKED_UP)
    return found.sorted_tables


def _as_text(content: bytes) -> str:
    return base64.b64encode(content).decode()


def _rows_of(table: Table, archive: zipfile.ZipFile) -> Iterator[dict[str, Any]]:
    binary = [it.name for it in table.c if isinstance(it.type, LargeBinary)]
    with archive.open(f"tables/{table.name}.jsonl") as lines:
        for row in map(json.loads, lines):
            yield row | {name: base64.b64decode(row[name]) for name in binary if row[name] is not None}
