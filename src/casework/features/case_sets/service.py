"""Choose past cases, pin them, and export a set."""

from typing import Any

from casework.core.ledger.queries.common import found, value
from casework.core.model import limits
from casework.core.model.errors import Invalid, TooLarge
from casework.core.model.roles import Role
from casework.core.workspace.actor import Actor
from casework.features.case_sets import store
from casework.features.case_sets.models import CaseChoice, CaseSetRecord
from casework.features.case_sets.store import Chosen


async def choose(actor: Actor, choice: CaseChoice) -> list[Chosen]:
    """Return the cases of a choice that the person may see. There is at least one, and all have one agent."""
    if choice.job_id is not None:
        await actor.find_job("job", choice.job_id)
    if choice.mission_id is not None:
        await actor.mission(choice.mission_id)
    actor.who.require(Role.OPERATOR)
    if not (choice.job_id or choice.agent or choice.set or choice.case_ids):
        raise Invalid("Say which cases: give an `agent`, a `job_id`, a `set` or `case_ids`.")
    if not (cases := await actor.ledger.read(store.chosen, choice, actor.missions)):
        raise Invalid("No case that has completed or failed meets this choice. Check the names, or widen it.")
    if len(cases) > limits.REPLAY_CASES:
        raise TooLarge(f"Over {limits.REPLAY_CASES:,} cases meet this choice. Narrow it, or give a `limit`.")
    if len(agents := sorted({it.agent for it in cases})) > 1:
        raise Invalid(f"These cases are of several agents: {', '.join(agents)}. Name one as `agent`.")
    return cases[::-1]


async def listing(actor: Actor, mission_id: str) -> list[CaseSetRecord]:
    await actor.mission(mission_id)
    return await actor.ledger.read(store.sets_of, mission_id)


async def get(actor: Actor, mission_id: str, name: str) -> CaseSetRecord:
    return found(next((it for it in await listing(actor, mission_id) if it.name == name), None), "set", name)


async def pin(actor: Actor, mission_id: str, name: str, choice: CaseChoice) -> CaseSetRecord:
    """Make a set of the cases that meet a choice now, in place of any set of that name."""
    members = await choose(actor, choice.model_copy(update={"mission_id": mission_id}))
    await actor.write(
        actor.audit_entry("case_set.pin", name, mission_id, cases=len(members)),
        store.replace,
        mission_id,
        name,
        members,
    )
    return await get(actor, mission_id, name)


async def unpin(actor: Actor, mission_id: str, name: str) -> None:
    await actor.mission(mission_id, Role.OPERATOR)
    await get(actor, mission_id, name)
    await actor.write(
        actor.audit_entry("case_set.unpin", name, mission_id), store.replace, mission_id, name, ()
    )


async def export(actor: Actor, mission_id: str, name: str, question: str | None) -> dict[str, Any]:
    """Return a set as a `Dataset` of `pydantic-evals`.

    A case's expected output is its result, or with `question` what a person answered to that. Cases without
    such an answer are then left out.
    """
    await get(actor, mission_id, name)
    listed = []
    for case, asked in await actor.ledger.read(store.with_answers, mission_id, name):
        answers = {it.title: value(it.answer) for it in asked}
        if question is None or question in answers:
            suggestions = {it.title: value(it.initial) for it in asked if it.initial}
            about = {
                "title": case.title,
                "status": case.status,
                "answers": answers,
                "suggestions": suggestions,
            }
            expected = value(case.result) if question is None else answers[question]
            listed.append(
                {"name": case.id, "inputs": value(case.input), "expected_output": expected, "metadata": about}
            )
    if not listed:
        raise Invalid(f"Nobody has answered a question called {question!r} in this set. Check its title.")
    return {"name": name, "cases": listed}
