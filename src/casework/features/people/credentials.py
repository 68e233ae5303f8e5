"""Make and check the secrets that let people in."""

import asyncio
import contextlib
import hashlib
import secrets
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import TYPE_CHECKING, Annotated, Literal

from pydantic import AfterValidator, SecretStr

from casework.core.model import ids, limits
from casework.core.model.clock import DAY
from casework.core.workspace.workspace import Workspace
from casework.features.people.tables import Credential

if TYPE_CHECKING:
    from argon2 import PasswordHasher


SHORTEST_PASSWORD = 10


def _long_enough(password: SecretStr) -> SecretStr:
    if not SHORTEST_PASSWORD <= len(password) <= limits.PASSWORD_CHARS:
        raise ValueError(f"A password has {SHORTEST_PASSWORD} to {limits.PASSWORD_CHARS:,} characters")
    return password


Password = Annotated[SecretStr, AfterValidator(_long_enough)]

_HASHING = ThreadPoolExecutor(2, thread_name_prefix="casework-password")  # Each hash takes 64 MiB.


def new_credential(
    workspace: Workspace,
    kind: Literal["session", "token", "invitation"],
    person_id: str,
    days: int | None,
    name: str = "",
) -> tuple[str, Credential]:
    """Make a new secret, and return it together with the row that is stored for it."""
    secret = f"cw{kind[0]}_{secrets.token_urlsafe(32)}"
    expires_at = None if days is None else workspace.ledger.clock.now() + days * DAY
    return secret, Credential(ids.new_id(), digest(secret), kind, person_id, name, expires_at)


def digest(secret: str) -> str:
    """Hash a secret that we made. Since it is random, a fast hash is enough."""
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()


async def hash_password(password: str) -> str:
    return await asyncio.wrap_future(_HASHING.submit(lambda: _hasher().hash(password)))


async def is_password(password: str, stored: str | None) -> bool:
    """Check a password.

    This takes as long without a stored hash, so the time does not tell who has an account.
    """

    def verify() -> bool:
        from argon2.exceptions import VerificationError

        if stored is None:
            _hasher().hash(password)
            return False
        with contextlib.suppress(VerificationError):
            return _hasher().verify(stored, password)
        return False

    return await asyncio.wrap_future(_HASHING.submit(verify))


@cache
def _hasher() -> "PasswordHasher":
    from argon2 import PasswordHasher

    return PasswordHasher()
