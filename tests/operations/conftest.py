import pytest

from support.agents import office


@pytest.fixture
def mission_id(world):
    """Of a world that has the office agent."""
    world.bench.deploy([office.agent])
    return world.workspace.default_mission_id
