"""Explain a provider's error: its reason, the next move, and whether it may be billed."""

import re

from pydantic_ai import exceptions

from casework.core.model.errors import ModelError
from casework.core.model.masking import Mask
from casework.core.model.text import clean
from casework.llm.call_settings import Advice
from casework.llm.provider_config import Provider

# Local servers, gateways, Gemini and Bedrock say it in words alone. "Request too large" is OpenAI's 429 for a
# request that is larger than the account's whole allowance for a minute.
_TOO_LONG = re.compile(
    r"context[ _](length|size|window)|(prompt|input) is too long|input token count|request too large",
    re.IGNORECASE,
)
_FILTERED = ("content_filter", "content_policy_violation")


def explain(provider: Provider, model: str, error: exceptions.ModelAPIError, advice: Advice) -> ModelError:
    status = getattr(error, "status_code", None)
    words = clean(Mask([provider.key or ""]).text(_words(error.body) or error.message), 1_000).rstrip(".")
    said = f"{provider.name}:{model} " + (f"answered {status}: {words}." if status else f"failed: {words}.")
    if isinstance(error, exceptions.ModelQuotaExceededError):
        return ModelError(f"{said} Check the credit and the limits of the account.", "rejected")
    if status in (401, 403) or isinstance(error, exceptions.ModelAuthenticationError):
        return ModelError(f"{said} Check {provider.key_setting}.", "rejected")
    if status == 404:
        return ModelError(f"{said} {advice.no_model}, and {provider.address_setting}.", "rejected")
    if error.provider_error_code in _FILTERED:
        return ModelError(f"{said} Check the prompt, and the provider's content filter.", "refused")
    if (
        status == 413
        or isinstance(error, exceptions.ModelContextWindowExceededError)
        or _TOO_LONG.search(words)
    ):
        return ModelError(f"{said} {advice.too_long}", "too_long")
    if is_rejection(error):
        about_reasoning = re.search("reasoning|effort|thinking", words, re.IGNORECASE)
        return ModelError(f"{said} {advice.reasoning if about_reasoning else advice.rejected}", "rejected")
    if status is None and not error.in_stream:
        said += f" If this lasts, check {provider.address_setting}."
    return ModelError(said, "unavailable")


def is_rejection(error: exceptions.ModelAPIError) -> bool:
    """Return whether the same request would fail again."""
    status = getattr(error, "status_code", None) or 500
    is_ours = status < 500 and status not in (408, 409, 429) and not error.in_stream
    return is_ours or isinstance(error, exceptions.ModelRequestRejectedError)


def may_be_billed(error: exceptions.ModelAPIError) -> bool:
    """Return whether a failed request may be billed. It is not if it never arrived or was turned away."""
    if isinstance(error, exceptions.ModelHTTPError | exceptions.ModelRequestRejectedError):
        return False
    return getattr(error, "phase", None) not in ("pool", "connect")


def _words(body: object) -> str:
    """Return the message in an error's body. Gemini wraps its error in a list."""
    while isinstance(body, dict | list) and body:
        if isinstance(body, list):
            body = body[0]
        else:
            names = ("error", "Error", "message", "Message", "detail")
            body = next(filter(None, map(body.get, names)), str(body))
    return " ".join(str(body or "").split())
