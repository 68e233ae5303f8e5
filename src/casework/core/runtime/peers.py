"""Say what a runner needs to know of the other runners on its ledger."""


class Peers:
    """The peers of a runner that is alone. Whichever runner owned a job before it is gone."""

    @property
    def count(self) -> int:
        """Return how many runners are at work, this one included."""
        return 1

    def is_our_turn(self, turn: int) -> bool:
        """Return whether this runner has that turn, when the runners take turns in a circle."""
        return True

    def has_gone(self, runner_id: str) -> bool:
        """Return whether a runner is known to be dead, or to have been silent for too long."""
        return True

    def is_in_another_pool(self, runner_id: str) -> bool:
        """Return whether a runner is at work at another address, where Restate looks after its jobs."""
        return False
