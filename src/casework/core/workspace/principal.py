"""Say who is acting, and what they may see and do."""

from dataclasses import dataclass

from casework.core.model.errors import Forbidden
from casework.core.model.roles import Role


@dataclass(frozen=True)
class Principal:
    id: str
    email: str
    """The record calls the person by this address. Unlike a name, it is theirs alone."""
    name: str
    role: Role
    missions: frozenset[str] | None
    """These are the ids of the missions that the person sees. None stands for all of them."""

    def sees(self, mission_id: str) -> bool:
        return self.missions is None or mission_id in self.missions

    def require(self, role: Role) -> None:
        if not self.role.covers(role):
            raise Forbidden(f"This needs the role {role}, and yours is {self.role}. Ask an admin.")


OWNER = Principal("owner", "owner", "Owner", Role.ADMIN, None)
"""This is the holder of the workspace's own token, who needs no account."""
