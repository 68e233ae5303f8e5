"""Encrypting secrets with a key that is kept apart from the ledger."""

import base64
import hashlib
import hmac

from cryptography.fernet import Fernet, InvalidToken


class Vault:
    def __init__(self, key: str) -> None:
        self._key = key.encode()
        self._fernet = Fernet(base64.urlsafe_b64encode(hashlib.sha256(key.encode()).digest()))

    def derive(self, purpose: str) -> bytes:
        """32 bytes that follow from the key, and tell nothing of it."""
        return hmac.digest(self._key, purpose.encode(), "sha256")

    def seal(self, text: str) -> str:
        return self._fernet.encrypt(text.encode()).decode()

    def open(self, sealed: str, seconds: int | None = None) -> str | None:
        """None if another key sealed it, or it was sealed more than `seconds` ago."""
        try:
            return self._fernet.decrypt(sealed.encode(errors="replace"), seconds).decode()
        except InvalidToken:
            return None
