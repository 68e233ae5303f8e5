"""The tables of people, memberships and credentials."""

from typing import Literal, NamedTuple

from sqlalchemy import BigInteger, Boolean, Column, Index, Table, Text

from casework.core.ledger.columns import Id, metadata

people = Table(
    "people",
    metadata,
    Column("id", Id, primary_key=True),
    Column("email", Text, nullable=False),
    Column("name", Text, nullable=False),
    Column("role", Text, nullable=False),
    Column("disabled", Boolean, nullable=False),
    Column("notify", Boolean, nullable=False),
    Column("password_hash", Text),
    Column("identity", Text),  # This is the OpenID issuer and subject with which the person first signed in.
    Index("people_by_email", "email", unique=True),
    Index("people_by_identity", "identity", unique=True),
)

members = Table(
    "members",
    metadata,
    Column("person_id", Id, primary_key=True),
    Column("mission_id", Id, primary_key=True),
)

# Sessions, API tokens and invitations. Revoking one deletes it.
credentials = Table(
    "credentials",
    metadata,
    Column("id", Id, primary_key=True),
    Column("digest", Text, nullable=False),  # SHA-256 of the secret, which is never stored
    Column("kind", Text, nullable=False),
    Column("person_id", Id, nullable=False),
    Column("name", Text, nullable=False),
    Column("created_at", BigInteger, nullable=False),
    Column("expires_at", BigInteger),
    Column("owner_proof", Text),  # This ties an API token of the owner to the workspace's token.
    Index("credentials_by_digest", "digest", unique=True),
)


class Credential(NamedTuple):
    id: str
    digest: str
    kind: Literal["session", "token", "invitation"]
    person_id: str
    name: str
    expires_at: int | None
    owner_proof: str | None = None
