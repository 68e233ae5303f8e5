"""Run the tool loop, in which a model is called until it gives an answer in place of tool calls."""

import asyncio
import itertools
from collections.abc import Awaitable
from typing import Any, NamedTuple, Protocol

from casework.core.model import limits
from casework.core.model.conversation import LlmRequest, Message, Part, Reply, Result, usable
from casework.core.model.errors import ModelError
from casework.llm.call_settings import ANSWER_TOOL, CallSettings
from casework.llm.exchange import tool_calls


class Turn(NamedTuple):
    said: list[Message]
    """These are the messages as they were really sent and received, which for a recorded call may be under
    older code.
    """
    answer: Any


class Steps(Protocol):
    """Makes each call a durable step, and gives the recorded outcome of one that has been made."""

    def ask(self, turn: int, history: list[Message], request: LlmRequest) -> Awaitable[Turn]: ...

    def use(self, number: int, call: Part) -> Awaitable[Result]:
        """Run one tool call of the latest reply. Whatever goes wrong with the tool is a result too."""


async def converse(
    steps: Steps,
    call_settings: CallSettings,
    history: list[Message],
    request: LlmRequest,
    max_turns: int | None,
    *,
    together: bool = True,
) -> Any:
    """Ask, and run the tools that the model calls, until it answers. Those of one reply run `together`."""
    history = list(history)
    for turn in itertools.islice(itertools.count(1), max_turns):
        said, answer = await steps.ask(turn, history, request)
        history += usable(said)
        if not (isinstance(reply := history[-1], Reply) and (calls := tool_calls(call_settings, reply))):
            return answer
        if turn != max_turns:
            results = (_result(steps, call_settings, number, call) for number, call in enumerate(calls, 1))
            done = await asyncio.gather(*results) if together else [await it for it in results]
            request = LlmRequest(role="user", results=done)
    raise ModelError(
        f"The model still calls tools after {max_turns:,} turns. Raise max_turns, or make the task smaller.",
        "too_many_turns",
    )


def _result(steps: Steps, call_settings: CallSettings, number: int, call: Part) -> Awaitable[Result]:
    async def declined(why: str) -> Result:
        return Result(
            call_id=call.call_id, name=call.name, text=f"This call was not made. {why}", failed=True
        )

    if number > limits.TOOL_CALLS:
        return declined(f"One reply may make {limits.TOOL_CALLS} calls.")
    if call.name == ANSWER_TOOL and call_settings.answer is not None:
        return declined("Give your answer alone, once you have the other results.")
    return steps.use(number, call)
