"""Bring a database up to this release's tables."""

import sqlite3
import threading
from pathlib import Path

from sqlalchemy import Connection, inspect
from sqlalchemy.exc import DatabaseError

from casework.core.ledger.database import Database
from casework.core.model.errors import SetupError

VERSION_TABLE = "casework_version"

_SCRIPTS = Path(__file__).parent / "migrations"
_ALEMBIC = threading.Lock()  # It keeps the running migration in module globals.


def migrate(database: Database) -> None:
    """Run the missing migrations in one transaction, or refuse a database that is newer than we are."""
    try:
        with database.connect() as db:
            database.begin_write(db)
            if (found := revision_of(db)) is not None:
                check_known(found, f"The ledger ({database})")
            if found != revisions()[-1]:
                upgrade(db, "head")
                db.commit()
    except (DatabaseError, sqlite3.DatabaseError) as error:
        raise SetupError(
            f"{database} cannot be opened as a ledger: {getattr(error, 'orig', error)}. "
            "Name an empty database, or restore this one from a backup."
        ) from error


def revisions() -> list[str]:
    """Return the known formats, oldest first.

    They are read from the files' names, so that an ordinary start need not import Alembic.
    """
    return sorted(path.name[:4] for path in (_SCRIPTS / "versions").glob("[0-9]*.py"))


def check_known(revision: str, subject: str) -> None:
    if revision not in (known := revisions()):
        raise SetupError(
            f"{subject} has format {revision}, from a newer release of Casework; "
            f"this one reads up to {known[-1]}. Upgrade Casework. Nothing was changed."
        )


def revision_of(db: Connection) -> str | None:
    if not inspect(db).has_table(VERSION_TABLE):
        return None
    revision: str | None = db.exec_driver_sql(f"SELECT version_num FROM {VERSION_TABLE}").scalar()
    return revision


def upgrade(db: Connection, revision: str) -> None:
    from alembic import command
    from alembic.config import Config

    config = Config(attributes={"connection": db})
    config.set_main_option("script_location", str(_SCRIPTS).replace("%", "%%"))
    with _ALEMBIC:
        command.upgrade(config, revision)
