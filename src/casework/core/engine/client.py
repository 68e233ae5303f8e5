"""Calls to Restate's ingress and admin APIs."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple, Self

import httpx2
from pydantic import BaseModel

from casework.core.engine.service import HANDLER


class EngineError(Exception):
    """Restate did not take a request. The same one may work later."""


class Deployment(NamedTuple):
    id: str
    uri: str
    services: list[str]


class _Nodes:
    """The addresses of Restate's nodes. Any of them will do, and after one fails the next is used."""

    def __init__(self, clients: Sequence[httpx2.AsyncClient]) -> None:
        self.clients, self._at = clients, 0

    async def call(
        self, method: str, path: str, *, headers: Mapping[str, str] | None = None, json: object = None
    ) -> httpx2.Response:
        for left in reversed(range(len(self.clients))):
            at = self._at
            try:
                response = await self.clients[at].request(method, path, headers=headers, json=json)
                break
            except httpx2.HTTPError as error:
                self._at = (at + 1) % len(self.clients)
                if not (left and isinstance(error, httpx2.ConnectError | httpx2.ConnectTimeout)):
                    raise EngineError(f"{type(error).__name__}: {error}") from error
        if response.is_error:
            raise EngineError(f"{response.status_code} {response.text[:300]}")
        return response


class RestateClient:
    def __init__(self, ingress: Sequence[httpx2.AsyncClient], admin: Sequence[httpx2.AsyncClient]) -> None:
        self._ingress, self._admin = _Nodes(ingress), _Nodes(admin)

    @classmethod
    def over_sockets(cls, ingress: Path, admin: Path) -> Self:
        # No TLS is spoken here, and loading the certificates for it would slow the start.
        ways = (httpx2.AsyncHTTPTransport(uds=str(it), verify=False) for it in (ingress, admin))
        return cls(
            *(
                [httpx2.AsyncClient(transport=it, base_url="http://restate", timeout=10, trust_env=False)]
                for it in ways
            )
        )

    @classmethod
    def at(cls, ingress: Sequence[str], admin: Sequence[str]) -> Self:
        def client(url: str) -> httpx2.AsyncClient:
            timeout = httpx2.Timeout(10, connect=2)
            return httpx2.AsyncClient(
                base_url=url, timeout=timeout, trust_env=False, verify=url.startswith("https:")
            )

        return cls(list(map(client, ingress)), list(map(client, admin)))

    async def close(self) -> None:
        for client in (*self._ingress.clients, *self._admin.clients):
            await client.aclose()

    async def check(self) -> None:
        await self._ingress.call("GET", "/restate/health")

    async def send_job_loop(self, service: str, name: str, key: str, delay_ms: int = 0) -> None:
        path = f"/{service}/{name}/{HANDLER}/send" + (f"?delay={delay_ms}ms" if delay_ms > 0 else "")
        await self._ingress.call("POST", path, headers={"idempotency-key": key})

    async def send(self, service: str, key: str, handler: str, request: BaseModel) -> None:
        await self._ingress.call("POST", f"/{service}/{key}/{handler}/send", json=request.model_dump())

    async def call(self, service: str, key: str, handler: str, request: BaseModel | None = None) -> bytes:
        body = None if request is None else request.model_dump()
        return (await self._ingress.call("POST", f"/{service}/{key}/{handler}", json=body)).content

    async def deployments(self) -> list[Deployment]:
        found = (await self._admin.call("GET", "/deployments")).json()["deployments"]
        return [
            Deployment(it["id"], it.get("uri", "").rstrip("/"), [s["name"] for s in it["services"]])
            for it in found
        ]

    async def register(self, uri: str, headers: Mapping[str, str] | None = None) -> None:
        await self._admin.call(
            "POST", "/deployments", json={"uri": uri, "force": True, "additional_headers": headers}
        )

    async def move(self, deployment_id: str, uri: str, headers: Mapping[str, str] | None = None) -> None:
        """Give a deployment a new address, at which its invocations then go on."""
        change = {"uri": uri, "overwrite": True, "additional_headers": headers}
        await self._admin.call("PATCH", f"/deployments/{deployment_id}", json=change)

    async def remove(self, deployment_id: str) -> None:
        await self._admin.call("DELETE", f"/deployments/{deployment_id}?force=true")
