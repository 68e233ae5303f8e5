"""Sends reminders and escalations when they are due."""

from casework.core.ledger.change_sets import NEWS_FOR_PEOPLE
from casework.core.workspace.periodic import PeriodicTask
from casework.core.workspace.workspace import Workspace
from casework.features.approvals import store


class FollowUps(PeriodicTask):
    topic = NEWS_FOR_PEOPLE

    async def run(self, workspace: Workspace) -> int | None:
        due_at = await workspace.ledger.read(store.next_follow_up)
        if due_at is not None and due_at <= workspace.ledger.clock.now():
            await workspace.ledger.write(store.follow_up)
        return due_at
