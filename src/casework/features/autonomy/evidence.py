"""Decide from people's answers whether an agent's error rate is below a limit.

An ordinary confidence interval may be looked at once. Looked at after every answer, it would sooner or later
say "below" by chance. So this uses a mixture of likelihood ratios, which is a test supermartingale as long as
the true rate is at or above the limit. By Ville's inequality it then reaches 20 with a probability of at most
5%, however long it is watched.

A long good record would hide an agent that has just become worse, so a CUSUM watches the latest answers too.
"""

import math
from bisect import bisect_left
from dataclasses import dataclass, replace

_THRESHOLD = math.log(1 / 0.05)
_BETTER_RATES = {0.0: 0.4, 0.1: 0.2, 0.3: 0.15, 0.5: 0.15, 0.75: 0.1}
"""These are the rates that the limit is compared with, as shares of it, each with its weight."""


@dataclass(frozen=True)
class Evidence:
    """What people's answers have shown about one version of an agent."""

    answered: int = 0
    corrected: int = 0
    alarm: float = 0
    """This grows while recent answers fit a rate well above the limit better than they fit the limit."""

    def shows_rate_below(self, limit: float) -> bool:
        return _log_ratio(self.answered, self.corrected, limit) >= _THRESHOLD

    def upper_bound(self) -> float:
        """Return the least limit that the answers have shown the rate to be below."""
        low, high = 0.0, 1.0
        for _ in range(30):
            middle = (low + high) / 2
            low, high = (low, middle) if self.shows_rate_below(middle) else (middle, high)
        return high

    def answers_needed(self, limit: float) -> int:
        """Return how many more answers it takes to show that, if none of them is a correction."""

        def suffices(more: int) -> bool:
            return replace(self, answered=self.answered + more).shows_rate_below(limit)

        return bisect_left(range(10**9), True, key=suffices)

    def after(self, is_corrected: bool, limit: float) -> "Evidence":
        """Return the evidence with one more answer. If recent ones contradict it, nothing is left of it."""
        alarm, worse = 0.0, min(3 * limit, (1 + limit) / 2)
        if self.shows_rate_below(limit):
            alarm = max(
                self.alarm + math.log(worse / limit if is_corrected else (1 - worse) / (1 - limit)), 0
            )
        return (
            Evidence()
            if alarm >= _THRESHOLD
            else Evidence(self.answered + 1, self.corrected + is_corrected, alarm)
        )


def _log_ratio(answered: int, corrected: int, limit: float) -> float:
    terms = [
        math.log(weight)
        + (corrected * math.log(share) if corrected else 0)
        + (answered - corrected) * math.log((1 - share * limit) / (1 - limit))
        for share, weight in _BETTER_RATES.items()
        if share or not corrected
    ]
    largest = max(terms)
    return largest + math.log(sum(math.exp(it - largest) for it in terms))
