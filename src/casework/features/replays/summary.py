"""Add up the cases of a replay, and say whether the difference is more than noise."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from itertools import islice
from typing import Any, get_args

from casework.core.model import limits
from casework.core.model.status import Status
from casework.features.replays.models import (
    Comparison,
    FieldChange,
    Outcome,
    ReplayRecord,
    ReplaySummary,
    Spending,
    Tally,
)

SIGNIFICANCE = 0.05


def summarise(replay: ReplaySummary, rows: Sequence[tuple[Outcome | None, str | None]]) -> ReplayRecord:
    """Return the whole record of a replay, from the outcome and the stored tally of each case."""
    done = [(outcome, Tally.model_validate_json(tally)) for outcome, tally in rows if outcome and tally]
    counts, tallies = Counter(outcome for outcome, _ in done), [tally for _, tally in done]
    whole = [tally for outcome, tally in done if outcome in ("same", "changed")]
    ran = {title for it in tallies for title in it.steps_run}
    never_run = [it for it in replay.rerun if it not in ran] if replay.status == Status.COMPLETED else []
    return ReplayRecord(
        **dict(replay),
        cases=len(rows),
        counts={it: counts[it] for it in get_args(Outcome)},
        agreement=_comparison(tallies),
        changed_fields=dict(
            Counter(name for it in tallies for name in it.changed_fields).most_common(limits.DIFFERENCES)
        ),
        before=_total(it.before for it in whole),
        after=_total(it.after for it in whole),
        warnings=[
            f"No step called {it!r} ran, although rerun names it. Check its title." for it in never_run
        ],
    )


def sign_test(better: int, worse: int) -> float:
    """Return the chance of a split at least this uneven if each case could as well have gone the other way.

    This is McNemar's exact test. Cases that went neither way say nothing about the difference.
    """
    pairs, ways, tail = better + worse, 1, 0
    for number in range(min(better, worse) + 1):
        tail += ways
        ways = ways * (pairs - number) // (number + 1)
    return min(1.0, 2 * tail / (1 << pairs))


def _comparison(tallies: list[Tally]) -> Comparison:
    scores = [score for it in tallies for score in it.scores]
    gains = [sum(bool(it.wrong_before) - bool(it.wrong_after) for it in tally.scores) for tally in tallies]
    better, worse = sum(it > 0 for it in gains), sum(it < 0 for it in gains)
    by_field: defaultdict[tuple[str, str], list[tuple[bool, bool]]] = defaultdict(list)
    for score in scores:
        for name in score.fields:
            by_field[score.question, name].append(
                (name not in score.wrong_before, name not in score.wrong_after)
            )
    p_value = sign_test(better, worse)
    return Comparison(
        **_shares([(not it.wrong_before, not it.wrong_after) for it in scores]),
        fields=[
            FieldChange(question=question, field=name, **_shares(it))
            for (question, name), it in islice(by_field.items(), limits.DIFFERENCES)
        ],
        unreached=sum(not it.is_reached for it in scores),
        better=better,
        worse=worse,
        p_value=p_value,
        verdict="no clear difference" if p_value >= SIGNIFICANCE else "better" if better > worse else "worse",
    )


def _shares(pairs: list[tuple[bool, bool]]) -> dict[str, Any]:
    before, after = (sum(it[side] for it in pairs) / len(pairs) if pairs else None for side in (0, 1))
    return {"answered": len(pairs), "before": before, "after": after}


def _total(parts: Iterable[Spending]) -> Spending:
    listed = list(parts)
    return Spending.model_validate(
        {name: sum(getattr(it, name) for it in listed) for name in Spending.model_fields}
    )
