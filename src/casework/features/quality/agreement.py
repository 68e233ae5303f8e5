"""Count how often people left an agent's suggestions as they were, and how often they approved."""

import json
import math
from collections import defaultdict
from collections.abc import Iterable
from datetime import date, timedelta
from functools import cache
from typing import Any

from casework.core.model import limits
from casework.core.model.clock import to_datetime
from casework.core.model.records import AUTONOMY
from casework.features.inbox.suggestions import suggested_fields
from casework.features.quality.models import (
    Agreement,
    CorrectedCase,
    QuestionAgreement,
    Share,
    VersionShare,
    WeekShare,
)
from casework.features.quality.store import AnswerRow

_Z = 1.96
_QUESTIONS, _LISTED = 100, 20


def agreement_in(rows: list[AnswerRow]) -> Agreement:
    """Work out the figures of answers that are given with the latest first."""
    by_question: defaultdict[tuple[str, str], list[AnswerRow]] = defaultdict(list)
    for row in rows[: limits.AGREEMENT_ANSWERS]:
        by_question[row.title, row.kind].append(row)
    most_asked = sorted(by_question.values(), key=len, reverse=True)[:_QUESTIONS]
    is_complete = len(rows) <= limits.AGREEMENT_ANSWERS and len(by_question) <= _QUESTIONS
    return Agreement(items=list(map(_of_question, most_asked)), complete=is_complete)


def share_of(outcomes: Iterable[bool]) -> dict[str, Any]:
    """Return the fields of a `Share`, with Wilson's interval."""
    answered, unchanged = len(listed := list(outcomes)), sum(listed)
    spread = _Z * math.sqrt(unchanged * (answered - unchanged) / max(answered, 1) + _Z**2 / 4)
    low, high = ((unchanged + _Z**2 / 2 + it) / (answered + _Z**2) for it in (-spread, spread))
    return {"answered": answered, "unchanged": unchanged, "low": max(low, 0), "high": min(high, 1)}


def _of_question(rows: list[AnswerRow]) -> QuestionAgreement:
    by_people, schema_of = [it for it in rows if it.answered_by != AUTONOMY], cache(json.loads)
    fields: defaultdict[str, list[bool]] = defaultdict(list)
    weeks: defaultdict[date, list[bool]] = defaultdict(list)
    versions: defaultdict[str | None, list[bool]] = defaultdict(list)
    first_seen, corrected = {}, []
    for row in by_people:
        changed, at = json.loads(row.changed or "[]"), to_datetime(row.closed_at)
        is_unchanged = not changed if row.verdict is None else json.loads(row.verdict).get("approved") is True
        if row.verdict is None:
            for name in suggested_fields(
                schema_of(row.form_schema), json.loads(row.initial or "null"), bool(row.document_id)
            ):
                fields[name].append(name not in changed)
        weeks[at.date() - timedelta(days=at.weekday())].append(is_unchanged)
        versions[row.version].append(is_unchanged)
        first_seen[row.version] = at
        if not is_unchanged:
            corrected.append(CorrectedCase(case_id=row.case_id, title=row.case_title, fields=changed))
    return QuestionAgreement(
        question=rows[0].title,
        kind=rows[0].kind,
        **share_of(it for outcomes in weeks.values() for it in outcomes),
        automatic=len(rows) - len(by_people),
        fields={name: Share(**share_of(it)) for name, it in fields.items()},
        weeks=[WeekShare(week=week, **share_of(it)) for week, it in weeks.items()],
        versions=[
            VersionShare(version=name, since=first_seen[name], **share_of(it))
            for name, it in list(versions.items())[:_LISTED]
        ],
        corrected=corrected[:_LISTED],
    )
