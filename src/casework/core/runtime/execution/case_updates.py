"""Change a case's title and metadata, as a step."""

import json
from collections.abc import Mapping
from typing import Any

from casework.core.ledger.changes import steps
from casework.core.ledger.rows import StepRow
from casework.core.model import json_text, limits
from casework.core.model.errors import AgentError
from casework.core.model.status import Status
from casework.core.model.text import clean_title
from casework.core.runtime.execution.names import Name
from casework.core.runtime.execution.passes import Pass
from casework.core.runtime.execution.waits import WaitingStep
from casework.core.runtime.values.codec import PLAIN

_EFFECT = "update_case"


class CaseUpdate(WaitingStep):
    """One call of `case.update`. Its result has the new values, and under `was` those before them."""

    def __init__(
        self, run: Pass, name: Name, *, title: str | None, metadata: Mapping[str, Any] | None
    ) -> None:
        super().__init__(run, name)
        if not (title is None or (isinstance(title, str) and clean_title(title))):
            raise AgentError(f"`title` of case.update must be text that is not empty, not {title!r:.80}.")
        if not (metadata is None or isinstance(metadata, Mapping)):
            raise AgentError(f"`metadata` of case.update must be a mapping, not {metadata!r:.80}.")
        self._title, self._metadata = title, metadata

    async def outcome(self, step: StepRow | None) -> None:
        run = self.run
        if step is None:
            await run.check_open()
            was = {"title": run.claim.title, "metadata": json.loads(run.claim.metadata)}
            given = json.loads(PLAIN.store("The case's metadata", dict(self._metadata or {}), run.mask).json)
            title = clean_title(run.mask.text(self._title or run.claim.title))
            metadata = json_text.dump(merged := json.loads(run.claim.metadata) | given)
            limits.check_size(
                "A case's metadata", len(metadata.encode()), limits.METADATA_BYTES, "Keep less in it."
            )
            result = json_text.dump({"title": title, "metadata": merged, "was": was})
            step = run.new_step(
                self.name,
                "",
                status=Status.COMPLETED,
                effect=_EFFECT,
                attempts=1,
                ended_at=run.now(),
                result=result,
            )
            run.steps[step.key] = step
            _show(run, json.loads(result))
            with run.supervisor.busy():
                await run.write(steps.update_case, step, title, metadata)
        else:
            _show(run, json.loads(step.result or "{}"))


def rewind(run: Pass) -> None:
    """Let a later pass begin with the title and the metadata that the first pass began with."""
    updates = (it for it in run.steps.values() if it.effect == _EFFECT and it.arguments is None)
    if (first := next(updates, None)) is not None:
        _show(run, json.loads(first.result or "{}")["was"])


def _show(run: Pass, values: dict[str, Any]) -> None:
    run.claim = run.claim._replace(title=values["title"], metadata=json_text.dump(values["metadata"]))
    run.rule_context = None
