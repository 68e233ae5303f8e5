"""Bring the alerts in line with what has ended and with what is wrong now."""

import contextlib

from sqlalchemy import Connection

from casework.core.ledger.queries import missions
from casework.core.ledger.queries.common import AnyRow
from casework.core.ledger.unit_of_work import UnitOfWork
from casework.core.model.errors import Invalid
from casework.core.runtime.values.settings import workspace_form
from casework.core.workspace.periodic import PeriodicTask
from casework.core.workspace.workspace import Workspace
from casework.features.alerts import conditions, failures, store
from casework.features.alerts.hooks import ENDINGS
from casework.features.alerts.models import AlertSettings, Group, Trouble
from casework.features.notifications.sending import channels_turned_on
from casework.features.notifications.store import Channels
from casework.features.triggers.trigger import declarations


class WatchForTrouble(PeriodicTask):
    every_seconds, topic = 15, ENDINGS
    pause_seconds = 1

    async def run(self, workspace: Workspace) -> None:
        ledger, turned_on = workspace.ledger, {}
        with contextlib.suppress(Invalid):  # Sending reports that, and the home page still shows the alerts.
            turned_on = await channels_turned_on(workspace)
        channels = list(turned_on)
        event_channels = [it.name for it, settings in turned_on.items() if it.wants_events(settings.filled)]
        while await ledger.read(failures.has_news):
            await ledger.write(failures.take_in, channels, event_channels)
        settings: AlertSettings = (await workspace.settings(workspace_form(AlertSettings))).filled
        declared = {
            it.id: await ledger.read(missions.named, it.mission_name) if it.agent else None
            for it in await declarations(workspace)
        }
        # The conditions are looked for in a read, so that no commit waits for that.
        seen, wanted = await ledger.read(_seen_and_wanted, ledger.clock.now(), settings, declared)
        if seen.keys() != wanted.keys() or any(_differs(seen[group], it) for group, it in wanted.items()):
            await ledger.write(_bring_in_line, channels, seen, wanted)


def _seen_and_wanted(
    db: Connection, now: int, settings: AlertSettings, declared: dict[str, str | None]
) -> tuple[dict[Group, AnyRow], dict[Group, Trouble | None]]:
    """Return the open alerts, and those that should be open. One that stays as it is has None."""
    seen = store.open_alerts(db)
    staying = [
        group
        for group, it in seen.items()
        if group.kind == "job_failed" and not failures.is_over(db, it, now)
    ]
    return seen, {**dict.fromkeys(staying), **conditions.current(db, now, settings, declared)}


def _differs(alert: AnyRow, trouble: Trouble | None) -> bool:
    return trouble is not None and not store.columns_of(trouble).items() <= alert._asdict().items()


def _bring_in_line(
    uow: UnitOfWork, channels: Channels, seen: dict[Group, AnyRow], wanted: dict[Group, Trouble | None]
) -> None:
    if store.open_alerts(uow.db) != seen:  # Another process has been quicker.
        return
    for group in seen.keys() - wanted.keys():
        store.resolve(uow, channels, seen[group])
    for group, trouble in wanted.items():
        if trouble and group not in seen:
            store.raise_alert(uow, channels, group, trouble)
        elif trouble and _differs(seen[group], trouble):
            store.change(uow, seen[group], changed_at=uow.now, **store.columns_of(trouble))
