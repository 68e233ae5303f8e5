"""The tables of documents and their passages.

Triggers keep each database's full-text index, `passage_index`, in step with `passages`. `word_index.py` reads
it.
"""

from sqlalchemy import BigInteger, Boolean, Column, Index, Integer, LargeBinary, Table, Text

from casework.core.ledger.columns import Id, metadata

PROJECT = ""
"""The documents in the project's folder have this as their mission. Every mission finds them."""

documents = Table(
    "knowledge_documents",
    metadata,
    Column("id", Id, primary_key=True),
    Column("mission_id", Id, nullable=False),
    Column("name", Id, nullable=False),
    Column("version", Integer, nullable=False),
    Column("file_id", Id, nullable=False),
    Column("is_page", Boolean, nullable=False),  # A page was written in the console, and can be edited there.
    Column("updated_at", BigInteger, nullable=False),
    Column("updated_by", Text, nullable=False),
    Column("status", Text, nullable=False),
    Column("problem", Text),
    # Each indexing makes an edition of the passages. Searches use the last whole one.
    Column("edition", Id),
    Column("next_edition", Id),
    Column("edition_of", Text),  # This has the version and the language that `edition` was made from.
    Column("passages", Integer, nullable=False),
    Column("terms", BigInteger, nullable=False),
    Column("embedding_model", Text),
    # This many of its first passages have a vector of that model.
    Column("embedded", Integer, nullable=False),
    Column("holder", Id),
    Column("held_until", BigInteger, nullable=False),
    Column("crashes", Integer, nullable=False),
    Index("knowledge_by_name", "mission_id", "name", unique=True),
    Index("knowledge_by_edition", "edition"),
)

passages = Table(
    "passages",
    metadata,
    Column("id", BigInteger, primary_key=True, autoincrement=False),
    Column("edition", Id, nullable=False),
    Column("number", Integer, nullable=False),
    Column("digest", Id, nullable=False),  # A citation has this, so it outlives changes to other passages.
    Column("prefix", Text, nullable=False),  # The index has each term with this before it, by mission.
    Column("page", Integer),
    Column("heading", Text, nullable=False),
    Column("text", Text, nullable=False),
    Column("terms", Text, nullable=False),
    Index("passages_in_order", "edition", "number", unique=True),
    Index("passages_by_digest", "digest"),
)

# These are apart from the passages, so that reading all of them reads no text.
vectors = Table(
    "passage_vectors",
    metadata,
    Column("edition", Id, primary_key=True),
    Column("first", Integer, primary_key=True),
    Column("content", LargeBinary, nullable=False),  # It has a run of unit vectors, as 16-bit floats.
)

# The passages of these editions are deleted in the background, a few at a time.
discarded = Table("discarded_editions", metadata, Column("edition", Id, primary_key=True))
