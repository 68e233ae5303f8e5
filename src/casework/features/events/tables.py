"""The tables of events and of the steps that wait for them."""

from typing import NamedTuple

from sqlalchemy import Column, Index, Table, Text

from casework.core.ledger.columns import Id, metadata, partial

# The steps that wait for an outside event.
waits = Table(
    "waits",
    metadata,
    Column("step_id", Id, primary_key=True),
    Column("name", Text, nullable=False),
    Column("form_schema", Text, nullable=False),
    Column("form_name", Text, nullable=False),
    Index("waits_by_name", "name", "step_id"),
)

events = Table(
    "events",
    metadata,
    Column("id", Id, primary_key=True),  # The id is made of the job's id and a ULID.
    Column("case_id", Id),  # This is null if any case of the job may take the event.
    Column("name", Text, nullable=False),
    Column("data", Text, nullable=False),
    Column("idempotency_key", Text),
    Column("step_id", Id),  # This is the step that took the event.
    Index("events_by_name", "name", "id"),
    Index("events_by_key", "idempotency_key", "id", **partial("idempotency_key IS NOT NULL")),
)


class WaitRow(NamedTuple):
    step_id: str
    name: str
    form_schema: str
    form_name: str


class EventRow(NamedTuple):
    id: str
    case_id: str | None
    name: str
    data: str
    idempotency_key: str | None
    step_id: str | None = None
