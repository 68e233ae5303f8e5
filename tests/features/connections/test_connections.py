"""Steps reach outside services through connections."""

import asyncio
import base64
import json
import sys
import threading
import time
from urllib.parse import parse_qs, urlsplit

import httpx2
import psutil
import pytest

from casework import current_step, testing
from casework.core.ledger.changes import throttles
from casework.core.model.clock import SECOND, Clock
from casework.core.model.errors import Conflict, Invalid
from casework.core.runtime.execution.throttle import Throttle
from casework.core.runtime.project.project_file import ProjectSettings
from casework.features.connections import service
from casework.features.connections.models import Connection
from casework.tools.builtin.web import HttpRequestTool
from casework.tools.steps import ToolForModel
from support.listener import free_port, listening
from support.scene import LOOPBACK
from support.server import ROOT
from support.waiting import eventually
from support.workflows import write_files
from support.world import over

OAUTH = {"type": "oauth2", "client_id_env": "ERP_ID", "client_secret_env": "ERP_SECRET"}


class Erp:
    """It gives out tokens of which only the latest works, and echoes the credentials that it gets."""

    def __init__(self):
        self.grants, self.seen, self.refusals, self.busy, self.busiest = [], [], [], 0, 0
        self.lock, self.seconds = threading.Lock(), 0

    def answer(self, request, body):
        if request.path == "/token":
            self.grants.append({name: it[0] for name, it in parse_qs(body.decode()).items()})
            number = len(self.grants)
            return 200, {
                "access_token": f"token-{number}",
                "refresh_token": f"again-{number}",
                "expires_in": 600,
            }
        given = request.headers["authorization"]
        with self.lock:
            self.seen.append((request.path, given))
            self.busy += 1
            self.busiest = max(self.busiest, self.busy)
        time.sleep(self.seconds)
        with self.lock:
            self.busy -= 1
        if self.refusals:
            return self.refusals.pop(0)
        return 401 if self.grants and given != f"Bearer token-{len(self.grants)}" else 200, {"echo": given}


@pytest.fixture
def erp(monkeypatch):
    monkeypatch.setenv("ERP_ID", "casework")
    monkeypatch.setenv("ERP_SECRET", "hush-hush")
    erp = Erp()
    with listening(erp.answer) as erp.url:
        yield erp


def declare(world, erp, **settings):
    if settings.get("auth", {}).get("type") == "oauth2":
        settings["auth"] = settings["auth"] | {"token_url": f"{erp.url}/token"}
    world.harness.settings = ProjectSettings(connections={"erp": {"base_url": f"{erp.url}/api", **settings}})
    world.harness.deploy([])


def fetch(path="/bookings"):
    return current_step().client("erp").get(path).raise_for_status().json()


async def fetch_async():
    return (await current_step().async_client("erp").get("/bookings")).raise_for_status().json()


async def call(case, item):
    return await case.step("Call", fetch_async if item % 2 else fetch, timeout=30)


@pytest.mark.parametrize(
    ("auth", "sent"),
    [
        ({"type": "bearer", "token_env": "ERP_SECRET"}, "Bearer hush-hush"),
        (
            {"type": "basic", "username_env": "ERP_ID", "password_env": "ERP_SECRET"},
            f"Basic {base64.b64encode(b'casework:hush-hush').decode()}",
        ),
        (OAUTH, "Bearer token-1"),
    ],
)
async def test_credentials_are_sent_and_never_recorded(lite, erp, auth, sent):
    declare(lite, erp, auth=auth)
    job = await lite.run(over([0, 1], call))
    assert erp.seen == [("/api/bookings", sent)] * 2
    assert ["[secret]" in it["echo"] for it in job.result] == [True, True]


async def test_a_token_is_fetched_once_for_all_and_again_when_it_expires_or_is_refused(world, erp):
    declare(world, erp, auth=OAUTH)
    for grants, change in (
        (1, lambda: None),
        (2, lambda: world.harness.skip_to(world.harness.clock.now() + 600 * SECOND)),
        (4, lambda: erp.grants.append("revoked")),
    ):
        change()
        assert ((await world.run(over(range(6), call))).counts["completed"], len(erp.grants)) == (6, grants)


async def test_another_host_gets_no_credentials(lite, erp):
    declare(lite, erp, auth={"type": "bearer", "token_env": "ERP_SECRET"})
    with listening(Erp().answer) as other:

        async def work(case, item):
            return await case.step("Call", fetch, other)

        assert (await lite.run(over([0], work))).result == [{"echo": None}]


async def test_no_more_requests_are_under_way_than_its_concurrency(world, erp):
    erp.seconds = 0.03
    declare(world, erp, concurrency=2)
    assert ((await world.run(over(range(10), call))).counts["completed"], erp.busiest) == (10, 2)


async def test_requests_are_spaced_and_a_429_holds_all_of_them_back(world, erp):
    declare(world, erp, rate="1/min")
    erp.refusals = [(429, {}, {"retry-after": "1000"})]
    began = world.harness.clock.now()
    assert ((await world.run(over(range(4), call, concurrency=1))).counts["completed"], len(erp.seen)) == (
        4,
        5,
    )
    assert 1_000 + 3 * 60 < (world.harness.clock.now() - began) / SECOND < 1_000 + 3 * 60 / 0.8 + 60


@pytest.mark.slow
async def test_the_wait_for_a_turn_does_not_count_against_a_steps_timeout(lite, erp, monkeypatch):
    monkeypatch.setattr(lite.harness.clock, "sleep", Clock().sleep)
    declare(lite, erp, rate="1/3s")

    async def work(case, item):
        return await case.step("Call", fetch_async, timeout=3, once=True)

    assert (await lite.run(over(range(2), work))).counts["completed"] == 2


