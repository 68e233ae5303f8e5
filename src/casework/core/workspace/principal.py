"""Who is acting, and what they may see and do."""

from dataclasses import dataclass

from casework.core.model.errors import Forbidden
from casework.core.model.roles import Role


@dataclass(frozen=True)
class Principal:
    id: str
    email: str
    """What the record calls them. Unlike a name, it is theirs alone."""
    name: str
    role: Role
    missions: frozenset[str] | None
    """The ids of those that they see. None is all."""

    def sees(self, mission_id: str) -> bool:
        return self.missions is None or mission_id in self.missions

    def require(self, role: Role) -> None:
        if not self.role.covers(role):
            raise Forbidden(f"This needs the role {role}, and yours is {self.role}. Ask an admin.")


OWNER = Principal("owner", "owner", "Owner", Role.ADMIN, None)
"""The holder of the workspace's own token, who needs no account."""
