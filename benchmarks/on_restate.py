"""The bare Restate SDK, with one `ctx.run` for each step, on the server that Casework manages.

Usage: on_restate.py async FOLDER
"""

import asyncio
import logging
import socket
import sys
from collections.abc import Awaitable
from pathlib import Path

import httpx2
import restate
import uvloop
from workload import STEPS, measure_behind_http

from casework.cli.hosting import restate_server
from casework.core.engine.child import RestateChild
from casework.core.engine.client import EngineError, RestateClient
from casework.core.engine.http_server import serving

service = restate.Service("Work")


async def nothing(number: int) -> int:
    return number


@service.handler()
async def case(ctx: restate.Context, plan: list[int]) -> int:
    number, steps = plan
    return sum([await ctx.run_typed("step", nothing, number=number) for _ in range(steps)])


@service.handler()
async def job(ctx: restate.Context, cases: int) -> int:
    calls = [ctx.service_call(case, [number, STEPS]) for number in range(cases)]
    return sum([await it for it in calls])


async def main(child: RestateChild, listener: socket.socket) -> None:
    async def result(method: str, path: str, body: object = None) -> int:
        return int((await ingress.request(method, path, json=body)).text)

    async def accept(number: int) -> Awaitable[int]:
        sent = (await ingress.post("/Work/case/send", json=[number, 1])).json()
        return result("GET", f"/restate/invocation/{sent['invocationId']}/attach")

    client = RestateClient.over_sockets(child.socket("ingress"), child.socket("admin"))
    way = httpx2.AsyncHTTPTransport(uds=str(child.socket("ingress")))
    ingress = httpx2.AsyncClient(transport=way, base_url="http://restate", timeout=600, trust_env=False)
    async with serving(restate.app([service]), listener, http="zttp", http2=True):
        while True:
            try:
                await client.register(f"http://127.0.0.1:{listener.getsockname()[1]}")
                break
            except EngineError:
                await asyncio.sleep(0.1)
        await measure_behind_http(lambda cases: result("POST", "/Work/job", cases), accept)


logging.getLogger("restate").setLevel(logging.CRITICAL)
with RestateChild(restate_server(), Path(sys.argv[2])) as server:
    uvloop.run(main(server, socket.create_server(("127.0.0.1", 0))))
