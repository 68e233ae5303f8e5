"""Work out which failed steps made a case fail.

A retry runs those again, and leaves handled failures as they are.
"""

from collections.abc import Iterable, Iterator

from casework.core.ledger.rows import StepRow


class FailureTracker:
    def __init__(self) -> None:
        self._raised: list[tuple[StepRow, BaseException]] = []
        self._unanswered: list[str] = []
        self._waves: dict[str, tuple[int, int]] = {}
        """This gives each step's wave by its key.

        Steps share a wave if one task called them with no failure in between, as `gather` does.
        """

        self._timers: dict[str, list[BaseException]] = {}
        """This has each asyncio timer that has fired, with the cancellations that followed from it."""
        self._unanswered_timers: list[str] = []
        self._given_up: list[str] = []

    def called(self, key: str, task: object) -> None:
        """Note that the code has gone on to another step, which means that it has dealt with the failures
        before.
        """
        self._unanswered.clear()
        self._unanswered_timers.clear()
        self._waves[key] = id(task), len(self._raised)

    def note(self, step: StepRow, error: BaseException) -> None:
        self._raised.append((step, error))
        self._unanswered.append(step.id)

    def note_timer(self, key: str) -> None:
        self._timers[key] = []
        self._unanswered_timers.append(key)

    def note_cancellation(self, cause: str | None, error: BaseException) -> None:
        if cause in self._timers:
            self._timers[cause].append(error)

    def forget_on_retry(self, keys: Iterable[str]) -> None:
        self._given_up += keys

    def calls_behind(self, error: BaseException) -> list[str]:
        """Return the keys of the timers and cancelled calls that made the case fail. A retry forgets them."""
        chain = set(_chain(error, not self._waves_of(error, with_context=False), set()))
        timed_out = (key for key, errors in self._timers.items() if chain & set(map(id, errors)))
        return [*timed_out, *self._unanswered_timers, *self._given_up]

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
