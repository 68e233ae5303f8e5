"""Define the metadata, column types and conditions that all tables share."""

from typing import Any

from sqlalchemy import ColumnElement, MetaData, Text, bindparam, text

metadata = MetaData()

# Ranges of ids must sort by bytes, whatever the database's locale.
Id = Text().with_variant(Text(collation="C"), "postgresql")

ADDED_TO = {"added_to": True}
"""A column with this `info` is changed only by adding to it. Writing its row again leaves it alone."""


def within(
    column: ColumnElement[str], outer_id: ColumnElement[str] | str | None = None
) -> ColumnElement[bool]:
    """Match the ids of everything inside a job, case or step. Without one, bind a `span` later."""
    # Not BETWEEN: PostgreSQL does not parse a collation on its lower bound.
    if outer_id is None:
        return (column > bindparam("low")) & (column < bindparam("high"))
    return (column > outer_id + "-") & (column < outer_id + ".")


def span(outer_id: str) -> dict[str, str]:
    return {"low": f"{outer_id}-", "high": f"{outer_id}."}


def partial(condition: str) -> dict[str, Any]:
    return {"sqlite_where": text(condition), "postgresql_where": text(condition)}
