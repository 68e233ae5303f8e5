"""Judge a reported step by the rules and budgets that hold for any other."""

import json
from typing import Any

from casework.core.ledger.hooks import GateRequest
from casework.core.ledger.ledger import Ledger
from casework.core.model.arguments import plain_arguments, to_keep, without_secrets
from casework.core.model.costs import MaxCost
from casework.core.model.money import to_nanos
from casework.core.runtime.execution.facts import Facts, RuleContext
from casework.core.runtime.execution.gate import Gate, Rulebook
from casework.kinds.controllers.report_models import Checkpoint, Verdict
from casework.kinds.controllers.store import checkpoints
from casework.kinds.controllers.store.checkpoints import CheckpointRequest, StepAtGate


def arrival_of(asked: Checkpoint, digest: str, outbox_item: str | None = None) -> CheckpointRequest:
    masked = {"args": plain_arguments(asked.args), "result": without_secrets(asked.result)}
    return CheckpointRequest(asked.model_copy(update=masked), digest, outbox_item)


async def decide(
    ledger: Ledger,
    gate: Gate,
    mission_id: str,
    job_id: str,
    arrival: CheckpointRequest,
    *,
    insist: bool = True,
) -> Verdict:
    """Judge a step. Asking again changes nothing, and tells how a pause has ended."""
    asked, rulebook = arrival.checkpoint, gate.known(mission_id)
    if isinstance(standing := await ledger.write(checkpoints.arrive, job_id, arrival, insist), Verdict):
        return standing
    arguments = asked.args or json.loads(standing.step.arguments or "{}")
    standing = standing._replace(step=standing.step._replace(arguments=to_keep(arguments)))
    max_cost = MaxCost(None if asked.estimate is None else to_nanos(asked.estimate))
    rulebook = rulebook or await gate.load(mission_id, None)
    while True:
        gate_request = GateRequest(
            rulebook.revision,
            _judge(rulebook, mission_id, standing, arrival, arguments, max_cost),
            max_cost,
            None,
        )
        if isinstance(
            verdict := await ledger.write(
                checkpoints.cross, job_id, arrival, to_keep(arguments), gate_request
            ),
            Verdict,
        ):
            return verdict
        rulebook = await gate.load(mission_id, rulebook)


def _judge(
    rulebook: Rulebook,
    mission_id: str,
    standing: StepAtGate,
    arrival: CheckpointRequest,
    arguments: dict[str, Any],
    max_cost: MaxCost,
) -> object | None:
    phase, step = arrival.checkpoint.phase, standing.step
    if phase not in rulebook.phases:
        return None
    context = RuleContext(mission_id, rulebook.mission_name, rulebook.mission_metadata, *standing.context)
    estimate = max_cost.cost or step.estimate or 0
    facts = Facts(
        context,
        step.title,
        step.effect,
        arguments,
        estimate,
        standing.case_cost,
        standing.cost,
        step.result or "null",
    )
    return rulebook.judge(phase, facts, step, arrival.digest)
