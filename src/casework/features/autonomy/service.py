"""Read, preview and set the policies of a mission."""

import asyncio
from collections.abc import Callable

from casework.core.ledger.changes import audit
from casework.core.ledger.unit_of_work import UnitOfWork
from casework.core.model.errors import CaseworkError, FieldError, Invalid
from casework.core.model.roles import Role
from casework.core.runtime.project.versions import code_version_of
from casework.core.workspace import missions
from casework.core.workspace.actor import Actor
from casework.features.autonomy import conditions, store
from casework.features.autonomy.evidence import Evidence
from casework.features.autonomy.history import History, PastAnswer, go_through
from casework.features.autonomy.models import (
    Autonomy,
    AutonomyPolicy,
    PolicyPreview,
    PolicyStanding,
    VersionStanding,
)
from casework.features.autonomy.store import Subject

_LISTED = 20


async def get(actor: Actor, mission_id: str) -> Autonomy:
    await actor.mission(mission_id)
    standings = []
    for policy in await actor.ledger.read(store.policies_of, mission_id):
        versions = await actor.ledger.read(store.evidence_for, _subject(mission_id, policy))
        standings.append(_standing(actor, policy, versions))
    return Autonomy(policies=standings)


async def preview(actor: Actor, mission_id: str, policy: AutonomyPolicy) -> PolicyPreview:
    await actor.mission(mission_id, Role.OPERATOR)
    answers = await _checked_past(actor, mission_id, policy)
    tried, whole = [await asyncio.to_thread(go_through, policy, answers, it) for it in (policy.sample, 1)]
    unknown = (
        f"People have not yet answered a question called {policy.question!r} that had `initial` values. "
        "Check its title. Approvals, paused steps and questions for people outside are never automatic."
    )
    warnings = {
        unknown: not answers,
        "No past answer meets the condition.": answers and not tried.covered,
        "With no sample, nobody would notice if the agent became worse.": not policy.sample,
    }
    return PolicyPreview(
        answered=len(answers),
        covered=tried.covered,
        automatic=tried.automatic,
        missed=len(tried.missed_case_ids),
        missed_case_ids=tried.missed_case_ids[-_LISTED:],
        standing=_standing(actor, policy, whole.versions),
        warnings=[text for text, applies in warnings.items() if applies],
    )


async def replace_all(actor: Actor, mission_id: str, policies: list[AutonomyPolicy]) -> Autonomy:
    await actor.mission(mission_id, Role.OPERATOR)
    saved = await actor.ledger.read(store.policies_of, mission_id)
    await change(actor, mission_id, saved, policies)
    return await get(actor, mission_id)


async def change(actor: Actor, mission_id: str, old: list[AutonomyPolicy], new: list[AutonomyPolicy]) -> None:
    """Replace some policies by others, in one commit. Raise `Conflict` if `old` is not what is saved.

    The answers that people have already given count for a policy that is new, or has a new limit or
    condition.
    """
    await actor.mission(mission_id, Role.OPERATOR)
    await actor.ledger.write(await prepare(actor, mission_id, old, new))


async def prepare(
    actor: Actor, mission_id: str, old: list[AutonomyPolicy], new: list[AutonomyPolicy]
) -> Callable[[UnitOfWork], None]:
    """Check the policies, and return the change that saves them with its entry in the audit log."""
    before, after = ({_subject(mission_id, it): it for it in policies} for policies in (old, new))
    changes: list[tuple[Subject, AutonomyPolicy | None, AutonomyPolicy | None, History | None]] = []
    for subject in before | after:
        was, policy, history = before.get(subject), after.get(subject), None
        if policy and (was is None or (was.max_error, was.when) != (policy.max_error, policy.when)):
            history = await asyncio.to_thread(
                go_through, policy, await _checked_past(actor, mission_id, policy), 1
            )
            history.versions = _of_todays_code(actor, policy, history.versions)
        changes.append((subject, was, policy, history))

    def save_all(uow: UnitOfWork) -> None:
        store.check_unchanged(uow, {subject: was for subject, was, _, _ in changes})
        for subject, _, policy, history in changes:
            store.save(uow, subject, policy, history)
        audit.record(uow, actor.audit_entry("autonomy.set", mission_id, mission_id, **detail))

    detail = {"policies": [it.model_dump() for it in new], "was": [it.model_dump() for it in old]}
    return save_all


async def _checked_past(actor: Actor, mission_id: str, policy: AutonomyPolicy) -> list[PastAnswer]:
    """Return the past answers to a policy's question. Refuse a condition that cannot work on the latest."""
    await missions.agent(actor, policy.agent)
    answers = await actor.ledger.read(store.past_answers, _subject(mission_id, policy))
    try:
        if policy.when:
            await asyncio.to_thread(
                conditions.check, policy.when, [(it.form_schema, it.initial) for it in answers[-_LISTED:]]
            )
    except CaseworkError as error:
        raise Invalid.listing("The policy is not valid", [FieldError("when", str(error))]) from None
    return answers


def _subject(mission_id: str, policy: AutonomyPolicy) -> Subject:
    return Subject(mission_id, policy.agent, policy.question)


def _of_todays_code(
    actor: Actor, policy: AutonomyPolicy, versions: dict[str, Evidence]
) -> dict[str, Evidence]:
    agent = actor.workspace.registry.agents.get(policy.agent)
    return {
        name: it for name, it in versions.items() if agent and code_version_of(name) == agent.code_version
    }


def _standing(actor: Actor, policy: AutonomyPolicy, versions: dict[str, Evidence]) -> PolicyStanding:
    listed = [
        VersionStanding(
            version=version,
            automatic=known.shows_rate_below(policy.max_error),
            answered=known.answered,
            corrected=known.corrected,
            error_below=known.upper_bound(),
            answers_needed=known.answers_needed(policy.max_error),
        )
        for version, known in list(_of_todays_code(actor, policy, versions).items())[::-1][:_LISTED]
    ]
    return PolicyStanding(**dict(policy), automatic=any(it.automatic for it in listed), versions=listed)
