"""Make the link by which somebody without an account answers one question."""

import hashlib
import secrets
from typing import Any

from casework.core.model import limits
from casework.core.model.clock import DAY
from casework.core.model.vault import Vault


def new_link(vault: Vault, now: int, due_at: int | None) -> dict[str, Any]:
    """Return the columns of a question for a new link. It works at least until the question is due."""
    token = secrets.token_urlsafe(24)
    return {
        "link_digest": digest_of(token),
        "link_token": vault.seal(token),
        "link_expires_at": expiry(now, due_at),
        "link_mailed": None,
    }


def expiry(now: int, due_at: int | None) -> int:
    return max(now + limits.LINK_DAYS * DAY, due_at or 0)


def digest_of(token: str) -> str:
    return hashlib.sha256(token.encode(errors="replace")).hexdigest()


def url_of(console_url: str, vault: Vault, sealed: str) -> str | None:
    return f"{console_url}/ask/{token}" if (token := vault.open(sealed)) else None
