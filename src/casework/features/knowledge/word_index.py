"""Ask the database's full-text index: FTS5 in SQLite, and a GIN index of `tsvector`s in PostgreSQL.

Both hold the terms that `words.py` made. Each has its mission's prefix, so a search reads nothing of other
missions. Terms have only letters and digits, so they need no escaping inside a query's quotes.
"""

from collections.abc import Mapping, Sequence

from sqlalchemy import Connection, text

_SAMPLED = 32
"""PostgreSQL has a second index, of every 32nd passage. Counting a common term in that is much quicker."""
_LEAST_IN_SAMPLE = 20


def prefix_of(mission_id: str) -> str:
    return mission_id[-8:].lower().zfill(8)


def frequencies(db: Connection, prefixes: Sequence[str], terms: Sequence[str]) -> dict[str, int]:
    """Return in how many passages each term is."""
    if db.dialect.name == "sqlite":
        count = text("SELECT count(*) FROM passage_index WHERE passage_index MATCH :query")
        return {it: db.scalar(count, {"query": _any_of(db, prefixes, [it])}) or 0 for it in terms}

    def counted(wanted: Sequence[str], condition: str) -> dict[str, int]:
        each = f"(SELECT count(*) FROM passage_index WHERE words @@ query::tsquery AND {condition})"
        query = text(f"SELECT {each} FROM unnest(CAST(:queries AS text[])) AS query")
        return dict(
            zip(
                wanted,
                db.scalars(query, {"queries": [_any_of(db, prefixes, [it]) for it in wanted]}),
                strict=True,
            )
        )

    db.exec_driver_sql("SET LOCAL enable_seqscan = off")
    sampled = counted(terms, f"mod(id, {_SAMPLED}) = 0")
    common = {term: number * _SAMPLED for term, number in sampled.items() if number >= _LEAST_IN_SAMPLE}
    return common | counted([it for it in terms if it not in common], "true")


def best(db: Connection, prefixes: Sequence[str], weights: Mapping[str, float], limit: int) -> Sequence[int]:
    """Return the passages that have the most weight of these terms."""
    if db.dialect.name == "sqlite":
        ranked = text(
            "SELECT rowid FROM passage_index WHERE passage_index MATCH :query ORDER BY rank LIMIT :limit"
        )
        return db.scalars(ranked, {"query": _any_of(db, prefixes, list(weights)), "limit": limit}).all()
    ranked = text(
        "SELECT id FROM unnest(CAST(:queries AS text[]), CAST(:weights AS float8[])) AS term(query, weight), "
        "LATERAL (SELECT id FROM passage_index WHERE words @@ query::tsquery OFFSET 0) AS found "
        "GROUP BY id ORDER BY sum(weight) DESC, id LIMIT :limit"
    )
    given = {"queries": [_any_of(db, prefixes, [it]) for it in weights], "weights": list(weights.values())}
    return db.scalars(ranked, given | {"limit": limit}).all()


def having_all(db: Connection, prefixes: Sequence[str], terms: Sequence[str], limit: int) -> Sequence[int]:
    each = [f"({_any_of(db, prefixes, [it])})" for it in terms]
    if db.dialect.name == "sqlite":
        found, query = "SELECT rowid FROM passage_index WHERE passage_index MATCH :query", " AND ".join(each)
    else:
        found, query = "SELECT id FROM passage_index WHERE words @@ CAST(:query AS tsquery)", " & ".join(each)
    return db.scalars(text(f"{found} LIMIT :limit"), {"query": query, "limit": limit}).all()


def _any_of(db: Connection, prefixes: Sequence[str], terms: Sequence[str]) -> str:
    either, quote = (" OR ", '"') if db.dialect.name == "sqlite" else (" | ", "'")
    return either.join(f"{quote}{prefix}{term}{quote}" for term in terms for prefix in prefixes)
