import pytest

from support.models import CLAUDE, GPT
from support.world import open_world


@pytest.fixture
async def lite(sqlite_ledger, tmp_path):
    """A `world` on SQLite alone, for what does not depend on the database."""
    async with open_world(sqlite_ledger, tmp_path / "outputs") as opened:
        yield opened


@pytest.fixture(params=[CLAUDE, GPT])
def model(request):
    return request.param


@pytest.fixture(params=[True, False], ids=["streamed", "whole"])
def stream(request):
    return request.param
