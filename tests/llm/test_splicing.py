"""A request is the same whether its history is encoded anew or put together from earlier ones."""

import pytest

from casework.llm import splicing, translation
from casework.testing import Fault, Reply
from support.models import CLAUDE, GPT, NEWEST_GPT, asking, scripted


def echo(text: str) -> str:
    return text


def script():
    for number in range(9):
        calls = [("echo", {"text": f'é "{number}"'}), ("absent", {})][: number % 2 + 1]
        yield from [Fault(503)] * (number == 5)
        yield Reply("Aside" * (number % 3), calls=calls, thinking=["Hm", None][: number % 3])
    yield "Done"


@pytest.mark.parametrize("name", [CLAUDE, GPT, NEWEST_GPT, "local:any"])
async def test_the_bodies_are_the_same_and_the_sdk_gets_few_messages(lite, monkeypatch, name):
    sizes, outgoing, bodies = [], translation.outgoing, []
    monkeypatch.setattr(translation, "outgoing", lambda it: sizes.append(len(it)) or outgoing(it))

    for latest in (1_000, splicing._LATEST_REPLIES):
        monkeypatch.setattr(splicing, "_LATEST_REPLIES", latest)
        async with scripted(lite, script()) as provider:
            job = await lite.run(asking(model=name, instructions="Be brief.", tools=[echo], thinking=True))
        assert job.result == ["Done"]
        bodies.append([request.body for request in provider.requests])

    assert bodies[0] == bodies[1]
    assert (sizes[10], sizes[-1]) == (19, 19 if name == NEWEST_GPT else 7)
