"""Add to a mission's totals without reading them, so that its jobs do not wait for each other."""

from collections import Counter
from dataclasses import dataclass, field

from casework.core.ledger.transactions import Transaction


@dataclass
class MissionTotals:
    """What one commit adds to a mission's totals. Any of the numbers may be negative."""

    cost: int = 0
    unpriced: int = 0
    jobs: Counter[str] = field(default_factory=Counter)
    """This counts the jobs by their status."""

    def write(self, transaction: Transaction, mission_id: str) -> None:
        moved = {str(status): number for status, number in self.jobs.items() if number}
        if not (moved or self.cost or self.unpriced):
            return
        if (mark := transaction.mark) == "?":
            pairs = "".join(", '$.' || ?, coalesce(json_extract(counts, '$.' || ?), 0) + ?" for _ in moved)
            counts = f"json_set(counts{pairs})"
        else:
            pairs = ", ".join("%s, coalesce((counts::jsonb ->> %s)::int, 0) + %s" for _ in moved)
            counts = f"(counts::jsonb || jsonb_build_object({pairs}))::text"
        transaction.write(
            f"UPDATE missions SET counts = {counts}, cost = cost + {mark}, unpriced = unpriced + {mark} "
            f"WHERE id = {mark}",
            [
                *(it for pair in moved.items() for it in (pair[0], *pair)),
                self.cost,
                self.unpriced,
                mission_id,
            ],
        )
