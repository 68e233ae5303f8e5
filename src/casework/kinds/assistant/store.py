"""The workflow assistant's model calls, in the budgets and the costs. They belong to no job."""

from casework.core.ledger.unit_of_work import Payer, UnitOfWork
from casework.core.model import ids
from casework.core.model.costs import ChargeRow, MaxCost
from casework.core.model.errors import ModelError
from casework.features.budgets import jobless

ASSISTANT_PAYER = Payer("0" * ids.JOB_ID_LENGTH, "Workflow assistant", "", ("workflow-assistant",))
"""The assistant's spending is in no job and no mission. Its id and its agent's name are stored."""


def reserve(uow: UnitOfWork, call_id: str, max_cost: MaxCost, seconds: float, if_lost: ChargeRow) -> bool:
    try:
        return jobless.reserve(uow, ASSISTANT_PAYER, call_id, max_cost, seconds, if_lost)
    except jobless.Exhausted as error:
        advice = "Once an admin has raised it, send another instruction to go on."
        raise ModelError(f"{error} {advice}", "setup") from None


def settle(uow: UnitOfWork, call_id: str, spent: list[ChargeRow]) -> None:
    jobless.settle(uow, ASSISTANT_PAYER, call_id, spent)
