"""The key with which Restate signs its requests, so that nothing else can call the runner."""

from pathlib import Path

from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

_BASE58 = "123456789ABCDEFGHJKLMNPQRSTUVWXYZabcdefghijkmnopqrstuvwxyz"


def ensure_key(path: Path) -> Ed25519PrivateKey:
    """Read the key, or make a new one. Nothing stored depends on it."""
    try:
        key = serialization.load_pem_private_key(path.read_bytes(), password=None)
    except (FileNotFoundError, ValueError):
        key = None
    if not isinstance(key, Ed25519PrivateKey):
        key = Ed25519PrivateKey.generate()
        path.touch(mode=0o600)
        pem, pkcs8 = serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8
        path.write_bytes(key.private_bytes(pem, pkcs8, serialization.NoEncryption()))
    return key


def public_key(path: Path) -> str:
    """Return the public half of the key, in the form that the Restate SDK takes."""
    raw = ensure_key(path).public_key().public_bytes_raw()
    number, digits = int.from_bytes(raw), ""
    while number:
        number, digit = divmod(number, 58)
        digits = _BASE58[digit] + digits
    return "publickeyv1_" + "1" * (len(raw) - len(raw.lstrip(b"\0"))) + digits
