"""Go through the answers that people have given, as a policy would have at the time."""

import random
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from casework.core.model import ids
from casework.features.autonomy import conditions
from casework.features.autonomy.evidence import Evidence
from casework.features.autonomy.models import AutonomyPolicy


class PastAnswer(NamedTuple):
    step_id: str
    version: str
    form_schema: str
    initial: str
    is_corrected: bool
    asked_at: int


@dataclass
class History:
    versions: dict[str, Evidence] = field(default_factory=dict)
    seen_at: dict[str, int] = field(default_factory=dict)
    covered: int = 0
    automatic: int = 0
    missed_case_ids: list[str] = field(default_factory=list)


def go_through(policy: AutonomyPolicy, answers: Iterable[PastAnswer], sample: float) -> History:
    """Return what the policy would have done if it had sent this share to people.

    With a `sample` of 1, the result has the evidence of all the answers.
    """
    history, chance = History(), random.Random(0)
    for answer in answers:
        if not conditions.is_met(policy.when, answer.form_schema, answer.initial):
            continue
        history.covered += 1
        if answer.version not in history.versions:
            proven = [
                it for it, known in history.versions.items() if known.shows_rate_below(policy.max_error)
            ]
            history.versions |= dict.fromkeys([*proven, answer.version], Evidence())
            history.seen_at[answer.version] = answer.asked_at
        known = history.versions[answer.version]
        if known.shows_rate_below(policy.max_error) and chance.random() >= sample:
            history.automatic += 1
            history.missed_case_ids += [ids.case_of(answer.step_id)] * answer.is_corrected
        else:
            history.versions[answer.version] = known.after(answer.is_corrected, policy.max_error)
    return history
