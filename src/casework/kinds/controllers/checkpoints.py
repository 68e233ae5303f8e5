"""A controller's rule checkpoints, in the gate's terms."""

import contextlib
import hashlib
from collections.abc import Sequence
from typing import Annotated, Any

from pydantic import Field

from casework.core.model import limits
from casework.core.model.errors import Invalid
from casework.core.model.masking import Mask
from casework.core.model.money import to_dollars, to_nanos
from casework.core.model.records import Phase
from casework.core.runtime.values.forms import checked
from casework.kinds.controllers.contract_fields import ContractModel, TheirId
from casework.kinds.controllers.gate import arrival_of
from casework.kinds.controllers.masking import hide
from casework.kinds.controllers.report_models import Checkpoint, Verdict, digest_of
from casework.kinds.controllers.store.checkpoints import CheckpointRequest

PATH = "/api/v1/rule-checkpoints/"


class Posted(ContractModel, defer_build=False):
    occurrence_id: TheirId
    phase: Phase
    snapshot_hash: str
    job_id: TheirId
    case_id: TheirId
    step_id: TheirId
    context: dict[str, Any] = {}
    secret_refs: Annotated[list[TheirId], Field(max_length=limits.FORM_FIELDS)] = []


class Paused(ContractModel):
    """The detail of the outbox item that tells a controller how a pause has ended."""

    checkpoint: Checkpoint
    digest: str


def snapshot_hash(job_id: str) -> str:
    """Return the hash of a job's rule snapshot.

    It never changes, though the rules are not frozen: a new rule holds from the next checkpoint.
    """
    return hashlib.sha256(job_id.encode()).hexdigest()


def arrival_for(posted: Posted, declared_secrets: Sequence[str], mask: Mask) -> CheckpointRequest:
    references = [*posted.secret_refs, *declared_secrets]
    context = hide(
        mask.value(posted.context),
        references,
        "",
        "context.",
        "step.",
        "step.payload.",
        "job.fields.",
        "case.metadata.",
    )
    step = context["step"] if isinstance(context.get("step"), dict) else {}
    values = (step["payload"] if isinstance(step.get("payload"), dict) else {}) | context
    named = {
        name: it for name in ("title", "effect") if isinstance(it := step.get(name) or context.get(name), str)
    }
    spending = "estimate" if posted.phase == "before" else "cost"
    with contextlib.suppress(Invalid, KeyError):
        named[spending] = str(to_dollars(to_nanos(context[spending])))
    own = posted.model_dump(include={"case_id", "step_id", "occurrence_id", "phase"})
    asked = checked(Checkpoint, own | named | {"args" if posted.phase == "before" else "result": values})
    arrival = arrival_of(asked, digest_of(posted.context))
    return arrival._replace(
        outbox_item=Paused(checkpoint=arrival.checkpoint, digest=arrival.digest).model_dump_json()
    )


def answer_for(job_id: str, arrival: CheckpointRequest, verdict: Verdict) -> dict[str, Any]:
    return {
        "checkpoint_id": f"{verdict.step_id}-{arrival.checkpoint.phase}",
        "status": verdict.decision,
        "snapshot_hash": snapshot_hash(job_id),
        "input_hash": arrival.digest,
    }
