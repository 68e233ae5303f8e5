"""Plugs the policies into the asking and answering of questions."""

import asyncio
import json
from functools import partial

from casework.core.ledger.rows import QuestionRow, StepRow
from casework.core.ledger.unit_of_work import UnitOfWork
from casework.core.model.errors import CaseworkError
from casework.core.model.fields import document_field
from casework.core.model.records import Terms
from casework.core.runtime.execution.passes import Pass
from casework.core.runtime.project import recorded_forms
from casework.core.runtime.project.versions import code_version_of
from casework.core.workspace.periodic import PeriodicTask
from casework.core.workspace.workspace import Workspace
from casework.features.autonomy import conditions, store
from casework.features.autonomy.store import Subject
from casework.features.inbox.deputy import Asking, Deputy


class EarnedAutonomy(Deputy, PeriodicTask):
    every_seconds = 10

    async def asking(self, run: Pass, step: StepRow, question: QuestionRow, usual: Asking) -> Asking:
        if question.kind != "question" or question.outside or question.initial is None:
            return usual
        subject = Subject(run.claim.job.mission_id, run.claim.job.agent, step.title)
        if (policy := await run.read(store.policy_for, subject)) is None:
            return usual
        if not await asyncio.to_thread(
            conditions.is_met, policy.when, question.form_schema, question.initial
        ):
            return usual
        return partial(store.ask_or_answer, usual, subject, policy, _as_answer(run, question))

    def answered(self, uow: UnitOfWork, step_id: str, has_changed: bool) -> None:
        store.count_answer(uow, step_id, has_changed)

    async def run(self, workspace: Workspace) -> None:
        """Tell people of a deploy without waiting for the new code's first question."""
        for subject, version in await workspace.ledger.read(store.automatic_versions):
            agent = workspace.registry.agents.get(subject.agent)
            if agent is not None and agent.code_version != code_version_of(version):
                await workspace.ledger.write(store.end_for_new_version, subject, version)


def _as_answer(run: Pass, question: QuestionRow) -> str | None:
    """Return the suggestion as an answer, or None if a person has to see it whatever the policy says."""
    schema, initial = json.loads(question.form_schema), json.loads(question.initial or "{}")
    editor = document_field(schema) if question.document_id else None
    if Terms.model_validate_json(question.terms or "{}").by or (editor and editor.name not in initial):
        return None
    # After a failed attempt, a fallback may have answered, of which the evidence says nothing.
    if any(it.settings_digest and it.failures for it in run.steps.values()):
        return None
    try:
        return recorded_forms.accept(run.registry, "The suggestion", question.form_name, schema, initial)
    except CaseworkError:
        return None
