"""Hide the differences between SQLite and PostgreSQL."""

import shutil
import sqlite3
import threading
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from sqlalchemy import URL, Connection, Engine, create_engine, event, make_url
from sqlalchemy.exc import ArgumentError, DBAPIError

from casework.core.ledger import bulk
from casework.core.ledger.transactions import (
    LEDGER_LOCK,
    RELEASE_WHEN_FROZEN,
    Locking,
    PostgresTransaction,
    Receipt,
    SQLiteTransaction,
    Transaction,
)
from casework.core.model import limits
from casework.core.model.errors import DiskFull, Invalid, SetupError, StorageError, TooLarge

_READ_ONLY, _DEADLOCK = "25006", "40P01"
_NO_HIDDEN_ROUND_TRIPS = {"autocommit": True, "prepare_threshold": None}
"""With these settings the driver begins no transaction and prepares no statement of its own accord."""
_NOTICING_SILENCE = {
    "connect_timeout": 5,
    "keepalives_idle": 10,
    "keepalives_interval": 5,
    "keepalives_count": 3,
}
"""These connection settings notice a server whose machine is gone."""


_SETTLE_RECEIPT = (
    "INSERT INTO receipts VALUES (%(writer)s, %(at)s + 1) ON CONFLICT (writer) DO UPDATE "
    "SET at = CASE receipts.at WHEN %(at)s THEN receipts.at ELSE excluded.at END RETURNING at"
)
"""This waits for a commit that has signed its receipt, and makes one that arrives later fail."""


class ConnectionLost(StorageError):
    """A connection has broken, perhaps while it lay in the pool. A new one may work at once."""


class Database(ABC):
    """A pool of connections, and transactions that mean the same on both databases."""

    engine: Engine
    least_locking: Locking
    """A commit is first tried with this."""

    def __str__(self) -> str:
        return self.engine.url.render_as_string(hide_password=True)

    @abstractmethod
    def begin_read(self, db: Connection) -> None:
        """Start a transaction that sees one moment of the ledger."""

    @abstractmethod
    def begin_write(self, db: Connection) -> None:
        """Start a transaction once no other writer has one."""

    @abstractmethod
    def transaction(self, db: Connection, locking: Locking, receipt: Receipt) -> Transaction:
        """Start the transaction of one of the writer's commits."""

    @abstractmethod
    def was_committed(self, receipt: Receipt) -> bool:
        """Find out how a transaction ended whose commit raised an error."""

    def tell(self, transaction: Transaction, messages: list[str]) -> None:
        """Send messages to every process that listens, once this transaction is committed."""
        raise NotImplementedError

    def listen(self, until: threading.Event) -> Iterator[str | None]:
        """Yield None as soon as the connection is listening, and then each message."""
        raise NotImplementedError

    @abstractmethod
    def _is_full(self, error: BaseException | None) -> bool: ...

    @abstractmethod
    def _is_too_large(self, error: BaseException | None) -> bool: ...

    @abstractmethod
    def _is_outage(self, error: BaseException | None) -> bool:
        """Return whether the database is in trouble, so that the same statement may work later."""

    @contextmanager
    def connect(self) -> Iterator[Connection]:
        """Open a connection on which trouble with the database itself is raised as a `StorageError`."""
        driver: Any = self.engine.dialect.loaded_dbapi
        was_lost = False
        try:
            with self.engine.connect() as db:
                connection = db.connection.driver_connection
                try:
                    yield db
                finally:
                    if was_lost := getattr(connection, "broken", False):
                        db.invalidate()
        except (DBAPIError, driver.Error) as error:
            # `bulk` uses the driver directly, so its errors are not wrapped.
            cause = error.orig if isinstance(error, DBAPIError) else error
            if was_lost or getattr(cause, "sqlstate", None) == _READ_ONLY:
                self.engine.dispose()  # The pooled connections lead to the same server.
            if self._is_full(cause):
                raise DiskFull(
                    f"The disk that holds the ledger ({self}) is full. Free some space; work then goes on."
                ) from error
            if isinstance(cause, driver.DataError) and "NUL" in str(cause):
                raise Invalid("An id or name holds a NUL character. Remove it.") from error
            words = " ".join(str(cause).split())
            if self._is_too_large(cause):
                raise TooLarge(f"The ledger cannot take this much at once: {words}. Send less.") from error
            if self._is_outage(cause):
                raise (ConnectionLost if was_lost else StorageError)(
                    f"The ledger ({self}) cannot be used: {words}. Check the database and its disk."
                ) from error
            raise


