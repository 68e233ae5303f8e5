"""`http.request`, against services on loopback."""

import ipaddress
import json

import pytest

from casework.core.model import limits
from casework.core.model.errors import CaseworkError
from casework.features.jobs import cases
from casework.features.settings import service as settings
from casework.tools.network import is_public
from support.listener import listening
from support.workflows import named

SECRET = "s3cret/of the+shop"


@pytest.fixture
def shop():
    """`answers` are by path, and a list of them is for successive calls."""

    def answer(request, body):
        shop.seen.append((request.command, request.path, request.headers, body))
        given = shop.answers.get(request.path, (200, {"path": request.path}))
        return given.pop(0) if isinstance(given, list) else given

    with listening(answer) as url:
        shop = type("Shop", (), {"url": url, "host": url.removeprefix("http://"), "seen": [], "answers": {}})
        yield shop


async def call(world, allowed, arguments, networks=(), **options):
    step = json.dumps({"id": "call", "uses": "http.request", "with": arguments, **options})
    await world.load(
        {
            "casework.toml": f"[http]\nallowed_hosts = {allowed}\nprivate_networks = {list(networks)}",
            "workflows/a.yaml": named(f"steps: [{step}]\noutput: ${{{{ steps.call }}}}"),
        }
    )
    if "secrets.key" in step:
        with pytest.raises(CaseworkError, match=r"(?i)key"):
            await world.launch("subject")
        await settings.change(world.owner, "subject", None, {"key": SECRET})
    return await world.launch("subject")


async def test_values_are_escaped_and_a_retry_has_the_same_idempotency_key(lite, shop):
    path = "/orders/a%2Fb%3F?page=1&tag=x+y&tag=%26"
    shop.answers[path] = [(503, "Busy"), (201, {"id": 7}, {"set-cookie": "a=b"})]
    url = shop.url + "/orders/${{ 'a/b?' }}?page=1"
    arguments = {"method": "POST", "url": url, "query": {"tag": ["x y", "&"]}, "json": {"name": "é"}}

    job = await call(lite, [shop.host], arguments, retries=1)
    job = job if job.result else await lite.skip_timer()

    assert (job.result["status"], job.result["body"], "set-cookie" in job.result["headers"]) == (
        201,
        {"id": 7},
        False,
    )
    assert [(method, to, json.loads(body)) for method, to, _, body in shop.seen] == [
        ("POST", path, {"name": "é"})
    ] * 2
    assert [it[2]["idempotency-key"] for it in shop.seen] == [(await lite.steps())[0].id] * 2


async def test_a_refusal_is_not_retried_and_can_be_accepted(lite, shop):
    shop.answers["/"] = 404, "No such order"

    assert (
        "404, and said No such order" in (await call(lite, [shop.host], {"url": shop.url}, retries=3)).error
    )
    assert (await call(lite, [shop.host], {"url": shop.url, "accept": [404]})).result["status"] == 404
    assert len(shop.seen) == 2


@pytest.mark.parametrize("status", [200, 400])
async def test_a_secret_reaches_the_service_and_nothing_that_is_kept(lite, status):
    seen = []

    def echo(request, _):
        seen.append((request.path, request.headers["x-key"]))
        return status, seen[0], {"x-echo": SECRET}

    with listening(echo) as url:
        arguments = {"url": url + "/?k=${{ secrets.key }}", "headers": {"X-Key": "${{ secrets.key }}"}}
        job = await call(lite, ["127.0.0.1"], arguments)

    assert seen == [("/?k=s3cret%2Fof%20the%2Bshop", SECRET)]
    case = await cases.get(lite.owner, (await lite.cases())[0].id)
    assert "s3cret" not in job.model_dump_json() + case.model_dump_json()


@pytest.mark.parametrize(
    ("allowed", "host", "words"),
    [
        ([], "127.0.0.1", "is not allowed"),
        (["shop.example", "127.0.0.1:1"], "127.0.0.1", "is not allowed"),
        (["shop.example"], "shop.example@127.0.0.1", "is not allowed"),
        (["*"], "127.0.0.1", "private address"),
        (["*"], "localhost", "private address"),
        (["*"], "2130706433", "private address"),
        (["*"], "[::ffff:127.0.0.1]", "private address"),
    ],
)
async def test_no_request_goes_where_the_admin_has_not_allowed(lite, shop, allowed, host, words):
    job = await call(lite, allowed, {"url": shop.url.replace("127.0.0.1", host)})

    assert (words in job.error, shop.seen) == (True, []), job.error


async def test_a_redirect_is_checked_like_a_request_and_takes_no_header_to_another_host(lite, shop):
    with listening(lambda *_: (302, None, {"location": shop.url + "/moved"})) as url:
        arguments = {"url": url, "headers": {"X-Key": "private"}}
        refused = await call(lite, [url.removeprefix("http://")], arguments)
        assert ("is not allowed" in refused.error, shop.seen) == (True, [])

        followed = await call(lite, ["*"], arguments, networks=["127.0.0.0/8"])

    assert (followed.result["body"], shop.seen[0][2]["x-key"]) == ({"path": "/moved"}, None)


@pytest.mark.limit("RESPONSE_BYTES", "REDIRECTS")
@pytest.mark.slow
async def test_redirects_and_answers_are_limited(lite, shop):
    shop.answers |= {
        "/loop": (307, None, {"location": "/loop"}),
        "/large": (200, "x" * limits.RESPONSE_BYTES),
    }

    assert "more than 5 times" in (await call(lite, [shop.host], {"url": shop.url + "/loop"})).error
    assert "4 MiB" in (await call(lite, [shop.host], {"url": shop.url + "/large"})).error


def test_which_addresses_are_public():
    private = "0.0.0.0 10.1.2.3 100.64.0.1 169.254.1.1 172.16.0.1 224.0.0.1 "
    private += ":: ::1 fe80::1 fd00::1 64:ff9b::a00:1 2002:a00:1::"
    public = ["93.184.216.34", "2606:2800:220:1::1"]

    assert [it for it in [*private.split(), *public] if is_public(ipaddress.ip_address(it))] == public
