"""Read the setup of a workspace from its ledger."""

from collections import Counter

from sqlalchemy import Connection, select

from casework.app.setup.models import MissionSetup, Needs, ScheduleSetup, Setup
from casework.core.ledger.queries.common import value
from casework.core.ledger.tables import missions, settings
from casework.core.model.costs import WORKSPACE
from casework.core.model.errors import Conflict
from casework.features.autonomy import store as autonomy
from casework.features.budgets.models import Allowance, in_unit
from casework.features.budgets.tables import budgets
from casework.features.connections import store as connections
from casework.features.groups import store as groups
from casework.features.rules import store as rules
from casework.features.rules.models import Rule
from casework.features.schedules.tables import schedules
from casework.kinds.chat.store import queries as chat
from casework.kinds.workflows import store as workflows


def current(db: Connection) -> Setup:
    limits = {
        it.id: Allowance(limit=in_unit(it.limit, it.unit), period=it.period, unit=it.unit)
        for it in db.execute(select(budgets).where(~budgets.c.id.startswith("jobs/")).order_by(budgets.c.id))
    }
    mission_ids(db)
    return Setup(
        format=1,
        budget=limits.get(WORKSPACE),
        agent_budgets={
            scope.removeprefix("agents/"): it for scope, it in limits.items() if scope.startswith("agents/")
        },
        rules=_rules_of(db, WORKSPACE),
        groups={name: groups.one(db, name).members for name in sorted(groups.names(db))},
        missions={
            it.name: MissionSetup(
                metadata=value(it.metadata),
                agents=value(it.agents),
                budget=limits.get(f"missions/{it.id}"),
                rules=_rules_of(db, f"missions/{it.id}"),
                schedules=list(schedules_of(db, it.id).values()),
                autonomy=autonomy.policies_of(db, it.id),
            )
            for it in sorted(db.execute(select(missions)), key=lambda it: it.name)
        },
        chat_agents=dict(sorted(chat.agents(db).items())),
        workflows={name: it.source for name, it in sorted(workflows.in_force(db).items()) if it.file is None},
        needs=Needs(secrets=_secret_names(db), connections=sorted(connections.names(db))),
    )


def mission_ids(db: Connection) -> dict[str, str]:
    """Return the id of each mission by its name."""
    rows = db.execute(select(missions.c.name, missions.c.id)).all()
    if twice := [name for name, number in Counter(it.name for it in rows).items() if number > 1]:
        raise Conflict(
            f"Two missions are called {twice[0]!r}, and a setup finds missions by name. Rename one."
        )
    return dict(rows)


def schedules_of(db: Connection, mission_id: str) -> dict[str, ScheduleSetup]:
    """Return a mission's schedules by their ids, without those that a workflow declares itself."""
    rows = db.execute(select(schedules).filter_by(mission_id=mission_id, trigger=None))
    return {
        it.id: ScheduleSetup(
            title=it.title,
            agent=it.agent,
            cron=it.cron,
            timezone=it.timezone,
            input=value(it.input),
            enabled=it.next_at is not None,
        )
        for it in sorted(rows, key=lambda it: (it.title, it.agent, it.cron, it.id))
    }


def _rules_of(db: Connection, scope: str) -> list[Rule]:
    return [it.model_copy(update={"version": 0}) for it in rules.ruleset(db, scope).rules]


def _secret_names(db: Connection) -> list[str]:
    rows = db.execute(
        select(settings.c.agent, settings.c.name).where(
            settings.c.encrypted, ~settings.c.agent.startswith("(")
        )
    )
    return sorted({f"{agent or WORKSPACE}/{name}" for agent, name in rows})
