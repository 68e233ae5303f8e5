"""Sign a webhook call as Standard Webhooks describes, and check that and the other usual signatures."""

import base64
import binascii
import contextlib
import hashlib
import hmac
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from casework.core.model import ids, json_text, limits
from casework.core.model.clock import SECOND
from casework.core.model.errors import Unidentified
from casework.core.runtime.project.triggers import Signature


def signature(secret: str, message_id: str, timestamp: str, body: bytes) -> str:
    key = secret.encode()
    if secret.startswith("whsec_"):
        with contextlib.suppress(binascii.Error, ValueError):
            key = base64.b64decode(secret.removeprefix("whsec_") + "==")
    digest = hmac.digest(key, f"{message_id}.{timestamp}.".encode() + body, "sha256")
    return f"v1,{base64.b64encode(digest).decode()}"


def is_signed(secret: str, message_id: str, timestamp: str, body: bytes, signatures: str) -> bool:
    """Return whether one of the signatures is right. A sender that is changing its secret gives several."""
    return _is_among(signature(secret, message_id, timestamp, body), signatures.split())


class Call(NamedTuple):
    """One call of a webhook. The names of its headers are in lower case."""

    headers: Mapping[str, str]
    body: bytes


def verified_id(call: Call, scheme: Signature, secret: str, now: int) -> str:
    """Return the sender's id for a call, by which a repeat is known.

    If the call is not signed, this raises `Unidentified` with a message for operators.
    """
    return _SCHEMES[scheme](call, secret, now)


class TooOld(Unidentified):
    """The signature is right, but its time is not. Only a sender who has the secret is told this."""


def _standard(call: Call, secret: str, now: int) -> str:
    message_id, timestamp, given = (_header(call, f"webhook-{it}") for it in ("id", "timestamp", "signature"))
    _require(is_signed(secret, message_id, timestamp, call.body, given), "webhook-signature")
    _check_time(timestamp, now, "webhook-timestamp")
    return message_id


def _github(call: Call, secret: str, now: int) -> str:
    right = "sha256=" + hmac.digest(secret.encode(), call.body, "sha256").hex()
    _require(_is_among(right, [_header(call, "x-hub-signature-256")]), "x-hub-signature-256")
    return call.headers.get("x-github-delivery") or right


def _stripe(call: Call, secret: str, now: int) -> str:
    pairs = [it.strip().partition("=")[::2] for it in _header(call, "stripe-signature").split(",")]
    timestamp = dict(pairs).get("t", "")
    right = hmac.digest(secret.encode(), f"{timestamp}.".encode() + call.body, "sha256").hex()
    _require(_is_among(right, (value for name, value in pairs if name == "v1")), "stripe-signature")
    _check_time(timestamp, now, "stripe-signature")
    event = json_text.parse("The body", call.body)
    return str((isinstance(event, dict) and event.get("id")) or hashlib.sha256(call.body).hexdigest())


def _token(call: Call, secret: str, now: int) -> str:
    kind, _, given = call.headers.get("authorization", "").partition(" ")
    if kind.lower() == "basic":
        with contextlib.suppress(ValueError):
            given = base64.b64decode(given).decode().partition(":")[2]
    others = (call.headers.get(it, "") for it in ("x-webhook-token", "x-gitlab-token"))
    if not _is_among(secret, [given, *others]):
        raise Unidentified("The token in `authorization` or `x-webhook-token` is missing or wrong.")
    return call.headers.get("idempotency-key") or call.headers.get("webhook-id") or ids.new_id()


_SCHEMES = {"standard": _standard, "github": _github, "stripe": _stripe, "token": _token}


def _header(call: Call, name: str) -> str:
    if not (value := call.headers.get(name)):
        raise Unidentified(f"The call has no header `{name}`. Check how the sender signs.")
    return value


def _is_among(right: str, given: Iterable[str]) -> bool:
    return any(hmac.compare_digest(right.encode(), it.encode()) for it in given)


def _require(is_right: bool, header: str) -> None:
    if not is_right:
        raise Unidentified(
            f"The signature in `{header}` is wrong. Check that the sender has the same secret."
        )


def _check_time(timestamp: str, now: int, header: str) -> None:
    sent_at = int(timestamp) if timestamp.isdecimal() and len(timestamp) < 20 else 0
    if abs(now / SECOND - sent_at) > limits.WEBHOOK_MINUTES * 60:
        raise TooOld(
            f"The call's {header} is more than {limits.WEBHOOK_MINUTES} minutes from now. "
            "Sign each attempt anew, with the time in seconds."
        )
