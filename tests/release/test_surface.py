"""A program that was written against a release keeps working."""

import pytest

from support import surface


def test_nothing_that_was_released_is_gone_and_all_that_is_new_is_recorded():
    recorded, current = surface.recorded(), surface.current()

    assert surface.breaks(recorded, current) == []
    assert current - recorded == set(), "Run `.venv/bin/python tests/support/surface.py`."


@pytest.mark.parametrize(
    ("changed", "breaks"),
    [
        (lambda title, retries=0, *, timeout=None: None, False),
        (lambda title="", retries=0: None, False),
        (lambda title: None, True),
        (lambda name, retries=0: None, True),
        (lambda title, *, retries=0: None, True),
        (lambda title, retries=1: None, True),
        (lambda title, retries=0, *, timeout: None, True),
    ],
)
def test_a_change_to_a_function_is_told_from_an_addition(changed, breaks):
    old, new = (set(surface.of_function("step", it)) for it in (lambda title, retries=0: None, changed))

    assert bool(surface.breaks(old, new)) == breaks


@pytest.mark.parametrize(
    ("change", "breaks"),
    [
        ({"properties": {"a": {"type": "string"}, "b": {}}}, False),
        ({"properties": {"a": {"type": "integer"}}}, True),
        ({"properties": {"a": {"type": "string", "maxLength": 3}}}, True),
        ({"required": ["a"]}, True),
    ],
)
def test_a_change_to_a_body_is_told_from_an_addition(change, breaks):
    def facts(more):
        body = {"content": {"application/json": {"schema": {"properties": {"a": {"type": "string"}}} | more}}}
        paths = {"/": {"post": {"requestBody": body, "responses": {}}}}
        return set(surface.of_api({"paths": paths, "components": {"schemas": {}}}))

    assert bool(surface.breaks(facts({}), facts(change))) == breaks
