"""Waiting for a state, never for a duration."""

import asyncio
import time

import pytest


def eventually(probe, seconds=40, ignoring=()):
    """The first true value that `probe` gives."""
    deadline, last = time.monotonic() + seconds, None
    while time.monotonic() < deadline:
        try:
            if last := probe():
                return last
        except ignoring as error:
            last = error
        time.sleep(0.02)
    raise AssertionError(f"Still not so after {seconds} s: {last!r}")


async def soon(probe):
    """The same, without blocking the event loop."""
    return await asyncio.to_thread(eventually, probe)


def long(*values, **options):
    """Return a parameter of a test that runs only with `--long`."""
    return pytest.param(*values, marks=pytest.mark.long, **options)
