"""Write what an agent is told when its worker ends."""

from casework.core.model.conversation import LlmRequest, Result
from casework.core.model.status import Status
from casework.kinds.chat.compaction import as_text
from casework.kinds.chat.models import UPDATE_CHECKLIST, WorkerRecord

_FINDINGS_TOKENS = 4_000


def report_on(worker: WorkerRecord) -> str:
    """Return the worker's last message, and whatever else the agent should know."""
    parts = [worker.result or ""] if worker.status == Status.COMPLETED else _so_far(worker)
    if worker.files:
        parts.append(f"Files that it wrote: {', '.join(dict.fromkeys(it.name for it in worker.files))}")
    if worker.dropped:
        listed = "".join(f"\n- {it.name}: {it.reason}" for it in worker.dropped)
        parts.append(
            f"These were dropped, so it worked without them. Tell the person if that matters.{listed}"
        )
    return "\n\n".join(parts)


def _so_far(worker: WorkerRecord) -> list[str]:
    parts = [f"The worker did not finish. Its status is {worker.status}. {worker.error}"]
    if worker.checklist:
        parts.append("Its checklist:" + "".join(f"\n- {it.status}: {it.text}" for it in worker.checklist))
    if worker.result:
        parts.append(f"What it had said:\n{worker.result}")
    names = {call.id: call.name for said in worker.transcript for call in said.calls}
    found = [
        Result(call_id="", name=name, text=said.text)
        for said in worker.transcript
        if (name := names.get(said.call_id or "", UPDATE_CHECKLIST)) != UPDATE_CHECKLIST and not said.failed
    ]
    if found:
        parts.append(
            "What its tools had found:\n"
            + as_text([LlmRequest(role="user", results=found)], _FINDINGS_TOKENS)
        )
    return parts
