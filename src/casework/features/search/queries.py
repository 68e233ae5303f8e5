"""Ask the database's full-text index: FTS5 in SQLite, and a GIN index of `tsvector`s in PostgreSQL."""

import re
from collections.abc import Sequence
from typing import Any

from sqlalchemy import Connection, null, select, text

from casework.core.ledger.queries.common import (
    AnyRow,
    Missions,
    PageRequest,
    among,
    matching,
    progress,
    value,
)
from casework.core.ledger.tables import cases, jobs
from casework.core.model import ids
from casework.core.model.clock import to_micros
from casework.core.model.errors import Invalid
from casework.features.search import texts
from casework.features.search.models import Excerpt, FoundCase, FoundCases, SearchFilter
from casework.features.search.terms import Query, Term, folded, label, query_for, words_of

_AROUND = 60
_LAST = 2**63 - 1
_BOUNDS = "at >= :since AND at < :until"
_HAS_WORDS = "array_to_tsvector(string_to_array(words, ' ')) @@ CAST(:query AS tsquery)"
_MATCHES = {
    "sqlite": "SELECT number, case_id FROM search_index "
    "CROSS JOIN search_entries ON number = search_index.rowid "
    f"WHERE search_index MATCH :query AND search_index.rowid < :before AND {_BOUNDS}",
    # The sums keep the planner from going through all the entries by number, working out each one's vector.
    "postgresql": f"SELECT number, case_id FROM search_entries WHERE {_HAS_WORDS} "
    f"AND number + 0 < :before AND {_BOUNDS}",
}
_NEWEST_FIRST = {"sqlite": "ORDER BY search_index.rowid DESC", "postgresql": "ORDER BY number + 0 DESC"}
_AMONG_NEWEST = text(
    "SELECT number, case_id FROM "
    "(SELECT * FROM search_entries WHERE number < :before ORDER BY number DESC LIMIT 4 * :limit) AS newest "
    f"WHERE {_HAS_WORDS} AND {_BOUNDS} ORDER BY number DESC LIMIT :limit"
)
"""A GIN index gives its matches in no order. If most entries match, the newest few fill a page sooner."""
_PLANNING = (
    "SET LOCAL enable_seqscan = off; SET LOCAL work_mem = '32MB'; "
    "SET LOCAL max_parallel_workers_per_gather = 0"
)
_FOUND = select(
    *(
        cases.c[it]
        for it in (
            "id",
            "job_id",
            "title",
            "cost",
            "unpriced",
            "error",
            "metadata",
            "started_at",
            "ended_at",
        )
    ),
    texts.STATUS.label("status"),
    null().label("result"),
    jobs.c.title.label("job_title"),
    jobs.c.agent,
    jobs.c.mission_id,
).join_from(cases, jobs, jobs.c.id == cases.c.job_id)


def find(
    db: Connection, missions: Missions, person_id: str, wanted: SearchFilter, paging: PageRequest
) -> FoundCases:
    """Return the newest cases that match. What the person may see is checked again on the rows themselves."""
    if paging.after is not None and not re.fullmatch(r"[0-9]{1,18}", paging.after):
        raise Invalid(
            "`after` is not the `next` of an earlier page of this search. Leave it out to begin again."
        )
    exact = {
        "level": wanted.level,
        "agent": wanted.agent,
        "status": wanted.status,
        "mission": wanted.mission_id,
    }
    query = [
        *query_for(wanted.search, "w"),
        *([Term(label(name, it))] for name, it in exact.items() if it is not None),
        [Term(label("owner", it)) for it in (None, person_id)],
        *([] if missions is None else [[Term(label("mission", it)) for it in missions or [""]]]),
    ]
    bounds = {"since": wanted.since, "until": wanted.until}
    given = {name: to_micros(it) for name, it in bounds.items() if it is not None}
    hits = _matches(db, query, paging.limit + 1, ordered=True, before=int(paging.after or _LAST), **given)
    shown = [it.case_id for it in hits[: paging.limit]]
    visible = matching(_FOUND, {texts.STATUS: wanted.status}).where(
        cases.c.id.in_(shown),
        among(jobs.c.mission_id, missions),
        jobs.c.owner.is_(None) | (jobs.c.owner == person_id),
    )
    rows = {row.id: row for row in db.execute(visible)}
    return FoundCases(
        items=[_record(rows[it]) for it in shown if it in rows],
        next=str(hits[paging.limit - 1].number) if len(hits) > paging.limit else None,
    )


def cases_with_questions(db: Connection, search: str, most: int) -> list[str] | None:
    """Return the cases whose open questions have these words in their titles, or None if too many do."""
    if not (query := query_for(search, "q")):
        return None
    hits = _matches(db, query, most + 1, ordered=False)
    return None if len(hits) > most else [it.case_id for it in hits]


def excerpts(db: Connection, case_ids: Sequence[str], search: str) -> dict[str, Excerpt]:
    """Return for each case the first place that has the longest of the words."""
    found: dict[str, Excerpt] = {}
    if not (word := max(words_of(search), key=len, default="")):
        return found
    for it in texts.texts_of(db, case_ids):
        if it.case_id not in found and word in folded(it.text):
            words = re.sub(r'[{}\[\]"]+', " ", it.text.replace('":', ": ")).split()
            if (at := next((n for n, one in enumerate(words) if word in folded(one)), None)) is not None:
                before, after = " ".join(words[max(at - 12, 0) : at]), " ".join(words[at + 1 : at + 13])
                found[it.case_id] = Excerpt(
                    it.place, before[-_AROUND:], words[at][: 2 * _AROUND], after[:_AROUND]
                )
        if len(found) == len(case_ids):
            break
    return found


def _matches(db: Connection, query: Query, limit: int, *, ordered: bool, **bounds: int) -> Sequence[Any]:
    if db.dialect.name == "sqlite":
        each, star, either, both = '"{}"{}', "*", " OR ", " AND "
    else:
        each, star, either, both = "'{}'{}", ":*", " | ", " & "
    written = both.join(
        f"({either.join(each.format(it.text, star * it.is_beginning) for it in terms)})" for terms in query
    )
    given = {"query": written, "limit": limit, "before": _LAST, "since": -_LAST, "until": _LAST} | bounds
    order = _NEWEST_FIRST[db.dialect.name] if ordered else ""
    from_index = text(f"{_MATCHES[db.dialect.name]} {order} LIMIT :limit")
    if db.dialect.name == "sqlite":
        return db.execute(from_index, given).all()
    if ordered and len(hits := db.execute(_AMONG_NEWEST, given).all()) == limit:
        return hits
    db.exec_driver_sql(_PLANNING)
    hits = db.execute(from_index, given).all()
    db.exec_driver_sql("SET LOCAL enable_seqscan = on")
    return hits


def _record(row: AnyRow) -> FoundCase:
    own = {"id": row.job_id, "title": row.job_title} if ids.is_root(row.id) else {}
    return FoundCase(
        **progress(row) | own,
        job_id=row.job_id,
        job_title=row.job_title,
        agent_slug=row.agent,
        mission_id=row.mission_id,
        metadata=value(row.metadata),
    )
