"""Hold back the steps for which a budget has no room, and let them go."""

from sqlalchemy import bindparam, delete, select

from casework.core.ledger.changes import questions as question_changes
from casework.core.ledger.changes import steps
from casework.core.ledger.changes.questions import CLOSE_QUESTION
from casework.core.ledger.rows import Lease, QuestionRow, StepRow
from casework.core.ledger.tables import steps as steps_table
from casework.core.ledger.unit_of_work import UnitOfWork
from casework.core.model import ids, json_text
from casework.core.model.costs import MaxCost
from casework.core.model.errors import ModelError
from casework.core.model.money import allowance_text, amount_text
from casework.core.model.status import Status
from casework.features.budgets.models import in_unit, period_at
from casework.features.budgets.tables import BudgetState, HoldRow, holds
from casework.features.budgets.tracker import BudgetTracker

_QUEUE = (
    select(holds.c.step_id, holds.c.amount)
    .where(holds.c.budget_id == bindparam("budget"), holds.c.asked == False)  # noqa: E712 - for its index
    .order_by(holds.c.step_id)
    .limit(1_000)  # Each step that is woken comes to the gate, which wakes the next ones.
)
_DROP = delete(holds).where(holds.c.step_id == bindparam("step"))


def refuse_unpriced(uow: UnitOfWork, job_id: str, advice: str) -> None:
    for budget in BudgetTracker.of(uow).chain_of(job_id).budgets:
        if budget.unit == "usd":
            raise ModelError(f"{_name(budget)} cannot hold for a model of unknown price. {advice}", "setup")


def hold(uow: UnitOfWork, lease: Lease, step: StepRow, max_cost: MaxCost) -> StepRow | None:
    """Give `step` as it is held back, or None if every budget above it has room for `max_cost`."""
    job_id, tracker = ids.job_of(step.id), BudgetTracker.of(uow)
    exhausted, fully_reserved = blocking_budgets(uow, job_id, max_cost)
    if (budget := exhausted or fully_reserved) is None:
        return None
    step = step._replace(status=Status.PENDING, attempts=step.attempts - 1)
    uow.put(holds, HoldRow(step.id, budget.id, max_cost.needs(budget.unit), exhausted is not None))
    tracker.note_freed(job_id)  # It may have been woken for room in another budget, which the next can have.
    if exhausted is None:
        steps.save(uow, lease, step)
    else:
        step = step._replace(status=Status.AWAITING, wake_at=period_at(exhausted.period, uow.now)[1])
        question_changes.ask(uow, lease, step, _question(uow, step, exhausted, max_cost))
    return step


def blocking_budgets(
    uow: UnitOfWork, job_id: str, max_cost: MaxCost
) -> tuple[BudgetState | None, BudgetState | None]:
    """Return a budget of which too little is left, and one in which others have reserved too much."""
    exhausted = fully_reserved = None
    for it in BudgetTracker.of(uow).chain_of(job_id).budgets:
        if (needed := max_cost.needs(it.unit)) and it.spent + needed > it.limit:
            exhausted = exhausted or it
        elif needed and max_cost.reserves and not BudgetTracker.of(uow).has_room(it, needed):
            fully_reserved = fully_reserved or it
    return exhausted, fully_reserved


def drop(uow: UnitOfWork, step_id: str) -> None:
    """Take a step out of the queue of whichever budget holds it back."""
    uow.db_of(step_id).execute(_DROP, {"step": step_id})


def wake_queued_steps(uow: UnitOfWork) -> None:
    """Wake, in order, the steps for which there is now room, or for which there will be none."""
    tracker = BudgetTracker.of(uow)
    if tracker.freed:
        uow.flush()
    for budget in tracker.budgets.several(sorted(tracker.freed)):
        woken, promised = [], 0
        for step_id, amount in uow.db.execute(_QUEUE, {"budget": budget.id}).all():
            if budget.spent + amount <= budget.limit:
                promised += amount
                if not tracker.has_room(budget, promised):
                    break
            woken.append(step_id)
        _wake(uow, woken)


def free_all(uow: UnitOfWork, budget_id: str, answer: str | None, by: str) -> None:
    """Send every step that a budget holds to the gate again."""
    uow.flush()
    held = uow.db.execute(select(holds.c.step_id, holds.c.asked).filter_by(budget_id=budget_id)).all()
    if asked := [step_id for step_id, is_asked in held if is_asked]:
        closing = {"closed_at": uow.now, "answer": answer, "answered_by": by}
        uow.db.execute(CLOSE_QUESTION, [{"step": step_id, **closing} for step_id in asked])
    for step_id in asked:
        uow.patch(steps_table, step_id, status=Status.PENDING, wake_at=None)
    uow.flush()
    _wake(uow, [step_id for step_id, _ in held])


def _wake(uow: UnitOfWork, step_ids: list[str]) -> None:
    if step_ids:
        uow.db.execute(_DROP, [{"step": step_id} for step_id in step_ids])
        for case in uow.cases.several(list(map(ids.case_of, step_ids))):
            uow.wake(case)


def _name(budget: BudgetState) -> str:
    kind, _, name = budget.id.partition("/")
    whose = f"The agent {name}'s" if kind == "agents" else f"The {kind.removesuffix('s')}'s"
    return (
        f"{whose} budget of {allowance_text(in_unit(budget.limit, budget.unit), budget.unit, budget.period)}"
    )


def shortfall(budget: BudgetState, max_cost: MaxCost, noun: str) -> str:
    def shown(amount: int) -> str:
        return amount_text(in_unit(amount, budget.unit), budget.unit)

    needed, left = max_cost.needs(budget.unit), budget.limit - budget.spent
    state = f"has {shown(left)} left" if left > 0 else "is spent"
    if budget.unit == "tokens" or max_cost.cost is not None:
        state += f", and this {noun} needs {shown(needed)}"
    return f"{_name(budget)} {state}."


def _question(uow: UnitOfWork, step: StepRow, budget: BudgetState, max_cost: MaxCost) -> QuestionRow:
    resumes = "Every step that waits for it goes on when the limit is raised"
    if budget.period != "total" and max_cost.needs(budget.unit) <= budget.limit:
        resumes += f", or when a new {budget.period} begins"
    notice = f"{shortfall(budget, max_cost, 'step')} {resumes}."
    limit = {"type": "integer", "title": "New limit, in tokens"}
    if budget.unit == "usd":
        limit = {"type": "number", "title": "New limit, in dollars"}
    schema = json_text.dump({"type": "object", "properties": {"limit": limit}, "required": ["limit"]})
    # `LEAST_ROLE` and the email's subject read from the notice's first words whose budget it is.
    return QuestionRow(step.id, "budget", schema, "", None, notice, None, uow.now)
