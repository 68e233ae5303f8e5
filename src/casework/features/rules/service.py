"""Read, save and try out the rules of a mission, or without one, of the workspace."""

import asyncio
import json
from collections.abc import Iterator
from typing import Any

from casework.core.model import limits
from casework.core.model.costs import WORKSPACE
from casework.core.model.errors import AgentError, Invalid
from casework.core.model.roles import Role
from casework.core.workspace import missions
from casework.core.workspace.actor import Actor
from casework.features.approvals import store as approvals
from casework.features.rules import store
from casework.features.rules.models import Backtest, Rules
from casework.features.rules.vocabulary import Vocabulary

_RECENT_STEPS = 2_000


async def get(actor: Actor, mission_id: str | None) -> Rules:
    """Return the rules of a mission or of the workspace.

    Everybody may read the workspace's, since they hold in every mission.
    """
    if mission_id is not None:
        await actor.mission(mission_id)
    return await actor.ledger.read(store.ruleset, _scope(mission_id))


async def save(actor: Actor, mission_id: str | None, new: Rules) -> Rules:
    await _check(actor, mission_id, new)
    audit_entry = actor.audit_entry("rules.change", mission_id or WORKSPACE, mission_id)
    return await actor.ledger.write(store.save, audit_entry, _scope(mission_id), new)


async def backtest(actor: Actor, mission_id: str | None, tried: Rules) -> Backtest:
    """Try these rules on past steps, without any others that are saved."""
    await _check(actor, mission_id, tried)
    from casework.features.rules.backtest import backtest

    items = any("item" in rule.when for rule in tried.rules)
    results = any(rule.phase == "after" for rule in tried.rules)
    return await asyncio.to_thread(
        actor.ledger.read_now,
        lambda db: backtest(
            tried.rules,
            store.past_steps(db, mission_id, limits.BACKTEST_STEPS + 1, items=items, results=results),
        ),
    )


async def vocabulary(actor: Actor, mission_id: str | None) -> Vocabulary:
    await may_edit(actor, mission_id)
    past = await actor.ledger.read(
        lambda db: list(store.past_steps(db, mission_id, _RECENT_STEPS, items=False, results=False))
    )
    effects, titles = {step.effect for step in past if step.effect}, {step.title for step in past}
    arguments = {path for text in {step.arguments for step in past} for path in _paths(json.loads(text), "")}
    agents = {agent.slug: agent.title for agent in await missions.agents(actor)}
    return Vocabulary(sorted(effects), sorted(titles), sorted(arguments), agents)


async def warnings(actor: Actor, mission_id: str | None, listed: Rules) -> dict[str, list[str]]:
    """Return, by each rule's name, why it may never match."""
    known = await vocabulary(actor, mission_id) if listed.rules else None
    return {rule.name: list(known.warnings(rule.when)) for rule in listed.rules if known}


async def may_edit(actor: Actor, mission_id: str | None) -> None:
    if mission_id is None:
        actor.who.require(Role.ADMIN)
    else:
        await actor.mission(mission_id, Role.OPERATOR)


async def _check(actor: Actor, mission_id: str | None, rules: Rules) -> None:
    await may_edit(actor, mission_id)
    from casework.features.rules.evaluation import check  # CEL is large, and many workspaces have no rules

    await asyncio.to_thread(check, rules.rules)
    for number, rule in enumerate(rules.rules):
        for option, names in (("by", rule.by), ("exclude", rule.exclude)):
            try:
                if names:
                    await actor.ledger.read(approvals.check_names, names)
            except AgentError as error:
                raise Invalid.at(
                    "The rules are not valid", [(["rules", number, option], str(error))]
                ) from None


def _scope(mission_id: str | None) -> str:
    return WORKSPACE if mission_id is None else f"missions/{mission_id}"


def _paths(fields: dict[str, Any], prefix: str) -> Iterator[str]:
    for name, value in fields.items():
        if name.isidentifier():
            yield from _paths(value, f"{prefix}{name}.") if isinstance(value, dict) else [prefix + name]
