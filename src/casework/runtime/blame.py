"""Which failed steps made a case fail. A retry runs those again, and leaves handled failures as they are."""

from collections.abc import Iterator

from casework.ledger.rows import StepRow


class Blame:
    def __init__(self) -> None:
        self._raised: list[tuple[StepRow, BaseException]] = []
        self._unanswered: list[str] = []
        self._waves: dict[str, tuple[int, int]] = {}
        """By key. Steps share a wave if one task called them with no failure in between, as for `gather`."""

    def called(self, key: str, task: object) -> None:
        """The code has gone on to another step, so it dealt with the failures before."""
        self._unanswered.clear()
        self._waves[key] = id(task), len(self._raised)

    def note(self, step: StepRow, error: BaseException) -> None:
        self._raised.append((step, error))
        self._unanswered.append(step.id)

    def steps_behind(self, error: BaseException) -> list[str]:
        # An error that was being handled when this one arose counts only if nothing else explains it.
        waves = self._waves_of(error, with_context=False) or self._waves_of(error, with_context=True)
        # `gather` raises the first failure of a wave, and would raise the next one after a retry.
        found = {step.id for step, _ in self._raised if self._waves[step.key] in waves}
        return sorted({*found, *self._unanswered})

    def _waves_of(self, error: BaseException, *, with_context: bool) -> set[tuple[int, int]]:
        chain = set(_chain(error, with_context, set()))
        return {self._waves[step.key] for step, raised in self._raised if id(raised) in chain}


def _chain(error: BaseException | None, with_context: bool, seen: set[int]) -> Iterator[int]:
    while error is not None and id(error) not in seen:
        seen.add(id(error))
        yield id(error)
        for member in error.exceptions if isinstance(error, BaseExceptionGroup) else ():
            yield from _chain(member, with_context, seen)
        error = error.__cause__ or (error.__context__ if with_context else None)