class _SQLite(Database):
    least_locking = Locking.LEDGER

    def __init__(self, url: URL) -> None:
        # With no isolation level the driver opens no transactions of its own accord.
        options = {"isolation_level": None, "timeout": 10, "cached_statements": 1024}
        self.engine = create_engine(url, connect_args=options, max_overflow=-1)
        event.listen(self.engine, "connect", self._configure)

    @staticmethod
    def _configure(connection: sqlite3.Connection, _record: object) -> None:
        for pragma in ("journal_mode=WAL", "synchronous=FULL", "fullfsync=ON", "foreign_keys=ON"):
            connection.execute(f"PRAGMA {pragma}")

    def begin_read(self, db: Connection) -> None:
        _begin(db, "BEGIN")

    def begin_write(self, db: Connection) -> None:
        _begin(db, "BEGIN IMMEDIATE")

    def transaction(self, db: Connection, locking: Locking, receipt: Receipt) -> Transaction:
        return SQLiteTransaction(db)

    def was_committed(self, receipt: Receipt) -> bool:
        return False

    def _is_full(self, error: BaseException | None) -> bool:
        # If there is no room for its journal or its shared memory, SQLite reports only an I/O error.
        if _primary_code(error) in (sqlite3.SQLITE_IOERR, sqlite3.SQLITE_CANTOPEN):
            folder = Path(self.engine.url.database or "").parent
            return folder.is_dir() and shutil.disk_usage(folder).free < limits.MIB
        return _primary_code(error) == sqlite3.SQLITE_FULL

    def _is_too_large(self, error: BaseException | None) -> bool:
        return _primary_code(error) == sqlite3.SQLITE_TOOBIG

    def _is_outage(self, error: BaseException | None) -> bool:
        # The driver also gives this class to a statement that is wrong, which has the general code.
        return isinstance(error, sqlite3.OperationalError) and _primary_code(error) != sqlite3.SQLITE_ERROR


def _primary_code(error: BaseException | None) -> int:
    return int(getattr(error, "sqlite_errorcode", 0)) & 0xFF


class _PostgreSQL(Database):
    least_locking = Locking.OPTIMISTIC

    def __init__(self, url: URL) -> None:
        if "," in ",".join(url.normalized_query.get("host", ())) and "target_session_attrs" not in url.query:
            url = url.update_query_dict(
                {"target_session_attrs": "read-write"}
            )  # Of several, take the primary.
        try:
            self.engine = create_engine(
                url.set(drivername="postgresql+psycopg"),
                connect_args={**_NO_HIDDEN_ROUND_TRIPS, **_NOTICING_SILENCE, "client_encoding": "utf8"},
                pool_size=8,
                max_overflow=-1,
            )
        except ImportError as error:
            raise SetupError(
                "PostgreSQL needs its driver. Install Casework with the `postgres` extra."
            ) from error

    def begin_read(self, db: Connection) -> None:
        # The planner expects millions of rows from a join on a range of ids, and takes 300 ms to compile it.
        _begin(db, "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY; SET LOCAL jit = off")

    def begin_write(self, db: Connection) -> None:
        _begin(db, f"BEGIN; {RELEASE_WHEN_FROZEN}; SELECT pg_advisory_xact_lock({LEDGER_LOCK})")

    def transaction(self, db: Connection, locking: Locking, receipt: Receipt) -> Transaction:
        return PostgresTransaction(db, locking, receipt)

    def was_committed(self, receipt: Receipt) -> bool:
        with self.connect() as db:
            return bool(db.exec_driver_sql(_SETTLE_RECEIPT, receipt._asdict()).scalar() == receipt.at)

    def tell(self, transaction: Transaction, messages: list[str]) -> None:
        transaction.write_many("SELECT pg_notify('casework', %s)", [[it] for it in messages])

    def listen(self, until: threading.Event) -> Iterator[str | None]:
        with self.connect() as db:
            connection: Any = db.connection.driver_connection
            try:
                connection.execute("LISTEN casework")
                yield None
                while not until.is_set():
                    yield from (it.payload for it in connection.notifies(timeout=1))
            finally:
                db.invalidate()  # It must not go back into the pool.

    def _is_full(self, error: BaseException | None) -> bool:
        return getattr(error, "sqlstate", None) == "53100"

    def _is_too_large(self, error: BaseException | None) -> bool:
        return str(getattr(error, "sqlstate", "")).startswith("54")  # The class "program limit exceeded".

    def _is_outage(self, error: BaseException | None) -> bool:
        import psycopg

        # PostgreSQL may end a connection with an error of any class. A standby is read-only.
        severity = getattr(getattr(error, "diag", None), "severity_nonlocalized", None)
        if getattr(error, "sqlstate", None) == _DEADLOCK:
            return False
        return severity in ("FATAL", "PANIC") or isinstance(
            error, psycopg.OperationalError | psycopg.errors.ReadOnlySqlTransaction
        )


def _begin(db: Connection, statement: str) -> None:
    db.begin()
    bulk.run(db, statement)


def open_database(address: str) -> Database:
    advice = "Use postgresql://USER:PASSWORD@HOST/NAME or sqlite:///PATH."
    try:
        url = make_url(address)
    except (ArgumentError, ValueError):
        raise SetupError(f"The database URL cannot be read. {advice}") from None
    backend = url.get_backend_name()
    if backend in ("postgres", "postgresql"):
        return _PostgreSQL(url)
    if backend == "sqlite" and url.database not in (None, "", ":memory:"):
        return _SQLite(url)
    raise SetupError(f"The ledger cannot be kept at {url.render_as_string(hide_password=True)}. {advice}")


def sqlite_url(path: object) -> str:
    return URL.create("sqlite", database=str(path)).render_as_string()
