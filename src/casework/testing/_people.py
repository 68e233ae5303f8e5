"""The people who answer a test's questions."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from casework.core.model.roles import Role
from casework.core.workspace.actor import Actor
from casework.features.groups import service as groups
from casework.features.groups.models import GroupEdit
from casework.features.people import service as people
from casework.features.people.service import NewPerson
from casework.features.people.sessions import principal_of


@dataclass(frozen=True)
class Answer:
    """An answer that a particular person gives. `by` is their email address."""

    values: Any
    by: str


class Reviewers:
    """Makes each person a reviewer of the mission when a test first names them."""

    def __init__(self, owner: Actor, mission_id: str) -> None:
        self._owner, self._mission_id = owner, mission_id
        self._actors = {owner.who.email: owner}

    async def actor(self, address: str) -> Actor:
        if (address := address.lower()) not in self._actors:
            new = NewPerson(email=address, role=Role.REVIEWER, mission_ids=[self._mission_id])
            person = (await people.invite(self._owner, new)).person
            self._actors[address] = Actor(self._owner.workspace, principal_of(person))
        return self._actors[address]

    async def add_groups(self, members_by_name: Mapping[str, Iterable[str]]) -> None:
        for name, members in members_by_name.items():
            addresses = [(await self.actor(it)).who.email for it in members]
            await groups.save(self._owner, name, GroupEdit(members=addresses))
