"""Read and store rules, and read the past steps to try them on."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from sqlalchemy import Connection, func, literal, select, update

from casework.core.ledger import bulk
from casework.core.ledger.changes import audit
from casework.core.ledger.columns import within
from casework.core.ledger.queries.common import matching, value
from casework.core.ledger.tables import cases, jobs, missions, steps
from casework.core.ledger.unit_of_work import UnitOfWork
from casework.core.model import ids, json_text
from casework.core.model.costs import WORKSPACE
from casework.core.model.errors import Conflict
from casework.features.rules.models import Rule, Rules
from casework.features.rules.tables import rulesets


class MissionRules(NamedTuple):
    """All that rules know of a mission, and the rules that hold in it."""

    number: int
    name: str
    metadata: str
    rules: list[tuple[str, Rule]]
    """Each rule comes with its scope."""


class PastStep(NamedTuple):
    id: str
    title: str
    effect: str | None
    arguments: str
    estimate: int | None
    cost: int
    unpriced: int
    result: str | None
    context: Sequence[str]
    """These are the step's mission, job and case, as `RuleContext` takes them."""


def ruleset(db: Connection, scope: str) -> Rules:
    row = db.execute(select(rulesets).where(rulesets.c.id == scope)).first()
    return Rules(rules=value(row.rules), revision=row.revision) if row else Rules(rules=[], revision=0)


def mission_rules(db: Connection, mission_id: str) -> MissionRules:
    mission = db.execute(select(missions).where(missions.c.id == mission_id)).one()
    rules = [(it, rule) for it in (WORKSPACE, f"missions/{mission_id}") for rule in ruleset(db, it).rules]
    return MissionRules(mission.policy, mission.name, mission.metadata, rules)


def past_steps(
    db: Connection, mission_id: str | None, most: int, *, items: bool, results: bool
) -> Iterator[PastStep]:
    """Yield the steps that came to the gate: the newest jobs first, and each job's steps in order."""
    query = (
        select(
            *(steps.c[name] for name in PastStep._fields[:7]),
            steps.c.result if results else literal(None),
            *(missions.c.id, missions.c.name, missions.c.metadata),
            *(jobs.c.title, jobs.c.agent, jobs.c.started_by),
            *(cases.c.id, cases.c.title, cases.c.lane, cases.c.metadata),
            cases.c.input if items else literal("null"),
        )
        .select_from(jobs.join(missions, missions.c.id == jobs.c.mission_id))
        .join(steps, within(steps.c.id, jobs.c.id))
        .join(cases, cases.c.id == func.substr(steps.c.id, 1, ids.CASE_ID_LENGTH))
        .where(steps.c.arguments.is_not(None))
    )
    shared = select(jobs.c.id).where(jobs.c.owner.is_(None))  # Threads are private.
    newest = matching(shared, {jobs.c.mission_id: mission_id}).order_by(jobs.c.id.desc())
    for job_id in db.scalars(newest.limit(most)).all():
        of_job = query.where(jobs.c.id == job_id).order_by(steps.c.id).limit(most)
        for row in db.execute(of_job.execution_options(yield_per=500)):
            most -= 1
            yield PastStep._make((*row[:8], row[8:]))
        if most <= 0:
            return


def save(uow: UnitOfWork, audit_entry: audit.AuditEntry, scope: str, new: Rules) -> Rules:
    """Replace the rules of a scope. The audit log gets the text of each new version."""
    old = ruleset(uow.db, scope)
    if new.revision not in (None, old.revision):
        raise Conflict(
            "Somebody has changed these rules meanwhile, so yours were not saved. Look at theirs first."
        )
    revision, before = (old.revision or 0) + 1, {rule.name: rule for rule in old.rules}
    rules = []
    for rule in new.rules:
        same = (
            rule.name in before
            and rule.model_copy(update={"version": before[rule.name].version}) == before[rule.name]
        )
        rules.append(before[rule.name] if same else rule.model_copy(update={"version": revision}))
    if rules == old.rules:
        return old
    stored = json_text.dump([rule.model_dump() for rule in rules])
    bulk.upsert(uow.transaction, rulesets, ("id", "revision", "rules"), [(scope, revision, stored)])
    uow.flush()
    bump = update(missions).values(policy=missions.c.policy + 1)
    uow.db.execute(
        bump if audit_entry.mission_id is None else bump.where(missions.c.id == audit_entry.mission_id)
    )
    uow.missions.reload()
    detail = {
        "revision": revision,
        "changed": [rule.model_dump(exclude={"version"}) for rule in rules if rule.version == revision],
        "removed": sorted(before.keys() - {rule.name for rule in rules}),
    }
    if replaced := [rule.model_dump(exclude={"version"}) for rule in old.rules if rule not in rules]:
        detail["was"] = replaced
    audit.record(uow, audit_entry._replace(detail=detail))
    return Rules(rules=rules, revision=revision)
