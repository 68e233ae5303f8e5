"""Which failed steps made a case fail. A retry runs those again, and leaves handled failures as they are."""

from collections.abc import Iterator


class Blame:
    def __init__(self) -> None:
        self._raised: list[tuple[str, BaseException]] = []
        self._unanswered: list[str] = []

    def note(self, step_id: str, error: BaseException) -> None:
        self._raised.append((step_id, error))
        self._unanswered.append(step_id)

    def move_on(self) -> None:
        """The code has gone on to another step, so it dealt with the failures before."""
        self._unanswered.clear()

    def steps_behind(self, error: BaseException) -> list[str]:
        # An error that was being handled when this one arose counts only if nothing else explains it.
        found = self._among(error, with_context=False) or self._among(error, with_context=True)
        return sorted({*found, *self._unanswered})

    def _among(self, error: BaseException, *, with_context: bool) -> list[str]:
        chain = set(_chain(error, with_context, set()))
        return [step_id for step_id, raised in self._raised if id(raised) in chain]


def _chain(error: BaseException | None, with_context: bool, seen: set[int]) -> Iterator[int]:
    while error is not None and id(error) not in seen:
        seen.add(id(error))
        yield id(error)
        for member in error.exceptions if isinstance(error, BaseExceptionGroup) else ():
            yield from _chain(member, with_context, seen)
        error = error.__cause__ or (error.__context__ if with_context else None)
