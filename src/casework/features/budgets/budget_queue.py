"""Holding back the steps for which a budget has no room, and letting them go."""

from sqlalchemy import bindparam, delete, select

from casework.core.ledger.changes import questions as question_changes
from casework.core.ledger.changes import steps
from casework.core.ledger.changes.questions import CLOSE_QUESTION
from casework.core.ledger.rows import Lease, QuestionRow, StepRow
from casework.core.ledger.tables import steps as steps_table
from casework.core.ledger.unit_of_work import Books
from casework.core.model import ids, json_text
from casework.core.model.costs import Bound
from casework.core.model.errors import ModelError
from casework.core.model.money import allowance_text, amount_text
from casework.core.model.status import Status
from casework.features.budgets.models import in_unit, period_at
from casework.features.budgets.tables import BudgetState, HoldRow, holds
from casework.features.budgets.tracker import Purse

_QUEUE = (
    select(holds.c.step_id, holds.c.amount)
    .where(holds.c.budget_id == bindparam("budget"), holds.c.asked == False)  # noqa: E712 - for its index
    .order_by(holds.c.step_id)
    .limit(1_000)  # each that is woken comes to the gate, and that wakes the next
)
_DROP = delete(holds).where(holds.c.step_id == bindparam("step"))


def refuse_unpriced(books: Books, job_id: str, advice: str) -> None:
    for budget in Purse.of(books).above(job_id).budgets:
        if budget.unit == "usd":
            raise ModelError(f"{_name(budget)} cannot hold for a model of unknown price. {advice}", "setup")


def hold(books: Books, lease: Lease, step: StepRow, bound: Bound) -> StepRow | None:
    """Give `step` as it is held back, or None if every budget above it has room for `bound`."""
    job_id, purse = ids.job_of(step.id), Purse.of(books)
    gone, crowded = in_the_way(books, job_id, bound)
    if (budget := gone or crowded) is None:
        return None
    step = step._replace(status=Status.PENDING, attempts=step.attempts - 1)
    books.put(holds, HoldRow(step.id, budget.id, bound.needs(budget.unit), gone is not None))
    purse.ease(job_id)  # it may have been woken for room in another budget, which the next can have
    if gone is None:
        steps.save(books, lease, step)
    else:
        step = step._replace(status=Status.AWAITING, wake_at=period_at(gone.period, books.now)[1])
        question_changes.ask(books, lease, step, _question(books, step, gone, bound))
    return step


def in_the_way(books: Books, job_id: str, bound: Bound) -> tuple[BudgetState | None, BudgetState | None]:
    """A budget of which too little is left, and one in which others have reserved too much."""
    gone = crowded = None
    for it in Purse.of(books).above(job_id).budgets:
        if (needed := bound.needs(it.unit)) and it.spent + needed > it.limit:
            gone = gone or it
        elif needed and bound.reserves and not Purse.of(books).has_room(it, needed):
            crowded = crowded or it
    return gone, crowded


def drop(books: Books, step_id: str) -> None:
    """Take a step out of the queue of whichever budget holds it back."""
    books.db.execute(_DROP, {"step": step_id})


def wake_those_behind(books: Books) -> None:
    """Wake, in order, the steps for which there is now room, or for which there will be none."""
    purse = Purse.of(books)
    if purse.eased:
        books.flush()
    for budget in purse.budgets.several(sorted(purse.eased)):
        woken, promised = [], 0
        for step_id, amount in books.db.execute(_QUEUE, {"budget": budget.id}).all():
            if budget.spent + amount <= budget.limit:
                promised += amount
                if not purse.has_room(budget, promised):
                    break
            woken.append(step_id)
        _wake(books, woken)


def free_all(books: Books, budget_id: str, answer: str | None, by: str) -> None:
    """Send every step that a budget holds to the gate again."""
    books.flush()
    held = books.db.execute(select(holds.c.step_id, holds.c.asked).filter_by(budget_id=budget_id)).all()
    if asked := [step_id for step_id, is_asked in held if is_asked]:
        closing = {"closed_at": books.now, "answer": answer, "answered_by": by}
        books.db.execute(CLOSE_QUESTION, [{"step": step_id, **closing} for step_id in asked])
    for step_id in asked:
        books.patch(steps_table, step_id, status=Status.PENDING, wake_at=None)
    books.flush()
    _wake(books, [step_id for step_id, _ in held])


def _wake(books: Books, step_ids: list[str]) -> None:
    if step_ids:
        books.db.execute(_DROP, [{"step": step_id} for step_id in step_ids])
        for case in books.cases.several(list(map(ids.case_of, step_ids))):
            books.wake(case)


def _name(budget: BudgetState) -> str:
    kind, _, name = budget.id.partition("/")
    whose = f"The agent {name}'s" if kind == "agents" else f"The {kind.removesuffix('s')}'s"
    return (
        f"{whose} budget of {allowance_text(in_unit(budget.limit, budget.unit), budget.unit, budget.period)}"
    )


def shortfall(budget: BudgetState, bound: Bound, noun: str) -> str:
    def shown(amount: int) -> str:
        return amount_text(in_unit(amount, budget.unit), budget.unit)

    needed, left = bound.needs(budget.unit), budget.limit - budget.spent
    state = f"has {shown(left)} left" if left > 0 else "is spent"
    if budget.unit == "tokens" or bound.cost is not None:
        state += f", and this {noun} needs {shown(needed)}"
    return f"{_name(budget)} {state}."


def _question(books: Books, step: StepRow, budget: BudgetState, bound: Bound) -> QuestionRow:
    resumes = "Every step that waits for it goes on when the limit is raised"
    if budget.period != "total" and bound.needs(budget.unit) <= budget.limit:
        resumes += f", or when a new {budget.period} begins"
    notice = f"{shortfall(budget, bound, 'step')} {resumes}."
    limit = {"type": "integer", "title": "New limit, in tokens"}
    if budget.unit == "usd":
        limit = {"type": "number", "title": "New limit, in dollars"}
    schema = json_text.dump({"type": "object", "properties": {"limit": limit}, "required": ["limit"]})
    # `LEAST_ROLE` and the email's subject read from the notice's first words whose budget it is.
    return QuestionRow(step.id, "budget", schema, "", None, notice, None, books.now)
