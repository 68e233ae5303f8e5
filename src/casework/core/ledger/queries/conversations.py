"""Read what was said to models, and by them."""

from sqlalchemy import Connection, select

from casework.core.ledger.columns import span, within
from casework.core.ledger.queries.common import found
from casework.core.ledger.tables import exchanges, steps
from casework.core.model import conversation, ids
from casework.core.model.conversation import LlmRequest, Message, Reply

_OF_CASE = select(exchanges.c.step_id, exchanges.c.messages).where(within(exchanges.c.step_id))


def exchanges_of(db: Connection, case_id: str) -> dict[str, str]:
    return dict(db.execute(_OF_CASE, span(case_id)).all())


def history(db: Connection, step_id: str) -> list[Message]:
    """Return the whole conversation that a model call is part of, in a state from which it can go on.

    Whatever ended it, each tool call in it has exactly one result.
    """
    first = db.scalar(select(exchanges.c.first_step_id).where(exchanges.c.step_id == step_id))
    case_id = ids.case_of(found(first, "model call at step", step_id))
    rows = db.execute(
        _OF_CASE.where(exchanges.c.first_step_id == first).order_by(exchanges.c.step_id), span(case_id)
    ).all()
    messages = conversation.usable(message for row in rows for message in conversation.load(row.messages))
    return [*messages, *results_of_last(db, rows[-1].step_id, messages)]


def results_of_last(db: Connection, step_id: str, messages: list[Message]) -> list[Message]:
    """If the messages end in tool calls that this step made, return the message with those calls' results."""
    if not (messages and isinstance(last := messages[-1], Reply) and last.calls):
        return []
    # The digest of a tool's step is the id of the step that called it, and its key ends in its place.
    made = select(steps.c.key, steps.c.status, steps.c.result, steps.c.error).where(
        within(steps.c.id, ids.case_of(step_id)),
        steps.c.digest == step_id,
        steps.c.key.regexp_match(r"\.\d+$"),
    )
    records = {int(key.rpartition(".")[2]): record for key, *record in db.execute(made)}
    results = [
        conversation.result_of(call, *records.get(number, (None, None, None)))
        for number, call in enumerate(last.calls, 1)
    ]
    return [LlmRequest(role="user", results=results)]
