"""Rank passages by BM25.

The database's index finds the candidates and counts the terms. They are scored here, since PostgreSQL's own
ranking does not know how rare a term is, and so that both databases give the same order.
"""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import accumulate

_K1, _B = 1.5, 0.75
_POSTINGS = 25_000
"""The rarest terms choose the candidates, as long as they are in no more passages than this together."""


def weights_of(frequencies: Mapping[str, int], passages: int) -> dict[str, float]:
    """Return the weight of each term that occurs at all, the rarest first."""
    occurring = sorted((number, term) for term, number in frequencies.items() if number)
    return {
        term: math.log(1 + (max(passages - number, 0) + 0.5) / (number + 0.5)) for number, term in occurring
    }


def rarest(weights: Mapping[str, float], frequencies: Mapping[str, int]) -> dict[str, float]:
    totals = accumulate(frequencies[it] for it in weights)
    return {
        term: weights[term]
        for place, (term, total) in enumerate(zip(weights, totals, strict=True))
        if total <= _POSTINGS or not place
    }


def bm25(terms: Sequence[str], weights: Mapping[str, float], usual_length: float) -> float:
    damping = _K1 * (1 - _B + _B * len(terms) / usual_length)
    counts = Counter(filter(weights.__contains__, terms))
    return sum(weights[term] * number / (number + damping) for term, number in counts.items())
