"""The tables of chat.

A thread is a job and its turns and workers are cases, so these hold only what the core's tables do not.
"""

from sqlalchemy import BigInteger, Boolean, Column, Index, Integer, Table, Text

from casework.core.ledger.columns import Id, metadata, partial
from casework.core.ledger.tables import batches

threads = Table(
    "threads",
    metadata,
    Column("id", Id, primary_key=True),  # its job's
    Column("title", Text, nullable=False),  # private, unlike its job's
    Column("turn_id", Id),  # the case of its latest turn
    Column("uploads", Integer, nullable=False),
    Column("updated_at", BigInteger, nullable=False),
)

# What people wrote. One with no turn waits in the queue, unless it is dropped.
thread_messages = Table(
    "thread_messages",
    metadata,
    Column("id", Id, primary_key=True),  # its job's, and a number
    Column("text", Text, nullable=False),
    Column("uploads", Integer, nullable=False),  # how many the thread had by then
    Column("idempotency_key", Text),
    Column("turn_id", Id),
    Column("step_id", Id),  # the question that it answered
    Column("dropped", Boolean, nullable=False),  # the thread was stopped while it waited
)

# Those made in the console.
chat_agents = Table(
    "chat_agents",
    metadata,
    Column("name", Id, primary_key=True),
    Column("settings", Text, nullable=False),
)

governance = Table(
    "governance",
    metadata,
    Column("name", Id, primary_key=True),
    Column("value", Text, nullable=False),
)


WORKERS_OPEN = "key = 'workers' AND open_count > 0"
open_workers_index = Index("batches_of_workers", batches.c.id, **partial(WORKERS_OPEN))
