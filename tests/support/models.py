"""Running one model call against the scripted provider."""

import contextlib

from casework.llm.settings import ModelSettings
from casework.testing import ScriptedProvider
from support.world import single

CLAUDE, GPT, NEWEST_GPT = "anthropic:claude-haiku-4-5", "openai:gpt-5.2", "openai:gpt-6-luna"
LOCAL = {
    "type": "openai",
    "base_url": "http://127.0.0.1:1/v1",
    "prices": {"priced": {"input": 3, "output": 15}},
}


@contextlib.asynccontextmanager
async def scripted(world, script, **every_provider):
    """The test fails if the provider had to reject a request."""
    providers = {"anthropic": every_provider, "openai": every_provider, "local": LOCAL | every_provider}
    with ScriptedProvider(script) as provider:
        world.harness.call_models_at(provider, ModelSettings(providers=providers))
        yield provider
        await world.harness.providers.close()
    rejections = [request.rejection for request in provider.requests if request.rejection]
    assert not rejections, rejections


def asking(prompt="Hello?", **options):
    async def ask(case, item):
        return await case.llm("Ask", prompt, **options)

    return single(ask)
