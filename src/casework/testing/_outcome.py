"""Define the outcome that a test gets back."""

import json
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Any

from casework.core.ledger.queries.common import PageRequest
from casework.core.ledger.queries.replay import outcome_of
from casework.core.model import ids, limits
from casework.core.model.records import CaseDetail, QuestionRecord, StepRecord
from casework.core.model.status import Status
from casework.core.runtime.api.agent import Agent
from casework.core.runtime.api.mail import OutgoingMail
from casework.core.runtime.project.definition import definition_of
from casework.features.files import service as files
from casework.features.inbox import service as inbox
from casework.features.inbox.store import InboxFilter
from casework.features.jobs import service as jobs
from casework.features.jobs.case_queries import CaseFilter
from casework.features.resources.store import everything
from casework.testing._harness import Harness

EVERYTHING = PageRequest(limit=limits.CASES_PER_JOB)


@dataclass(frozen=True)
class Outcome:
    """A job that went as far as it could. Cases and steps have the fields that the JSON API gives them."""

    status: Status
    result: Any
    """This is what the job function returned, as its annotated type."""
    error: str | None
    cost: Decimal | None
    """This is None if all of the cost is unknown."""
    counts: dict[Status, int]
    cases: list[CaseDetail] = field(repr=False)
    steps: list[StepRecord] = field(repr=False)
    """These are the steps of the job's own function."""
    unanswered: list[QuestionRecord] = field(repr=False)
    contents: dict[str, bytes] = field(repr=False)
    """This has each output's content, by its id."""
    resources: dict[str, list[Any]] = field(repr=False)
    """This has the rows of each of the agent's resources, as their model."""
    warnings: list[str] = field(default_factory=list)
    """These say what was accepted, but may not do what the agent's author meant."""
    mails: list[OutgoingMail] = field(default_factory=list, repr=False)
    """These are the mails that `case.send_mail` would have sent."""

    def outputs(self, type: str) -> list[bytes]:
        """Return the contents of the outputs of one type, in the order of their cases."""
        steps = [*self.steps, *(step for case in self.cases for step in case.steps)]
        return [self.contents[output.id] for step in steps for output in step.outputs if output.type == type]


async def outcome_after(harness: Harness, agent: Agent, job_id: str) -> Outcome:
    owner = harness.owner
    job, found, after = await jobs.detail(owner, job_id), [], None
    while True:
        state = await jobs.state(owner, job_id, CaseFilter(), PageRequest(after, limits.PAGE_ITEMS))
        found += state.cases
        if (after := state.next) is None:
            break
    steps = [*job.steps, *(step for case in found for step in case.steps)]
    contents = {o.id: (await files.content(owner, o.id)).read() for step in steps for o in step.outputs}
    root, codec = await owner.ledger.read(outcome_of, ids.root_id(job_id)), definition_of(agent).job.result
    result = (
        None
        if root.result is None or job.holds_arrivals
        else codec.load("The result", root.result, root.exact_result)
    )
    unanswered = (await inbox.listing(owner, InboxFilter(), EVERYTHING)).items
    rows = {
        name: [
            shape.load(json.loads(row))
            for row in (await owner.ledger.read(everything, job.mission_id, name)).values()
        ]
        for name, shape in definition_of(agent).resources.items()
    }
    warnings = [it.text for it in job.warnings]
    return Outcome(
        job.status,
        result,
        job.error,
        job.cost,
        job.counts,
        found,
        job.steps,
        unanswered,
        contents,
        rows,
        warnings,
    )
