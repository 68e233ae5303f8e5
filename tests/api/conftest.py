import pytest


@pytest.fixture
def api(shared_server):
    return shared_server
