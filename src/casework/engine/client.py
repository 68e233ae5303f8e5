"""Calls to Restate's ingress and admin APIs."""

from pathlib import Path

import httpx2
from pydantic import BaseModel

from casework.engine.service import HANDLER, ONCE, SERVICE


class EngineError(Exception):
    """Restate did not take a request. The same one may work later."""


class RestateClient:
    def __init__(self, ingress: Path, admin: Path) -> None:
        self._ingress, self._admin = _over_socket(ingress), _over_socket(admin)

    async def close(self) -> None:
        await self._ingress.aclose()
        await self._admin.aclose()

    async def send_shift(self, name: str, delay_ms: int = 0) -> None:
        await _call(
            self._ingress,
            "POST",
            f"/{SERVICE}/{name}/{HANDLER}/send" + (f"?delay={delay_ms}ms" if delay_ms > 0 else ""),
            headers={"idempotency-key": ONCE},
        )

    async def send(self, service: str, key: str, handler: str, request: BaseModel) -> None:
        await _call(self._ingress, "POST", f"/{service}/{key}/{handler}/send", json=request.model_dump())

    async def call(self, service: str, key: str, handler: str, request: BaseModel | None = None) -> bytes:
        body = None if request is None else request.model_dump()
        return (await _call(self._ingress, "POST", f"/{service}/{key}/{handler}", json=body)).content

    async def redirect(self, uri: str) -> bool:
        """Make `uri` the runner's address for the shifts that began at another. False if it already is."""
        deployments = (await _call(self._admin, "GET", "/deployments")).json()["deployments"]
        elsewhere = [found["id"] for found in deployments if found["uri"].rstrip("/") != uri]
        for name in elsewhere:
            await _call(self._admin, "PATCH", f"/deployments/{name}", json={"uri": uri, "overwrite": True})
        return bool(elsewhere)

    async def register(self, uri: str) -> None:
        await _call(self._admin, "POST", "/deployments", json={"uri": uri, "force": True})


def _over_socket(path: Path) -> httpx2.AsyncClient:
    # No TLS is spoken here, and loading the certificates for it would slow the start.
    transport = httpx2.AsyncHTTPTransport(uds=str(path), verify=False)
    return httpx2.AsyncClient(transport=transport, base_url="http://restate", timeout=10, trust_env=False)


async def _call(
    client: httpx2.AsyncClient,
    method: str,
    path: str,
    *,
    headers: dict[str, str] | None = None,
    json: object = None,
) -> httpx2.Response:
    try:
        response = await client.request(method, path, headers=headers, json=json)
    except httpx2.HTTPError as error:
        raise EngineError(f"{type(error).__name__}: {error}") from error
    if response.is_error:
        raise EngineError(f"{response.status_code} {response.text[:300]}")
    return response
