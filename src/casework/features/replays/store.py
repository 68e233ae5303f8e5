"""Record replays, who works on each, what they spend and what they find."""

import json
from collections.abc import Sequence
from typing import Any, NamedTuple

from sqlalchemy import bindparam, delete, insert, select, update

from casework.core.ledger.changes import files
from casework.core.ledger.changes.attempts import AttemptEffects, RulesChanged
from casework.core.ledger.queries.common import AnyRow
from casework.core.ledger.tables import file_uses
from casework.core.ledger.unit_of_work import Payer, UnitOfWork
from casework.core.model import ids, limits, money
from casework.core.model.clock import SECOND
from casework.core.model.costs import ChargeRow, MaxCost
from casework.core.model.errors import Conflict, Invalid
from casework.core.model.status import OPEN, Status
from casework.core.runtime.values.digests import digest
from casework.features.budgets import jobless
from casework.features.case_sets.store import Chosen
from casework.features.replays.tables import replay_cases, replays

REPLAY_PAYER = Payer("1".zfill(ids.JOB_ID_LENGTH), "Replays", "", ("replays",))
"""What replays spend counts for the workspace, and for no mission. Its id and its agent's name are stored."""
TOPIC = "replays"
HOLD_SECONDS = 8
"""If a process has not renewed its hold for this long, another takes the replay up."""
_LONGEST_ATTEMPT = 3_600


class Hold(NamedTuple):
    """One process's right to work on a replay."""

    replay_id: str
    holder: str


class Taken(NamedTuple):
    hold: Hold
    agent: str
    model: str | None
    rerun: list[str]
    draft: str | None
    version: str | None


class Attempt(NamedTuple):
    """An attempt of a step that runs for real."""

    hold: Hold
    case_id: str
    key: str
    max_cost: MaxCost

    @property
    def id(self) -> str:
        """Return an id that the same call has again after a crash."""
        return f"{self.hold.replay_id}-{digest(self.case_id, self.key)}"


def create(uow: UnitOfWork, columns: dict[str, Any], chosen: Sequence[Chosen]) -> str:
    """Add a replay and return its id, which is that of the earlier one if the request has come before."""
    uow.lock_ledger()
    if columns["request_key"] is not None:
        earlier = uow.db.execute(select(replays).filter_by(request_key=columns["request_key"])).first()
        if earlier is not None and earlier.request_digest != columns["request_digest"]:
            raise Invalid("This Idempotency-Key has been used for another replay. Use a new one.")
        if earlier is not None:
            return str(earlier.id)
    counters = dict.fromkeys(
        ("committed_cost", "committed_tokens", "cost", "unpriced", "model_calls", "held_until", "crashes"), 0
    )
    uow.db.execute(insert(replays), columns | counters | {"created_at": uow.now, "status": Status.PENDING})
    uow.db.execute(
        insert(replay_cases), [{"replay_id": columns["id"], "case_id": it.case_id} for it in chosen]
    )
    _announce(uow, columns["mission_ids"])
    return str(columns["id"])


def take(uow: UnitOfWork, holder: str) -> Taken | None:
    """Take up the open replay that has waited longest, if nobody holds it."""
    uow.lock_ledger()
    free = select(replays).where(replays.c.status.in_(OPEN), replays.c.held_until <= uow.now)
    if (row := uow.db.execute(free.order_by(replays.c.held_until, replays.c.id).limit(1)).first()) is None:
        return None
    if (crashes := row.crashes + (row.holder is not None)) >= limits.CRASHES:
        error = f"The process died {crashes} times in a row while it ran this. Look for an exit in the code."
        _end(uow, row, Status.FAILED, error)
        return None
    _change(
        uow,
        row.id,
        status=Status.ACTIVE,
        holder=holder,
        held_until=uow.now + HOLD_SECONDS * SECOND,
        crashes=crashes,
    )
    return Taken(Hold(row.id, holder), row.agent, row.model, json.loads(row.rerun), row.draft, row.version)


def renew(uow: UnitOfWork, hold: Hold, version: str) -> bool:
    """Keep a replay for a while longer, and return whether another one is waiting for its turn."""
    row = _held(uow, hold)
    _change(uow, row.id, held_until=uow.now + HOLD_SECONDS * SECOND, version=version)
    uow.changes.missions.update(row.mission_ids.split())
    waiting = select(replays.c.id).where(replays.c.status.in_(OPEN), replays.c.held_until <= uow.now)
    return uow.db.execute(waiting.limit(1)).first() is not None


def let_go(uow: UnitOfWork, hold: Hold, error: str | None) -> None:
    """End a replay that has an error or nothing left to do. Any other goes to the back of the line."""
    row = _held(uow, hold)
    to_do = select(replay_cases.c.case_id).filter_by(replay_id=row.id, outcome=None).limit(1)
    if error is not None or uow.db.execute(to_do).first() is None:
        _end(uow, row, Status.COMPLETED if error is None else Status.FAILED, error)
    else:
        _change(uow, row.id, holder=None, held_until=uow.now)


