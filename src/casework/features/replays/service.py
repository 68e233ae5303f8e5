"""Estimate, start, read, stop and delete replays."""

import asyncio
import contextlib
import time
from decimal import Decimal
from typing import Any, NamedTuple

from casework.core.ledger.queries.common import PageRequest, found
from casework.core.model import ids, json_text, limits
from casework.core.model.costs import Tokens
from casework.core.model.errors import FieldError, Invalid, ModelError
from casework.core.model.money import to_dollars, to_nanos
from casework.core.model.records import Page
from casework.core.model.roles import Role
from casework.core.model.status import OPEN
from casework.core.model.text import count
from casework.core.runtime.values.digests import digest
from casework.core.workspace.actor import Actor
from casework.features.case_sets import service as case_sets
from casework.features.case_sets.store import Chosen
from casework.features.replays import queries, store
from casework.features.replays.drafts import Drafts
from casework.features.replays.models import (
    Estimate,
    NewReplay,
    Outcome,
    ReplayBudget,
    ReplayedCase,
    ReplayRecord,
    ReplaySummary,
)
from casework.features.replays.summary import summarise


class _Plan(NamedTuple):
    chosen: list[Chosen]
    draft: str | None
    estimate: Estimate


async def estimate(actor: Actor, new: NewReplay) -> Estimate:
    return (await _plan(actor, new)).estimate


async def start(actor: Actor, new: NewReplay, idempotency_key: str | None = None) -> str:
    chosen, draft, planned = await _plan(actor, new)
    mission_ids, replay_id = sorted({it.mission_id for it in chosen}), ids.new_id()
    changes = [text for text, applies in (("a draft", draft), (new.model, new.model)) if applies and text]
    columns = {
        "id": replay_id,
        "title": f"{count(len(chosen), 'case')} with {' and '.join(changes) or 'the current code'}",
        "agent": planned.agent,
        "mission_ids": " ".join(mission_ids),
        "started_by": actor.who.email,
        "request_key": idempotency_key and digest(actor.who.email, idempotency_key),
        "request_digest": digest(new.model_dump_json()),
        "model": new.model,
        "rerun": json_text.dump(new.rerun),
        "draft": draft,
        "max_cost": None if planned.budget is None else to_nanos(planned.budget),
        "max_tokens": planned.token_budget,
    }
    entry = actor.audit_entry(
        "replay.start",
        replay_id,
        mission_ids[0],
        agent=planned.agent,
        cases=len(chosen),
        model=new.model,
        rerun=new.rerun,
    )
    return await actor.write(entry, store.create, columns, chosen)


async def _plan(actor: Actor, new: NewReplay) -> _Plan:
    """Check a request, and work out its cases and its budget."""
    chosen = await case_sets.choose(actor, new)
    agent, case_ids = actor.workspace.registry.find(chosen[0].agent), [it.case_id for it in chosen]
    if agent.chats or agent.surface_context is not None:
        raise Invalid(f"{agent.slug!r} cannot be replayed. Choose an `agent` that is Python or a workflow.")
    if new.rerun and (title := await actor.ledger.read(queries.title_with_effect, case_ids, new.rerun)):
        problem = f"{title!r} is a wait, or has an effect, once or an undo. It cannot run, so leave it out."
        raise Invalid.listing("The replay was not started", [FieldError("rerun", problem)])
    draft = None
    if new.draft or new.spec is not None:
        if new.rerun:  # Those steps get the workflow's secrets.
            actor.who.require(Role.ADMIN)
        draft = await actor.ledger.extensions.one(Drafts).checked_text(actor, agent.slug, new.spec)
    return _Plan(chosen, draft, await _estimate(actor, new, agent.slug, case_ids))


async def _estimate(actor: Actor, new: NewReplay, agent: str, case_ids: list[str]) -> Estimate:
    usage = await actor.ledger.read(queries.usage_of, case_ids)
    cost, tokens = (
        None if usage.unpriced else usage.cost,
        usage.tokens.input_tokens + usage.tokens.output_tokens,
    )
    if new.model is not None:
        try:
            tariff = (await actor.workspace.registry.providers.model(new.model)).tariff
        except ModelError as error:
            raise Invalid.listing("The replay was not started", [FieldError("model", str(error))]) from None
        # A price can rise with the size of a request, so this prices an average call.
        average = Tokens(*(it // max(usage.calls, 1) for it in usage.tokens))._replace(
            cached_tokens=0, cache_write_tokens=0
        )
        cost = None if tariff is None else tariff(average) * usage.calls
    if (given := new.budget) is None:
        dollars = max(to_dollars(2 * (cost or 0)), Decimal(limits.LEAST_REPLAY_DOLLARS))
        budgets: dict[str, Any] = {
            "budget": dollars,
            "token_budget": max(4 * tokens, limits.LEAST_REPLAY_TOKENS),
        }
    else:
        given = given if isinstance(given, ReplayBudget) else ReplayBudget(limit=given)
        budgets = (
            {"budget": given.limit, "token_budget": None}
            if given.unit == "usd"
            else {"budget": None, "token_budget": int(given.limit)}
        )
    return Estimate(
        agent=agent,
        cases=len(case_ids),
        model_calls=usage.calls,
        tokens=tokens,
        cost=None if cost is None else to_dollars(cost),
        **budgets,
    )


async def find(actor: Actor, replay_id: str, role: Role = Role.VIEWER) -> ReplaySummary:
    """Return a replay if the person sees the missions of all its cases."""
    replay = await actor.ledger.read(queries.summary, replay_id)
    found(replay if all(map(actor.who.sees, replay.mission_ids)) else None, "replay", replay_id)
    actor.who.require(role)
    return replay


async def get(actor: Actor, replay_id: str, wait: float = 0) -> ReplayRecord:
    """Return the comparison so far. If the replay is open, wait up to `wait` seconds for its end first."""
    with (
        actor.workspace.watch(lambda changes: store.TOPIC in changes.topics) as news,
        contextlib.suppress(TimeoutError),
    ):
        while (await find(actor, replay_id)).status in OPEN and wait > 0:
            began = time.monotonic()
            await asyncio.wait_for(news.wait(), wait)
            news.clear()
            wait -= time.monotonic() - began
    return await asyncio.to_thread(summarise, *await actor.ledger.read(queries.with_tallies, replay_id))


async def listing(actor: Actor, mission_id: str | None, paging: PageRequest) -> Page[ReplaySummary]:
    if mission_id is not None:
        await actor.mission(mission_id)
    page = await actor.ledger.read(queries.listing, mission_id, paging)
    return Page(items=[it for it in page.items if all(map(actor.who.sees, it.mission_ids))], next=page.next)


async def cases(
    actor: Actor, replay_id: str, outcome: Outcome | None, paging: PageRequest
) -> Page[ReplayedCase]:
    await find(actor, replay_id)
    return await actor.ledger.read(queries.replayed_cases, replay_id, outcome, paging)


async def stop(actor: Actor, replay_id: str) -> None:
    replay = await find(actor, replay_id, Role.OPERATOR)
    await actor.write(
        actor.audit_entry("replay.stop", replay_id, replay.mission_ids[0]), store.stop, replay_id
    )


async def delete(actor: Actor, replay_id: str) -> ReplaySummary:
    replay = await find(actor, replay_id, Role.OPERATOR)
    await actor.write(
        actor.audit_entry("replay.delete", replay_id, replay.mission_ids[0]), store.remove, replay_id
    )
    return replay
