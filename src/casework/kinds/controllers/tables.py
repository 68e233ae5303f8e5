"""The tables of the agents that run elsewhere.

Their jobs are in the core's tables, so these hold only what those do not.
"""

from dataclasses import dataclass
from typing import NamedTuple

from sqlalchemy import BigInteger, Column, Index, Integer, Table, Text

from casework.core.ledger.columns import Id, metadata, partial
from casework.core.ledger.tables import jobs

controllers = Table(
    "controllers",
    metadata,
    Column("id", Id, primary_key=True),
    Column("name", Text, nullable=False),
    Column("key_digest", Text),  # of the key that it presents to us, if it makes the handshake
    Column("url", Text),  # null until it has registered
    Column("api_key", Text),  # the one that we present to it, encrypted
    Column("public_key", Text),  # for its parameters
    Column("agents", Text, nullable=False),  # {our slug: what it declares}
    Column("checked_at", BigInteger),  # when its health last changed
    Column("trouble", Text),
)

reported_jobs = Table(
    "reported_jobs",
    metadata,
    Column("id", Id, primary_key=True),  # its job's
    Column("origin", Text, nullable=False),  # a controller's id, or a person's and an agent's slug
    Column("their_id", Text, nullable=False),
    Column("token", Text, nullable=False),  # that its checkpoints must carry
    Column("status", Text),  # as reported; null before the first report
    Column("result", Text),
    Column("error", Text),
    Column("observed_at", BigInteger),
    Column("total_cost", BigInteger, nullable=False),  # as reported
    Column("steps_cost", BigInteger, nullable=False),
    Column("charges", Integer, nullable=False),  # for the difference between those two
    Column("sync_at", BigInteger, nullable=False),
    Column("quiet", Integer, nullable=False),  # syncs in a row that brought no news
    Column("stops", Integer, nullable=False),  # how often its controller was told to stop it
    Column("stopped_at", BigInteger),
    Index("reported_jobs_by_origin", "origin", "their_id", unique=True),
)

reported_cases = Table(
    "reported_cases",
    metadata,
    Column("id", Id, primary_key=True),  # its case's
    Column("their_id", Text, nullable=False),
    Column("digest", Text),  # of its last report, as long as that one would change nothing
    Column("known", Text, nullable=False),
    Index("reported_cases_by_their_id", "their_id", "id"),
)

# What is still to be fetched from a controller, or told to it.
outbox = Table(
    "errands",
    metadata,
    Column("id", Id, primary_key=True),  # its step's, and `question` or a phase
    Column("kind", Text, nullable=False),
    Column("detail", Text, nullable=False),
    Column("attempts", Integer, nullable=False),
    Column("sent_at", BigInteger),
    Column("notice", Text),  # for the person, should the question have to be asked again
)


# This column of the core's table says when a job's controller is next called. It is null for other jobs.
follow_at = Column("follow_at", BigInteger)
followed_jobs_index = Index("jobs_followed", follow_at, **partial("follow_at IS NOT NULL"))
jobs.append_column(follow_at)


class ControllerRow(NamedTuple):
    id: str
    name: str
    key_digest: str | None
    url: str | None
    api_key: str | None
    public_key: str | None
    agents: str
    checked_at: int | None
    trouble: str | None


class ReportedCaseRow(NamedTuple):
    id: str
    their_id: str
    digest: str | None
    known: str


class OutboxRow(NamedTuple):
    id: str
    kind: str
    """This is `surface`, `answer` or `gate`."""
    detail: str
    attempts: int = 0
    sent_at: int | None = None
    notice: str | None = None


@dataclass(slots=True)
class ReportedJob:
    id: str
    origin: str
    their_id: str
    token: str
    status: str | None
    result: str | None
    error: str | None
    observed_at: int | None
    total_cost: int
    steps_cost: int
    charges: int
    sync_at: int
    quiet: int
    stops: int
    stopped_at: int | None