def record(uow: UnitOfWork, hold: Hold, results: Sequence[dict[str, str]]) -> None:
    """Store the outcome, the tally and the details of some cases."""
    _held(uow, hold)
    own = (replay_cases.c.replay_id == hold.replay_id) & (replay_cases.c.case_id == bindparam("case"))
    uow.db.execute(update(replay_cases).where(own).values(paid_calls=None), results)
    _change(uow, hold.replay_id, crashes=0)


def forget_cases(uow: UnitOfWork, hold: Hold, case_ids: set[str]) -> None:
    uow.db.execute(
        delete(replay_cases).filter_by(replay_id=hold.replay_id).where(replay_cases.c.case_id.in_(case_ids))
    )


def reserve(
    uow: UnitOfWork, attempt: Attempt, mission_id: str, rules_revision: int, may_wait: bool
) -> bool | RulesChanged:
    """Reserve what an attempt can cost, in the replay's budget and the workspace's.

    Return False if it must wait for other attempts to end, and raise an error if it can never begin.
    """
    row, most = _held(uow, attempt.hold), attempt.max_cost
    if (revision := uow.mission(mission_id).policy) != rules_revision:
        return RulesChanged(revision)
    if most.unpriced is not None and row.max_tokens is None:
        raise Invalid(
            f"A budget in dollars cannot limit a model without a price. {most.unpriced} "
            "Or give the replay no budget, or one in tokens."
        )
    cost, tokens = row.committed_cost + (most.cost or 0), row.committed_tokens + most.tokens
    for unit, limit, needed, own in (
        ("usd", row.max_cost, cost, most.cost or 0),
        ("tokens", row.max_tokens, tokens, most.tokens),
    ):
        if limit is not None and needed > limit:
            if may_wait:
                return False
            whole, call = (
                money.amount_text(money.to_dollars(it) if unit == "usd" else it, unit) for it in (limit, own)
            )
            raise Conflict(
                f"The replay's budget of {whole} has too little left for a call that may take {call}. "
                "Replay with a larger `budget`."
            )
    if most.reserves and not jobless.reserve(
        uow, REPLAY_PAYER, attempt.id, most, _LONGEST_ATTEMPT, ChargeRow("", "unknown", "", None)
    ):
        return False
    _change(uow, row.id, committed_cost=cost, committed_tokens=tokens)
    return True


def settle(
    uow: UnitOfWork, attempt: Attempt, left: AttemptEffects, mission_id: str, paid_calls: str | None
) -> None:
    """Count what an attempt has spent. That holds even if the replay has been stopped meanwhile."""
    uow.lock_ledger()
    replay_id, spent, most = attempt.hold.replay_id, left.charges, attempt.max_cost
    jobless.settle(uow, REPLAY_PAYER, attempt.id, spent)
    cost, tokens = sum(it.cost or 0 for it in spent), sum(it.input_tokens + it.output_tokens for it in spent)
    added = {
        "cost": cost,
        "unpriced": sum(it.cost is None for it in spent),
        "model_calls": sum(bool(it.model) for it in spent),
        "committed_cost": cost - (most.cost or 0),
        "committed_tokens": tokens - most.tokens,
    }
    if not _change(uow, replay_id, **{name: replays.c[name] + it for name, it in added.items()}):
        return
    for file in left.files:
        files.add_for_job(uow, file, replay_id, mission_id)
    if paid_calls is not None:
        own = update(replay_cases).filter_by(replay_id=replay_id, case_id=attempt.case_id, outcome=None)
        uow.db.execute(own.values(paid_calls=paid_calls))


def stop(uow: UnitOfWork, replay_id: str) -> None:
    uow.lock_ledger()
    if (row := uow.db.execute(select(replays).filter_by(id=replay_id)).first()) and row.status in OPEN:
        _end(uow, row, Status.CANCELLED, None)


def remove(uow: UnitOfWork, replay_id: str) -> None:
    uow.flush()
    for column in (replay_cases.c.replay_id, file_uses.c.holder_id, replays.c.id):
        uow.db.execute(delete(column.table).where(column == replay_id))


def _held(uow: UnitOfWork, hold: Hold) -> AnyRow:
    uow.lock_ledger()
    if (
        row := uow.db.execute(select(replays).filter_by(id=hold.replay_id, holder=hold.holder)).first()
    ) is None:
        raise HoldLost("The replay has been stopped, or another process has taken it up.")
    return row


class HoldLost(Conflict):
    pass


def _change(uow: UnitOfWork, replay_id: str, **values: Any) -> bool:
    return bool(uow.db.execute(update(replays).filter_by(id=replay_id).values(values)).rowcount)


def _end(uow: UnitOfWork, row: AnyRow, status: Status, error: str | None) -> None:
    _change(uow, row.id, status=status, error=error, ended_at=uow.now, holder=None, draft=None)
    _announce(uow, row.mission_ids)


def _announce(uow: UnitOfWork, mission_ids: str) -> None:
    uow.changes.topics.add(TOPIC)
    uow.changes.missions.update(mission_ids.split())
