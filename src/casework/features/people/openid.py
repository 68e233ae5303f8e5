"""Sign in through an OpenID Connect provider: the code flow, with PKCE."""

import contextlib
import hmac
import os
from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import Any, Self

from casework.core.model.errors import SetupError, Unavailable, Unidentified

_NAMES = ("CASEWORK_OIDC_ISSUER", "CASEWORK_OIDC_CLIENT_ID", "CASEWORK_OIDC_CLIENT_SECRET")


class OpenIdProvider:
    def __init__(self, issuer: str, client_id: str, client_secret: str, callback: str) -> None:
        self._issuer, self._callback = issuer.rstrip("/"), callback
        self._client_id, self._client_secret = client_id, client_secret

    @classmethod
    def from_environment(cls, callback: str) -> Self | None:
        issuer, client_id, secret = given = [os.environ.get(name, "").strip() for name in _NAMES]
        if any(given) and not all(given):
            raise SetupError(
                f"{_NAMES[given.index('')]} is not set. OpenID Connect needs {', '.join(_NAMES)}."
            )
        return cls(issuer, client_id, secret, callback) if issuer else None

    async def begin(self) -> tuple[str, dict[str, str]]:
        """Return where to send the browser, and what it must bring back."""
        with self._explained():
            kept: dict[str, str] = await self._client.create_authorization_url(self._callback)
        return kept.pop("url"), kept

    async def finish(self, answer: Mapping[str, str], kept: Mapping[str, str]) -> tuple[str, str]:
        """Return the person's identity, and their email address if the provider vouches for it."""
        if not kept or not hmac.compare_digest(answer.get("state", "").encode(), kept["state"].encode()):
            raise Unidentified("This sign-in began in another browser, or too long ago. Try again.")
        if "code" not in answer:
            raise Unidentified(f"The provider did not sign you in: {answer.get('error', 'it gave no code')}.")
        with self._explained():
            token = await self._client.fetch_access_token(
                self._callback, code=answer["code"], code_verifier=kept["code_verifier"]
            )
            if (claims := await self._client.parse_id_token(token, kept["nonce"])) is None:
                raise Unidentified("The provider gave no ID token. Allow this client the scope `openid`.")
            about = claims if _has_verdict(claims) else await self._userinfo(token, claims)
        is_verified = about.get("email_verified", about.get("xms_edov")) in (True, "true", "1")
        return f"{claims['iss']} {claims['sub']}", str(about.get("email", "")) if is_verified else ""

    async def _userinfo(self, token: Mapping[str, Any], claims: Mapping[str, Any]) -> Mapping[str, Any]:
        """Ask for the claims that the ID token lacks. Okta says only here whether an address is verified."""
        if "userinfo_endpoint" not in await self._client.load_server_metadata():
            return claims
        about: Mapping[str, Any] = await self._client.userinfo(token={**token, "userinfo": claims})
        if about.get("sub") != claims["sub"]:
            raise Unidentified("The provider described another person than it signed in. Tell an admin.")
        return about

    @cached_property
    def _client(self) -> Any:
        # Authlib is slow to import, and most workspaces do not use it.
        from authlib.integrations.starlette_client import OAuth

        return OAuth().register(
            "provider",
            client_id=self._client_id,
            client_secret=self._client_secret,
            server_metadata_url=f"{self._issuer}/.well-known/openid-configuration",
            client_kwargs={"scope": "openid email", "code_challenge_method": "S256", "timeout": 15},
        )

    @contextlib.contextmanager
    def _explained(self) -> Iterator[None]:
        import httpx2
        from authlib.common.errors import AuthlibBaseError

        try:
            yield
        except AuthlibBaseError as error:
            raise Unidentified(
                f"The provider's answer was refused: {error}. Try again, or tell an admin."
            ) from None
        except (httpx2.HTTPError, ValueError, RuntimeError) as error:
            raise Unavailable(f"{self._issuer} cannot be used: {error}. Check {_NAMES[0]}.") from None


def _has_verdict(claims: Mapping[str, Any]) -> bool:
    """Return whether they give an address and say if it is verified.

    Microsoft Entra says that in `xms_edov`.
    """
    return "email" in claims and ("email_verified" in claims or "xms_edov" in claims)
