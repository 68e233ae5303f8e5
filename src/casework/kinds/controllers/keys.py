"""Make what a controller checks or decrypts: our workspace tokens, and its agents' parameters."""

import base64
import hashlib
import os
import time
from collections.abc import Mapping
from typing import Any

from cryptography.exceptions import UnsupportedAlgorithm
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import padding, rsa
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes
from cryptography.hazmat.primitives.padding import PKCS7

from casework.core.model import json_text
from casework.core.model.errors import Invalid
from casework.core.model.vault import Vault

ISSUER = "casework"

_TOKEN_SECONDS = 300


class Signer:
    """Signs workspace tokens.

    Its key is derived from the secrets key, so it is stored nowhere and changes with that one.
    """

    def __init__(self, vault: Vault) -> None:
        keys = map(Ed25519PrivateKey.from_private_bytes, vault.derive("workspace tokens"))
        self._keys = {hashlib.sha256(it.public_key().public_bytes_raw()).hexdigest()[:16]: it for it in keys}

    def public_keys(self) -> dict[str, Any]:
        """Return the public keys as a JWKS."""
        from jwt.algorithms import OKPAlgorithm

        public = {name: OKPAlgorithm.to_jwk(it.public_key(), as_dict=True) for name, it in self._keys.items()}
        return {"keys": [it | {"kid": name, "alg": "EdDSA", "use": "sig"} for name, it in public.items()]}

    def token(self, claims: Mapping[str, Any]) -> str:
        import jwt

        name, key = next(iter(self._keys.items()))
        return jwt.encode(
            {**claims, "iss": ISSUER, "exp": int(time.time()) + _TOKEN_SECONDS}, key, "EdDSA", {"kid": name}
        )


def audience_of(controller_id: str) -> str:
    """Return the audience of a controller's tokens.

    It has our id for the controller, since its own is new at each start.
    """
    return f"supervaizer-server:{controller_id}"


def encrypted_for(public_key: str, text: str) -> str:
    """Encrypt a text by the contract: an AES key under RSA-OAEP, then the IV and the text under AES-CBC."""
    try:
        theirs = serialization.load_pem_public_key(public_key.encode())
    except (ValueError, UnsupportedAlgorithm):
        theirs = None
    if not isinstance(theirs, rsa.RSAPublicKey):
        raise Invalid("The controller registered no RSA `public_key`, so it cannot be sent its parameters.")
    key, iv, padder = os.urandom(32), os.urandom(16), PKCS7(128).padder()
    wrapped = theirs.encrypt(key, padding.OAEP(padding.MGF1(hashes.SHA256()), hashes.SHA256(), None))
    cipher = Cipher(algorithms.AES(key), modes.CBC(iv)).encryptor()
    sealed = cipher.update(padder.update(text.encode()) + padder.finalize()) + cipher.finalize()
    return base64.b64encode(wrapped + iv + sealed).decode()


def parameters_for(public_key: str, values: Mapping[str, str]) -> str:
    return encrypted_for(public_key, json_text.dump([{"name": k, "value": v} for k, v in values.items()]))
