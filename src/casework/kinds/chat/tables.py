"""The tables of chat.

A thread is a job and its turns and workers are cases, so these hold only what the core's tables do not.
"""

from sqlalchemy import BigInteger, Boolean, Column, Index, Integer, Table, Text

from casework.core.ledger.columns import Id, metadata, partial
from casework.core.ledger.tables import batches

threads = Table(
    "threads",
    metadata,
    Column("id", Id, primary_key=True),  # A thread has the id of its job.
    Column("title", Text, nullable=False),  # This title is private, unlike the title of the job.
    Column("turn_id", Id),  # This is the case of the thread's latest turn.
    Column("uploads", Integer, nullable=False),
    Column("updated_at", BigInteger, nullable=False),
)

# What people wrote. One with no turn waits in the queue, unless it is dropped.
thread_messages = Table(
    "thread_messages",
    metadata,
    Column("id", Id, primary_key=True),  # The id is made of the job's id and a number.
    Column("text", Text, nullable=False),
    # This is how many uploads the thread had when the message was sent.
    Column("uploads", Integer, nullable=False),
    Column("idempotency_key", Text),
    Column("turn_id", Id),
    Column("step_id", Id),  # This is the question that the message answered.
    # A message is dropped if the thread is stopped while the message waits.
    Column("dropped", Boolean, nullable=False),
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
