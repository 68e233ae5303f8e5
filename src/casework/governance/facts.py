"""What a rule can read, by dotted name. Running steps and backtests get their facts here, so they agree."""

import json
from typing import Any

from casework.governance.arguments import plain, readable
from casework.model import ids
from casework.model.money import NANOS

Facts = dict[str, Any]


def of_mission(mission_id: str, name: str, metadata: str) -> Facts:
    return {"mission.id": mission_id, "mission.name": name, "mission.metadata": plain(json.loads(metadata))}


def of_job(job_id: str, title: str, agent: str, started_by: str) -> Facts:
    return {"job.id": job_id, "job.title": title, "job.agent": agent, "job.started_by": started_by}


def of_case(case_id: str, title: str, lane: str, metadata: str, item: str) -> Facts:
    return {
        "case.id": "" if ids.is_root(case_id) else case_id,
        "case.title": title,
        "case.lane": lane,
        "case.metadata": plain(json.loads(metadata)),
        "case.item": plain(json.loads(item)),
    }


def of_step(
    title: str, effect: str | None, arguments: dict[str, Any], estimate: int | None, case_cost: int
) -> Facts:
    """`estimate` is None where it is unknown, which is not the same as a step that gives none."""
    facts = {"step.title": title, "step.effect": effect or "", "step.args": readable(arguments)}
    return (
        facts
        | {"case.cost": case_cost / NANOS}
        | ({} if estimate is None else {"step.estimate": estimate / NANOS})
    )


def of_result(result: str, cost: int, unpriced: int) -> Facts:
    return {"step.result": plain(json.loads(result))} | ({} if unpriced else {"step.cost": cost / NANOS})
