"""Tables of limits."""

import pytest

from casework.core.model import limits


def limit(name, *more):
    """A row whose test gets the limit's name first."""
    return pytest.param(name, *more, id=name, marks=pytest.mark.limit(name))


def lowered(name, monkeypatch, to=40):
    """The limit itself if a test can reach it quickly, and otherwise `to`, which takes its place."""
    if getattr(limits, name) > (limits.MIB if name.endswith("_BYTES") else 1_000):
        monkeypatch.setattr(limits, name, to)
    return getattr(limits, name)
