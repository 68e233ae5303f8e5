"""The list of the parts that plug into the core.

An extension point is a base class. A feature subclasses it, `app/extensions.py` lists an instance, and the
core asks for all the instances of the base class. The core therefore never imports a feature.
"""

from typing import Any, TypeVar

Point = TypeVar("Point")


class Extensions:
    """A fixed list of objects, which can be looked up by any of their classes."""

    def __init__(self, *parts: object) -> None:
        self.parts = parts
        self._by_point: dict[type, tuple[Any, ...]] = {}

    def all(self, point: type[Point]) -> tuple[Point, ...]:
        """Return the parts that are instances of `point`, in the order in which they were listed."""
        if point not in self._by_point:
            self._by_point[point] = tuple(part for part in self.parts if isinstance(part, point))
        return self._by_point[point]

    def one(self, point: type[Point]) -> Point:
        """Return the only part that is an instance of `point`."""
        if len(found := self.all(point)) != 1:
            raise LookupError(f"Exactly one {point.__name__} must be listed, and there are {len(found)}.")
        return found[0]
