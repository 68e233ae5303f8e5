import pytest

from support.assisting import Model
from support.chatting import Chat, declared
from support.models import scripted


@pytest.fixture
def model():
    return Model()


@pytest.fixture
def place(lite):
    """A test that needs both databases has a fixture of this name that gives `world`."""
    return lite


@pytest.fixture
async def begin(place, model):
    async def with_agent(files=None, before="", **settings):
        await place.load(declared(before, **settings) | (files or {}))
        return await Chat.begin(place)

    async with scripted(place, model):
        yield with_agent
        for word in model.replies:
            model.let_go(word)
