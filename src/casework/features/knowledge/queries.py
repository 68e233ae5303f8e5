"""Read documents, passages and vectors."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from typing import NamedTuple

from sqlalchemy import ColumnElement, Connection, and_, func, or_, select, true

from casework.core.ledger.queries.common import (
    AnyRow,
    Missions,
    PageRequest,
    among,
    as_record,
    found,
    in_parts,
    page,
    without_snapshot,
)
from casework.core.ledger.tables import files
from casework.core.model.records import Page
from casework.features.knowledge import keywords, word_index
from casework.features.knowledge.models import DocumentRecord, PassageInDocument
from casework.features.knowledge.tables import PROJECT, discarded, documents, passages, vectors

_CANDIDATES = 300
_IN_FORCE = passages.join(documents, documents.c.edition == passages.c.edition)
_PASSAGES = select(
    passages.c.digest.label("passage_id"),
    *passages.c["page", "heading", "text", "edition", "number"],
    documents.c.id.label("document_id"),
    *documents.c["name", "version", "mission_id"],
).select_from(_IN_FORCE)

Place = tuple[str, int]
"""This is a passage's edition and its number in that."""


class Embedded(NamedTuple):
    """The first `passages` of this edition have vectors."""

    edition: str
    passages: int


def listing(db: Connection, mission_id: str, paging: PageRequest) -> Page[DocumentRecord]:
    own = select(documents).where(documents.c.mission_id.in_((mission_id, PROJECT)))
    return page(db, own, documents.c.id, paging, record_of, by=documents.c.name)


def record_of(row: AnyRow) -> DocumentRecord:
    return as_record(DocumentRecord, row, from_project=row.mission_id == PROJECT)


@without_snapshot
def document(db: Connection, mission_ids: Collection[str], document_id: str) -> AnyRow:
    """Return a document with its file's `blob` and `media_type`."""
    query = select(documents, files.c.blob, files.c.media_type).join(files, files.c.id == documents.c.file_id)
    query = query.where(documents.c.id == document_id, documents.c.mission_id.in_(mission_ids))
    return found(db.execute(query).first(), "document", document_id)


def searchable(db: Connection, mission_ids: Collection[str]) -> Sequence[AnyRow]:
    own = documents.c
    return db.execute(
        select(*own["id", "name", "version", "mission_id"])
        .where(own.mission_id.in_(mission_ids), own.edition.is_not(None))
        .order_by(own.name)
    ).all()


@without_snapshot
def unread_count(db: Connection, mission_ids: Collection[str]) -> int:
    """Return how many documents wait for their text to be indexed."""
    own = documents.c
    is_unread = or_(own.status == "waiting", own.next_edition.is_not(None))
    return db.scalar(select(func.count()).where(own.mission_id.in_(mission_ids), is_unread)) or 0


@without_snapshot
def project_blobs(db: Connection) -> dict[str, str]:
    query = select(documents.c.name, files.c.blob).join(files, files.c.id == documents.c.file_id)
    return dict(db.execute(query.where(documents.c.mission_id == PROJECT)).all())


def keyword_scores(
    db: Connection, mission_ids: Collection[str], terms: list[str], document_id: str | None
) -> dict[Place, float]:
    own = documents.c.mission_id.in_(mission_ids)
    sizes = db.execute(
        select(documents.c.mission_id, func.sum(documents.c.passages), func.sum(documents.c.terms))
        .where(own)
        .group_by(documents.c.mission_id)
    ).all()
    prefixes = [word_index.prefix_of(it[0]) for it in sizes if it[1]]
    if not (terms and prefixes):
        return {}
    count, length = (int(sum(it[column] for it in sizes)) for column in (1, 2))
    frequencies = word_index.frequencies(db, prefixes, terms)
    if not (weights := keywords.weights_of(frequencies, count)):
        return {}
    if document_id is None:
        candidates = set(
            word_index.best(db, prefixes, rare := keywords.rarest(weights, frequencies), _CANDIDATES)
        )
        if len(rare) < len(weights):
            candidates.update(word_index.having_all(db, prefixes, list(weights), _CANDIDATES))
    chosen = passages.c.id.in_(candidates) if document_id is None else documents.c.id == document_id
    rows = db.execute(
        select(*passages.c["edition", "number", "terms"]).select_from(_IN_FORCE).where(own, chosen)
    )
    scores = {
        (edition, number): keywords.bm25(text.split(), weights, max(length / count, 1))
        for edition, number, text in rows
    }
    return {place: it for place, it in scores.items() if it}


@without_snapshot
def embedded_editions(db: Connection, mission_ids: Collection[str], model: str) -> list[Embedded]:
    own = documents.c
    query = select(own.edition, own.embedded).where(
        own.mission_id.in_(mission_ids), own.embedding_model == model, own.embedded > 0
    )
    return [Embedded(*it) for it in db.execute(query)]


def vectors_of(db: Connection, editions: Sequence[str], model: str) -> dict[str, bytes]:
    runs: defaultdict[str, list[bytes]] = defaultdict(list)
    query = select(vectors.c.edition, vectors.c.content).join(
        documents, documents.c.edition == vectors.c.edition
    )
    for part in in_parts(editions):
        chosen = query.where(vectors.c.edition.in_(part), documents.c.embedding_model == model)
        for edition, content in db.execute(chosen.order_by(vectors.c.edition, vectors.c.first)):
            runs[edition].append(content)
    return {edition: b"".join(it) for edition, it in runs.items()}


@without_snapshot
def passages_at(db: Connection, places: Sequence[Place]) -> dict[Place, PassageInDocument]:
    chosen = or_(
        *(and_(passages.c.edition == edition, passages.c.number == number) for edition, number in places)
    )
    return {(it.edition, it.number): _passage(it) for it in db.execute(_PASSAGES.where(chosen))}


@without_snapshot
def passages_from(db: Connection, edition: str, first: int, limit: int) -> list[PassageInDocument]:
    query = _PASSAGES.where(passages.c.edition == edition, passages.c.number >= first)
    return list(map(_passage, db.execute(query.order_by(passages.c.number).limit(limit))))


def passage(db: Connection, digest: str, missions: Missions) -> PassageInDocument | None:
    is_seen = or_(among(documents.c.mission_id, missions), documents.c.mission_id == PROJECT)
    row = db.execute(_PASSAGES.where(passages.c.digest == digest, is_seen)).first()
    return _passage(row) if row else None


def needs_work(language: str, model: str | None) -> ColumnElement[bool]:
    """Return the condition for a document that is not indexed as the settings ask."""
    own = documents.c
    other_model = or_(own.embedding_model.is_(None), own.embedding_model != model) if model else ~true()
    is_outdated = or_(~own.edition_of.endswith(f" {language}"), other_model)
    return or_(own.status.in_(("waiting", "indexing")), and_(own.status == "ready", is_outdated))


@without_snapshot
def next_due(db: Connection, language: str, model: str | None) -> int | None:
    due: int | None = db.scalar(select(func.min(documents.c.held_until)).where(needs_work(language, model)))
    return due


def _passage(row: AnyRow) -> PassageInDocument:
    return PassageInDocument.model_validate(row._asdict())


@without_snapshot
def has_discarded(db: Connection) -> bool:
    return db.execute(select(discarded).limit(1)).first() is not None
