"""Sign a webhook call, and check a signature, as Standard Webhooks describes."""

import base64
import binascii
import contextlib
import hmac


def signature(secret: str, message_id: str, timestamp: str, body: bytes) -> str:
    key = secret.encode()
    if secret.startswith("whsec_"):
        with contextlib.suppress(binascii.Error, ValueError):
            key = base64.b64decode(secret.removeprefix("whsec_") + "==")
    digest = hmac.digest(key, f"{message_id}.{timestamp}.".encode() + body, "sha256")
    return f"v1,{base64.b64encode(digest).decode()}"


def is_signed(secret: str, message_id: str, timestamp: str, body: bytes, signatures: str) -> bool:
    """Return whether one of the signatures is right. A sender that is changing its secret gives several."""
    right = signature(secret, message_id, timestamp, body).encode()
    return any(hmac.compare_digest(right, given.encode()) for given in signatures.split())
