"""The extension point by which a table says where it can hold a person's data."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from sqlalchemy import Connection, Table

from casework.core.ledger.queries.common import AnyRow
from casework.core.ledger.unit_of_work import UnitOfWork


@dataclass(frozen=True, eq=False)
class Holding:
    """The columns of one table that an erasure searches, and what it does with a row that has the text."""

    table: Table
    data: tuple[str, ...] = ()
    """These columns have JSON from agents or people. The entries about the person are taken out of
    its lists.
    """
    texts: tuple[str, ...] = ()
    """In these the text is replaced."""
    names: tuple[str, ...] = ()
    """These say who did something. The text is replaced, but it does not make the case one about
    the person.
    """
    needed: tuple[str, ...] = ()
    """An open job is stopped if the text is in one of these of its own, other than in an entry of a list."""
    unique: tuple[str, ...] = ()
    """These get a replacement that no other row has."""
    typed_copies: tuple[str, ...] = ()
    """These have the values of `data` with their Python types, and are emptied when a row changes."""
    belongs_by: str | None = None
    """This column has the id of the job, case or step that the row is part of."""
    with_case: Mapping[str, Any] | None = field(default_factory=dict)
    """When that case is erased the row gets these values, or with None is deleted."""
    deletes: bool = False
    """If this is set, a row that has the text is deleted whole."""
    counted_as: str = "other"
    kept_as: Callable[[Connection, AnyRow], str | None] | None = None
    """If this gives a name, the row is a setting in force. It is kept, and the admin is told to edit it."""
    file_column: str | None = None
    """The row also counts as having the text if the file with this id has it."""
    before: Callable[[UnitOfWork, AnyRow], None] | None = None
    """This is called before a row is changed or deleted."""

    @property
    def columns(self) -> tuple[str, ...]:
        return (*self.data, *self.texts, *self.names, *self.typed_copies)
