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
    Column("key_digest", Text),  # This is a digest of the key with which the controller makes its handshake.
    Column("url", Text),  # This is null until the controller has registered.
    Column("api_key", Text),  # Casework presents this key to the controller. It is stored encrypted.
    Column("public_key", Text),  # The agents' parameters are encrypted with this key.
    Column("agents", Text, nullable=False),  # {our slug: what it declares}
    Column("checked_at", BigInteger),  # The controller's health last changed at this time.
    Column("trouble", Text),
)

reported_jobs = Table(
    "reported_jobs",
    metadata,
    Column("id", Id, primary_key=True),  # This is the id of the job.
    # The origin is a controller's id, or a person's id with an agent's slug.
    Column("origin", Text, nullable=False),
    Column("their_id", Text, nullable=False),
    Column("token", Text, nullable=False),  # The job's checkpoints must carry this token.
    Column("status", Text),  # This is the reported status, and it is null before the first report.
    Column("result", Text),
    Column("error", Text),
    Column("observed_at", BigInteger),
    Column("total_cost", BigInteger, nullable=False),  # This is the reported cost.
    Column("steps_cost", BigInteger, nullable=False),
    # This counts the charges that were made for the part of the reported cost that no case has.
    Column("charges", Integer, nullable=False),
    Column("sync_at", BigInteger, nullable=False),
    Column("quiet", Integer, nullable=False),  # This counts the syncs in a row that brought no news.
    # This counts how often the controller was told to stop the job.
    Column("stops", Integer, nullable=False),
    Column("stopped_at", BigInteger),
    Index("reported_jobs_by_origin", "origin", "their_id", unique=True),
)

reported_cases = Table(
    "reported_cases",
    metadata,
    Column("id", Id, primary_key=True),  # This is the id of the case.
    Column("their_id", Text, nullable=False),
    # This is a digest of the last report, kept while the same report would change nothing.
    Column("digest", Text),
    Column("known", Text, nullable=False),
    Index("reported_cases_by_their_id", "their_id", "id"),
)

# What is still to be fetched from a controller, or told to it.
outbox = Table(
    "errands",
    metadata,
    Column("id", Id, primary_key=True),  # The id is made of the step's id and either `question` or a phase.
    Column("kind", Text, nullable=False),
    Column("detail", Text, nullable=False),
    Column("attempts", Integer, nullable=False),
    Column("sent_at", BigInteger),
    Column("notice", Text),  # The person sees this if the question has to be asked again.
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
