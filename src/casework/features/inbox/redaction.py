"""Keep the figures of the workspace's and the agents' budgets from people who are not admins."""

from collections.abc import Iterable

from casework.core.model.records import QuestionRecord, StepRecord
from casework.core.model.roles import Role
from casework.core.workspace.actor import Actor

_NOTICE = "A budget that spans all missions has too little left for this step. Only an admin can raise it."


def redact_questions(actor: Actor, questions: Iterable[QuestionRecord]) -> None:
    for question in questions:
        if question.least_role == "admin" and not actor.can(Role.ADMIN):
            question.notice, question.answer = _NOTICE, None


def redact_steps(actor: Actor, steps: Iterable[StepRecord]) -> None:
    redact_questions(actor, (step.question for step in steps if step.question))
