"""Show each person only their part of a question.

The figures of the workspace's and the agents' budgets are for admins, and an outsider's link is for
operators.
"""

from collections.abc import Iterable

from casework.core.model.clock import to_micros
from casework.core.model.records import QuestionRecord, StepRecord
from casework.core.model.roles import Role
from casework.core.workspace.actor import Actor
from casework.features.inbox.links import url_of

_NOTICE = "A budget that spans all missions has too little left for this step. Only an admin can raise it."


def redact_questions(actor: Actor, questions: Iterable[QuestionRecord]) -> None:
    for question in questions:
        if question.least_role == "admin" and not actor.can(Role.ADMIN):
            question.notice, question.answer = _NOTICE, None
        is_live = (
            question.open and (at := question.link_expires_at) and to_micros(at) > actor.ledger.clock.now()
        )
        if question.sealed_link and is_live and actor.can(Role.OPERATOR):
            question.link = url_of(actor.workspace.url, actor.workspace.vault, question.sealed_link)


def redact_steps(actor: Actor, steps: Iterable[StepRecord]) -> None:
    redact_questions(actor, (step.question for step in steps if step.question))
