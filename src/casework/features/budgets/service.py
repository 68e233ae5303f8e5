"""Read and set budgets."""

from casework.core.ledger.changes.audit import with_old_values
from casework.core.ledger.queries.common import PageRequest
from casework.core.ledger.unit_of_work import Payer
from casework.core.model.costs import WORKSPACE
from casework.core.model.errors import Conflict, FieldError, Invalid, NotFound
from casework.core.model.money import amount_text
from casework.core.model.records import Page
from casework.core.model.roles import Role
from casework.core.runtime.values.forms import checked
from casework.core.workspace.actor import Actor
from casework.features.budgets import store
from casework.features.budgets.models import Allowance, BudgetRecord, in_unit


async def get(actor: Actor, scope: str) -> BudgetRecord:
    await mission_of(actor, scope, Role.VIEWER)
    return await actor.ledger.read(store.one, scope, actor.ledger.clock.now())


async def find(actor: Actor, scope: str) -> BudgetRecord | None:
    """Return the budget of a scope if it has one.

    The caller must have checked the person's access to that job or mission.
    """
    return next(iter(await actor.ledger.read(store.among_scopes, [scope], actor.ledger.clock.now())), None)


async def listing(actor: Actor, paging: PageRequest) -> Page[BudgetRecord]:
    return await actor.ledger.read(store.many, actor.missions, paging, actor.ledger.clock.now())


async def put(actor: Actor, scope: str, allowance: Allowance | None) -> BudgetRecord:
    """Set a budget, or with None remove it. The steps that it held try again."""
    mission_id = await mission_of(actor, scope, Role.OPERATOR)
    action, detail = (
        ("budget.remove", {}) if allowance is None else ("budget.set", allowance.model_dump(mode="json"))
    )
    if (old := await find(actor, scope)) is not None:
        before = old.model_dump(mode="json", include={"limit", "period", "unit"})
        detail = with_old_values(detail, before) if detail else {"was": before}
    audit_entry = actor.audit_entry(action, scope.rpartition("/")[2], mission_id, **detail)
    await actor.write(audit_entry, store.put, scope, mission_id, allowance, actor.who.email)
    return await get(actor, scope)


async def raise_for(actor: Actor, step_ids: list[str], limit: object) -> None:
    """Answer `budget` questions: give each budget that holds one of these steps a new limit."""
    holds = await actor.ledger.read(store.holds_of, step_ids)
    if not holds:
        raise Conflict("The budget has been changed meanwhile. Your answer was not used.")
    raised = {}
    for scope, needed in {hold.budget_id: hold.amount for hold in holds}.items():
        await mission_of(actor, scope, Role.OPERATOR)
        now = await get(actor, scope)
        raised[scope] = checked(Allowance, {"limit": limit, "period": now.period, "unit": now.unit})
        if raised[scope].limit < (least := now.spent + in_unit(needed, now.unit)):
            enough = (
                f"more than {amount_text(now.spent, now.unit)}"
                if needed == 1
                else f"at least {amount_text(least, now.unit)}"
            )
            raise Invalid.listing(
                "The limit was not changed", [FieldError("limit", f"This step needs a limit of {enough}")]
            )
    for scope, allowance in raised.items():
        await put(actor, scope, allowance)


async def mission_of(actor: Actor, scope: str, role: Role) -> str | None:
    """Check the person's right to a scope's budget, and return the scope's mission.

    The workspace's and the agents' budgets span missions, and are for admins.
    """
    kind, _, name = scope.partition("/")
    if kind == "jobs":
        return (await actor.find_job("job", name, role)).mission_id
    if kind == "missions":
        return (await actor.mission(name, role)).id
    if scope != WORKSPACE and kind != "agents":
        raise NotFound(f"{scope!r} can have no budget. Use workspace, agents/SLUG, missions/ID or jobs/ID.")
    actor.who.require(Role.ADMIN)
    is_jobless = any(name in payer.agents for payer in actor.ledger.extensions.all(Payer))
    # An agent that is gone is not looked for, so that its budget can still be removed.
    if kind == "agents" and not is_jobless and not await find(actor, scope):
        actor.workspace.registry.find(name)
    return None
