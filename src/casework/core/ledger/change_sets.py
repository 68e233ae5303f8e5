"""Describe what a commit has changed, and pass that on to the other processes on a PostgreSQL ledger."""

import json
import logging
import threading
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, fields
from typing import Any

from casework.core.ledger.database import Database
from casework.core.model import ids
from casework.core.model.errors import StorageError

log = logging.getLogger(__name__)

NEWS_FOR_PEOPLE = "messages"
"""A commit has this topic if there may be something new to notify people of."""

_IDS_PER_MESSAGE = 200
"""A notification in PostgreSQL takes up to 8,000 bytes, and this many ids fit."""
_RETRY_SECONDS = 0.25


@dataclass
class ChangeSet:
    """What one commit has changed. The sets hold job ids, unless their descriptions say otherwise."""

    changed: set[str] = field(default_factory=set)
    status_changed: set[str] = field(default_factory=set)
    """These jobs have a new status."""
    busy: set[str] = field(default_factory=set)
    """These jobs have become active."""
    woken: set[str] = field(default_factory=set)
    """These jobs have a case that needs a pass."""
    interrupted: set[str] = field(default_factory=set)
    """These jobs have passes under way that must end."""
    owner_changed: set[str] = field(default_factory=set)
    """These jobs have gained or lost an owner."""
    slices_wanted: set[str] = field(default_factory=set)
    """These are the names of slices that have work and no owner."""
    missions: set[str] = field(default_factory=set)
    """These are the ids of the missions in which anything changed."""
    topics: set[str] = field(default_factory=set)
    """Features name here what else has changed, so that their background tasks look for new work."""
    agents: bool = False
    """This is set if the agents that the ledger defines have changed."""
    missed: bool = False
    """This is set if notifications were lost, so that anything may have happened."""
    foreign: bool = False
    """This is set if another process made the commit."""
    ended: list[tuple[str, str]] = field(default_factory=list)
    """These are the ids and statuses of the jobs, cases and steps that ended.

    Other processes are not told of them.
    """
    agent_slugs: dict[str, str] = field(default_factory=dict, compare=False)
    """This has the agent of each job in which something ended. Other processes are not told of it."""
    id: str = field(default="", compare=False)
    """No other commit has this id. It is the new fence of the jobs that the commit changes."""
    turn: int = field(default=0, compare=False)
    """This counts the slices that the commit's process has wanted before. Runners take turns by it."""
    seconds: float = field(default=0, compare=False)
    """The commit took this long. Other processes are not told of it."""


class ChangeRelay:
    """Passes change sets between processes.

    They go out with their commit, so none is heard early or for a commit that failed.
    """

    def __init__(self, database: Database, hear: Callable[[ChangeSet], object]) -> None:
        self._database, self._hear, self._sender = database, hear, ids.new_id()
        self._closing = threading.Event()
        self._thread = threading.Thread(target=self._listen, name="casework-notices", daemon=True)
        self._thread.start()

    def close(self) -> None:
        self._closing.set()
        self._thread.join()

    def messages(self, changes: ChangeSet) -> Iterator[str]:
        told: dict[str, object] = dict.fromkeys(changes.topics, True)
        room, header = _IDS_PER_MESSAGE, {"id": changes.id, "turn": changes.turn}
        for name, value in (
            (it.name, getattr(changes, it.name)) for it in fields(changes) if it.name != "topics"
        ):
            left = list(value) if isinstance(value, set) else []
            told |= {name: True} if value is True else {}
            while left:
                told[name], left, room = left[:room], left[room:], room - len(left[:room])
                if not room:
                    yield json.dumps([self._sender, header | told])
                    told, room = {}, _IDS_PER_MESSAGE
        if told:
            yield json.dumps([self._sender, header | told])

    def _listen(self) -> None:
        while not self._closing.is_set():
            try:
                for message in self._database.listen(self._closing):
                    sender, told = ("", {"missed": True}) if message is None else json.loads(message)
                    if sender != self._sender:
                        self._hear(_change_set_from(told))
            except StorageError as error:
                log.debug("Notices cannot be heard: %s", error)
                self._closing.wait(_RETRY_SECONDS)


def _change_set_from(told: dict[str, Any]) -> ChangeSet:
    """Build a change set from another process's message. A newer release may say more than this one knows."""
    changes = ChangeSet(foreign=True)
    changes.topics = {name for name, value in told.items() if value is True} - vars(changes).keys()
    for name in told.keys() & vars(changes).keys():
        setattr(changes, name, set(told[name]) if isinstance(told[name], list) else told[name])
    return changes
