"""Encrypt secrets with a key that is kept apart from the ledger."""

import base64
import hashlib
import hmac

from cryptography.fernet import Fernet, InvalidToken, MultiFernet


class Vault:
    """Encrypts with `key`, and also decrypts what was encrypted with the `older` keys."""

    def __init__(self, key: str, *older: str) -> None:
        self._keys = [it.encode() for it in (key, *older)]
        self._fernet = MultiFernet(
            Fernet(base64.urlsafe_b64encode(hashlib.sha256(it).digest())) for it in self._keys
        )

    def derive(self, purpose: str) -> list[bytes]:
        """Return, for each key, 32 bytes that follow from it and reveal nothing about it."""
        return [hmac.digest(it, purpose.encode(), "sha256") for it in self._keys]

    def seal(self, text: str) -> str:
        return self._fernet.encrypt(text.encode()).decode()

    def open(self, sealed: str, seconds: int | None = None) -> str | None:
        """Decrypt a text. Return None if another key encrypted it, or if that was more than `seconds` ago."""
        try:
            return self._fernet.decrypt(sealed.encode(errors="replace"), seconds).decode()
        except InvalidToken:
            return None
