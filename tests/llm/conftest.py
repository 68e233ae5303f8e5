import pytest

from support.models import CLAUDE, GPT


@pytest.fixture(params=[CLAUDE, GPT])
def model(request):
    return request.param


@pytest.fixture(params=[True, False], ids=["streamed", "whole"])
def stream(request):
    return request.param
