"""What differs between SQLite and PostgreSQL."""

import sqlite3
import threading
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from sqlalchemy import URL, Connection, Engine, create_engine, event, make_url
from sqlalchemy.exc import ArgumentError, DBAPIError

from casework.ledger import bulk
from casework.model.errors import DiskFull, Invalid, SetupError, StorageError

_NOTICING_SILENCE = {"keepalives_idle": 10, "keepalives_interval": 5, "keepalives_count": 3}
"""Of a server whose machine is gone."""


class Database(ABC):
    """A pool of connections, and transactions that mean the same on both databases."""

    engine: Engine

    def __str__(self) -> str:
        return self.engine.url.render_as_string(hide_password=True)

    @abstractmethod
    def begin_read(self, db: Connection) -> None:
        """Start a transaction that sees one moment of the ledger."""

    @abstractmethod
    def begin_write(self, db: Connection) -> str | None:
        """Start a transaction once no other writer has one. Gives a receipt for `was_committed`."""

    @abstractmethod
    def was_committed(self, receipt: str | None) -> bool:
        """Find out how a transaction ended whose commit raised an error."""

    def tell(self, db: Connection, messages: list[str]) -> None:
        """To all who `listen`, once this transaction is committed."""
        raise NotImplementedError

    def listen(self, until: threading.Event) -> Iterator[str | None]:
        """Gives None as soon as it hears, and then each message."""
        raise NotImplementedError

    @abstractmethod
    def _is_full(self, error: BaseException | None) -> bool: ...

    @contextmanager
    def connect(self) -> Iterator[Connection]:
        """A connection on which trouble with the database itself is a `StorageError`."""
        driver: Any = self.engine.dialect.loaded_dbapi
        try:
            with self.engine.connect() as db:
                yield db
        except (DBAPIError, driver.Error) as error:
            cause = error.orig if isinstance(error, DBAPIError) else error  # `bulk` goes round SQLAlchemy
            if self._is_full(cause):
                raise DiskFull(
                    f"The disk that holds the ledger ({self}) is full. Free some space; work then goes on."
                ) from error
            if isinstance(cause, driver.DataError) and "NUL" in str(cause):
                raise Invalid("An id or name holds a NUL character. Remove it.") from error
            if isinstance(cause, driver.OperationalError) or self._is_cut_off(cause):
                words = " ".join(str(cause).split())
                raise StorageError(
                    f"The ledger ({self}) cannot be used: {words}. Check the database and its disk."
                ) from error
            raise

    def _is_cut_off(self, error: BaseException | None) -> bool:
        """PostgreSQL ends a session with an error of any class."""
        return getattr(getattr(error, "diag", None), "severity_nonlocalized", None) in ("FATAL", "PANIC")


class _SQLite(Database):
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

    def was_committed(self, receipt: str | None) -> bool:
        return False

    def _is_full(self, error: BaseException | None) -> bool:
        return getattr(error, "sqlite_errorcode", None) == sqlite3.SQLITE_FULL


class _PostgreSQL(Database):
    _WRITE_LOCK = int.from_bytes(b"casework")

    def __init__(self, url: URL) -> None:
        try:
            self.engine = create_engine(
                url.set(drivername="postgresql+psycopg"),
                connect_args={"connect_timeout": 5, "client_encoding": "utf8", **_NOTICING_SILENCE},
                pool_pre_ping=True,
                max_overflow=-1,
            )
        except ImportError as error:
            raise SetupError(
                "PostgreSQL needs its driver. Install Casework with the `postgres` extra."
            ) from error

    def begin_read(self, db: Connection) -> None:
        _begin(db, "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ READ ONLY")

    def begin_write(self, db: Connection) -> str:
        # The timeout takes the lock from a process that froze while it held it.
        begin = (
            "SELECT pg_current_xact_id()::text, "
            "set_config('idle_in_transaction_session_timeout', '60s', true), "
            f"pg_advisory_xact_lock({self._WRITE_LOCK})"
        )
        return str(_begin(db, begin).fetchone()[0])

    def was_committed(self, receipt: str | None) -> bool:
        with self.connect() as db:
            # Holding the lock proves that the transaction is over. After a crash the server may
            # not know its id at all, and asking about an id from the future is an error.
            if receipt is None or int(self.begin_write(db)) <= int(receipt):
                return False
            status = db.exec_driver_sql("SELECT pg_xact_status(%s::xid8)", (receipt,)).scalar_one()
            return bool(status == "committed")

    def tell(self, db: Connection, messages: list[str]) -> None:
        db.exec_driver_sql("SELECT pg_notify('casework', unnest(%s::text[]))", (messages,))

    def listen(self, until: threading.Event) -> Iterator[str | None]:
        import psycopg

        with self.connect() as db:
            connection: Any = db.connection.driver_connection
            try:
                connection.autocommit = True
                connection.execute("LISTEN casework")
                yield None
                while not until.is_set():
                    yield from (it.payload for it in connection.notifies(timeout=1))
            except psycopg.Error as error:
                raise StorageError(str(error)) from error
            finally:
                db.invalidate()  # it must not go back into the pool

    def _is_full(self, error: BaseException | None) -> bool:
        return getattr(error, "sqlstate", None) == "53100"


def _begin(db: Connection, statement: str) -> Any:
    db.begin()
    return bulk.run(db, statement)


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