async def test_the_slot_of_a_dead_runner_is_freed(world):
    await world.ledger.write(throttles.take_turn, "erp", 0, "dead", 1)
    turn = Throttle(world.ledger, "erp", concurrency=1).turn()
    entering = asyncio.create_task(turn.__aenter__())
    assert not (await asyncio.wait([entering], timeout=0.1))[0]
    world.harness.skip_to(world.harness.clock.now() + (throttles.SLOT_SECONDS + 1) * SECOND)
    await entering
    await turn.__aexit__(None, None, None)


async def test_connect_signs_in_and_the_token_is_refreshed(lite, erp):
    declare(lite, erp, auth=OAUTH | {"authorize_url": f"{erp.url}/authorize"})
    assert "presses Connect" in (await lite.run(over([0], call))).result[0]

    url, kept = await service.begin_sign_in(lite.owner, "erp")
    [state] = parse_qs(urlsplit(url).query)["state"]
    with pytest.raises(Conflict, match="another browser"):
        await service.finish_sign_in(lite.owner, {"state": "other", "code": "7"}, kept)
    await service.finish_sign_in(lite.owner, {"state": state, "code": "7"}, kept)
    lite.harness.skip_to(lite.harness.clock.now() + 600 * SECOND)

    assert (await lite.run(over(range(4), call))).counts["completed"] == 4
    assert [it.get("code") or it["refresh_token"] for it in erp.grants] == ["7", "again-1"]


async def test_an_admin_sets_one_and_its_secret_never_follows_a_new_address(lite, erp):
    new = {"base_url": erp.url, "auth": "bearer"}
    with pytest.raises(Invalid, match="private address"):
        await service.save(lite.owner, "erp", Connection(**new, token="hush-hush"))
    lite.harness.settings = ProjectSettings(http={"private_networks": ["127.0.0.1"]})
    lite.harness.deploy([])
    await service.save(lite.owner, "erp", Connection(**new, token="hush-hush"))
    saved = await service.save(lite.owner, "erp", Connection(**new, rate="5/s", revision=1))
    await lite.run(over([0], call))
    assert (erp.seen, "hush" in json.dumps(saved.model_dump())) == (
        [("/bookings", "Bearer hush-hush")],
        False,
    )

    with pytest.raises(Conflict, match="Somebody has changed it"):
        await service.save(lite.owner, "erp", Connection(**new, revision=1))
    with pytest.raises(Invalid, match="entered again"):
        await service.save(lite.owner, "erp", Connection(**new | {"base_url": f"{erp.url}/other"}))


@pytest.mark.limit("RESENDS")
async def test_a_service_that_always_answers_429_fails_the_step(lite, erp):
    declare(lite, erp)
    erp.refusals = [(429, {})] * 9
    assert ("429" in (await lite.run(over([0], call))).result[0], len(erp.seen)) == (True, 6)


def test_a_test_has_only_the_connections_that_it_names(erp):
    assert testing.run(over([0], call), connections={"erp": erp.url}).result == [{"echo": None}]
    assert "There is no connection 'erp'" in testing.run(over([0], call)).result[0]


@pytest.mark.slow
async def test_a_providers_rate_counts_requests_and_tokens(lite):
    async def ask(case, item):
        return await case.llm("Ask", "word " * 800, model="openai:any")

    for rate, least in (("1/min", 120), ({"tokens": "1000/min"}, 60)):
        with testing.ScriptedProvider(["Yes."] * 3) as provider:
            settings = ProjectSettings(providers={"openai": {"rate": rate}})
            lite.harness.call_models_at(provider, settings)
            began = lite.harness.clock.now()
            assert (await lite.run(over(range(3), ask, concurrency=1))).result == ["Yes."] * 3
            assert (lite.harness.clock.now() - began) / SECOND > least
            await lite.harness.providers.close()


def test_an_mcp_server_is_listed_and_called_once_its_connection_is_set(server):
    port, seen = free_port(), set()

    def guard(request, body):
        """Pass each request on to the real MCP server, and note its credentials."""
        seen.add(request.headers["authorization"])
        headers = {name: it for name, it in request.headers.items() if name.lower() != "host"}
        if request.command != "POST":
            return 405, {}
        answer = httpx2.post(f"http://127.0.0.1:{port}/mcp", headers=headers, content=body, trust_env=False)
        passed = {
            name: it for name, it in answer.headers.items() if name in ("content-type", "mcp-session-id")
        }
        return answer.status_code, answer.content, passed

    command = [sys.executable, ROOT / "tests/support/mcp_server.py", str(port)]
    with listening(guard) as url, psutil.Popen(command) as process:
        try:
            steps = "[{id: count, uses: stock.count, with: {part: bolt}}]"
            workflow = f"{{name: count, steps: {steps}, output: '${{{{ steps.count.count }}}}'}}"
            files = {"workflows/count.yaml": workflow}
            files["casework.toml"] = f"mcp.stock = {{url = '{url}/mcp', connection = 'stock'}}\n{LOOPBACK}"
            write_files(server.project, files)
            server.start()
            eventually(process.net_connections)
            new = {"base_url": url, "auth": "bearer", "token": "hush-hush"}
            server.http.put("/api/connections/stock", json=new).raise_for_status()
            eventually(lambda: server.http.get("/api/agents/count").is_success)
            assert (server.at_rest(server.launch("count"))["result"], seen) == (4, {"Bearer hush-hush"})
        finally:
            process.kill()


def test_a_model_cannot_choose_a_connection():
    tool = ToolForModel(None, HttpRequestTool())
    assert "connection" not in tool.spec.schema["properties"]
    with pytest.raises(Invalid, match="from a model"):
        tool.with_values({"connection": "erp", "url": "/payments"})
