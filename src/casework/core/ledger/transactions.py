"""The database transaction of one commit.

On PostgreSQL a statement that returns nothing is held back, and all that are held go out as one message. A
commit that reads nothing therefore takes one round trip, and holds its locks only while the server works.
"""

import sqlite3
from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from enum import IntEnum
from typing import Any, NamedTuple

from sqlalchemy import Connection

LEDGER_LOCK = int.from_bytes(b"casework")
"""This is the key of PostgreSQL's advisory lock. Commits that keep to their jobs hold it in shared mode."""
RELEASE_WHEN_FROZEN = "SELECT set_config('idle_in_transaction_session_timeout', '60s', true)"
"""This takes a transaction's locks from a process that froze while it held them."""

_SIGN = (
    "INSERT INTO receipts VALUES (%s, %s) ON CONFLICT (writer) DO UPDATE SET at = excluded.at "
    "WHERE casework_require(receipts.at < excluded.at, 'LEDGER')"
)


class Locking(IntEnum):
    """How much a commit locks. One that fails is tried again with more."""

    OPTIMISTIC = 0
    """It works on rows from memory, and locks its jobs and checks their fences only when it writes."""
    JOBS = 1
    """It locks each job before it uses the job's rows."""
    LEDGER = 2
    """No other commit runs at the same time."""


class NeedsMoreLocking(Exception):
    """Something that the commit assumed does not hold. Nothing was written."""

    def __init__(self, locking: Locking, *, is_contended: bool) -> None:
        self.locking, self.is_contended = locking, is_contended


class Receipt(NamedTuple):
    """The name of one transaction, by which its outcome can be looked up after a lost connection."""

    writer: str
    at: int


class Transaction(ABC):
    mark: str
    """This stands for a value in the driver's SQL."""

    def __init__(self, db: Connection, locking: Locking) -> None:
        self.locking = locking
        self._db = db
        self._driver: Any = db.connection.driver_connection

    @abstractmethod
    def write(self, sql: str, values: Sequence[Any]) -> None:
        """Run a statement that returns nothing, now or with the next message to the server."""

    def write_many(self, sql: str, rows: Iterable[Sequence[Any]]) -> None:
        for row in rows:
            self.write(sql, row)

    def check_first(self, sql: str, values: Sequence[Any]) -> None:
        """Run a statement that calls `casework_require` ahead of the writes that are held back."""
        raise NotImplementedError("A commit that has locked the ledger assumes nothing.")

    def connection(self) -> Connection:
        """Return the connection, with every write so far applied."""
        return self._db

    def committed(self) -> Connection:
        """Return the connection for a read that need not see this commit's writes. It locks nothing."""
        return self._db

    def lock_ledger(self) -> None:
        """Keep out every other commit from now on."""
        self.locking = Locking.LEDGER

    @abstractmethod
    def commit(self) -> None: ...


class SQLiteTransaction(Transaction):
    """SQLite has one writer at a time and no round trips, so every statement simply runs at once."""

    mark = "?"
    _driver: sqlite3.Connection

    def __init__(self, db: Connection) -> None:
        super().__init__(db, Locking.LEDGER)
        self._driver.execute("BEGIN IMMEDIATE")

    def write(self, sql: str, values: Sequence[Any]) -> None:
        self._driver.execute(sql, values)

    def write_many(self, sql: str, rows: Iterable[Sequence[Any]]) -> None:
        self._driver.executemany(sql, rows)

    def commit(self) -> None:
        self._driver.commit()


class PostgresTransaction(Transaction):
    """Sends the statements that it has held back to the function `casework_apply`, which runs all or none.

    A pipeline would also take one round trip. But the server would begin on it before all of it had arrived,
    and a runner that froze at that moment would keep its locks with no timeout to end them.
    """

    mark = "%s"

    def __init__(self, db: Connection, locking: Locking, receipt: Receipt) -> None:
        from psycopg import ClientCursor

        super().__init__(db, locking)
        self._receipt, self._quoting = receipt, ClientCursor(self._driver)
        self._checks: list[str] = []
        self._writes: list[str] = []
        self._is_open = False

    def write(self, sql: str, values: Sequence[Any]) -> None:
        self._writes.append(self._quoting.mogrify(sql, values))

    def check_first(self, sql: str, values: Sequence[Any]) -> None:
        self._checks.append(self._quoting.mogrify(sql, values))

    def connection(self) -> Connection:
        if not self._is_open:
            self._is_open = True
            self._driver.execute(f"BEGIN; {RELEASE_WHEN_FROZEN}; {self._take_lock()}")
        self._send()
        return self._db

    def committed(self) -> Connection:
        return self._db if self.locking is Locking.OPTIMISTIC else self.connection()

    def lock_ledger(self) -> None:
        if self._is_open and self.locking is not Locking.LEDGER:
            # Two commits that each waited for the other's shared lock would be in a deadlock.
            raise NeedsMoreLocking(Locking.LEDGER, is_contended=False)
        super().lock_ledger()

    def commit(self) -> None:
        self.write(_SIGN, self._receipt)
        if not self._is_open:
            self._checks.insert(0, self._take_lock())
        self._send()
        self._driver.commit()  # This sends nothing unless a transaction is open.

    def _take_lock(self) -> str:
        mode = "" if self.locking is Locking.LEDGER else "_shared"
        return f"SELECT pg_advisory_xact_lock{mode}({LEDGER_LOCK})"

    def _send(self) -> None:
        if statements := ";\n".join(self._checks + self._writes):
            self._checks, self._writes = [], []
            [needed] = self._driver.execute("SELECT casework_apply(%s)", [statements]).fetchone()
            if needed is not None:
                raise NeedsMoreLocking(Locking[needed], is_contended=True)
