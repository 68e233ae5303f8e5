import asyncio
import base64
import hmac
import json
from datetime import date

import httpx2
import pytest
from pydantic import BaseModel

from casework import Agent, AgentError, File, Webhook, testing
from casework.core.ledger.changes.deleting import delete_expired
from casework.core.model import limits
from casework.core.model.clock import DAY, SECOND
from casework.core.model.errors import Invalid, NotReady, Unidentified
from casework.features.settings import service as settings
from casework.features.triggers import service, webhooks
from casework.features.triggers.signatures import Call, signature, verified_id
from support.workflows import named

SECRET = "a secret of some length"
TOKEN = {"authorization": f"Bearer {SECRET}"}


class Order(BaseModel):
    id: str
    quantity: int = 1
    rush: bool = False
    tags: list[str] = []
    due: date | None = None
    scan: File | None = None


def shop(scheme="token", **options):
    agent = Agent("shop")

    @agent.case(on=Webhook("orders", signature=scheme, **options))
    async def order(case, item: Order):
        return item.scan and (await case.step("Read", item.scan.read)).decode()

    return agent


async def deploy(world, scheme="token"):
    world.harness.deploy([shop(scheme)])
    await service.set_secret(world.owner, "orders", SECRET)


async def call(world, body, headers=TOKEN, name="orders"):
    content = body if isinstance(body, bytes) else json.dumps(body).encode()
    started = await webhooks.receive(world.workspace, name, Call(headers, content))
    world.job_id = started.id
    await world.settle()
    return started


def form(**parts):
    request = httpx2.Request("POST", "http://casework.example", **parts)
    return request.read(), TOKEN | {"content-type": request.headers["content-type"]}


def signed(scheme, body, at, secret=SECRET):
    def hexed(content):
        return hmac.digest(secret.encode(), content, "sha256").hex()

    at = str(at // SECOND)
    return {
        "standard": {
            "webhook-id": "1",
            "webhook-timestamp": at,
            "webhook-signature": signature(secret, "1", at, body),
        },
        "github": {"x-hub-signature-256": f"sha256={hexed(body)}", "x-github-delivery": "1"},
        "stripe": {"stripe-signature": f"t={at},v1=old,v1={hexed(f'{at}.'.encode() + body)},v0=other"},
        "token": {
            "authorization": f"Basic {base64.b64encode(f'any:{secret}'.encode()).decode()}",
            "idempotency-key": "1",
        },
    }[scheme]


@pytest.mark.parametrize("scheme", ["standard", "github", "stripe", "token"])
async def test_a_signed_call_is_one_case_and_any_other_is_refused(world, scheme):
    await deploy(world, scheme)
    body, now = b'{"id": "evt_1", "unknown": 1}', world.harness.clock.now()

    for headers in ({}, signed(scheme, body, now, "another secret")):
        with pytest.raises(Unidentified, match="not a signed call"):
            await call(world, body, headers)
    repeats = await asyncio.gather(
        *(call(world, body, signed(scheme, body, now + it * SECOND)) for it in range(3))
    )

    [case], trigger = await world.cases(), await service.get(world.owner, "webhook", "orders")
    assert ({it.case_id for it in repeats}, case.title, case.status) == ({case.id}, "evt_1", "completed")
    assert (len(trigger.arrivals), "wrong" in trigger.refusals[0].reason) == (1, True)


def test_the_example_in_the_documentation_of_github_is_accepted():
    digest = "sha256=757107ea0eb2509fc211221cce984b8a37570b6d7586c22c46f4379c8b043e17"
    given = Call({"x-hub-signature-256": digest, "x-github-delivery": "7"}, b"Hello, World!")

    assert verified_id(given, "github", "It's a Secret to Everybody", 0) == "7"


async def test_an_old_call_of_stripe_is_refused(lite):
    await deploy(lite, "stripe")

    with pytest.raises(Unidentified, match="more than 5 minutes"):
        await call(lite, b"{}", signed("stripe", b"{}", lite.harness.clock.now() - DAY))


async def test_forms_give_the_types_that_the_function_asks_for(lite):
    await deploy(lite)

    await call(lite, *form(data={"id": "007", "quantity": "3", "rush": "on", "tags": "a", "due": ""}))
    await call(lite, *form(data={"id": "é"}, files={"scan": ("C:\\scans\\a.txt", b"Scanned")}))
    await call(lite, *form(data={"payload": '{"id": "from GitHub"}'}))
    await call(lite, b'{"id": "from curl"}', form(data={"a": "b"})[1])

    first, second, *others = await lite.cases()
    assert first.input == {"id": "007", "quantity": 3, "rush": True, "tags": ["a"], "due": None, "scan": None}
    assert (second.title, second.result, second.input["scan"]["name"]) == ("é", "Scanned", "a.txt")
    assert [it.title for it in others] == ["from GitHub", "from curl"]


@pytest.mark.parametrize(
    ("body", "words"),
    [
        ({"quantity": "many"}, "id: Field required"),
        (b"{not json", "not valid JSON"),
        ({"id": "1", "scan": dict.fromkeys(File.model_fields, "1")}, "names a stored file"),
    ],
)
async def test_a_body_that_does_not_fit_is_refused_and_noted_once(lite, body, words):
    await deploy(lite)

    for _ in range(2):
        with pytest.raises(Invalid, match=words):
            await call(lite, body)

    trigger = await service.get(lite.owner, "webhook", "orders")
    assert (trigger.arrivals, [words in it.reason for it in trigger.refusals]) == ([], [True])


async def test_a_paused_webhook_asks_its_sender_to_come_again(lite):
    await deploy(lite)
    await service.pause(lite.owner, "webhook", "orders", True)
    with pytest.raises(NotReady, match="paused"):
        await call(lite, {"id": "1"})

    await service.pause(lite.owner, "webhook", "orders", False)
    assert (await call(lite, {"id": "1"})).case_id == (await lite.cases())[0].id


async def test_the_secret_can_be_in_a_variable(lite, monkeypatch):
    lite.harness.deploy([shop(secret_env="ORDERS_SECRET")])
    assert "ORDERS_SECRET" in (await service.get(lite.owner, "webhook", "orders")).problem
    with pytest.raises(Unidentified):
        await call(lite, {"id": "1"}, {"authorization": "Bearer "})

    monkeypatch.setenv("ORDERS_SECRET", SECRET)
    assert (await call(lite, {"id": "1"})).case_id


async def test_a_workflows_webhook_takes_a_form_and_starts_a_job_for_each_call(lite):
    text = """
        inputs: {n: {type: integer}, scan: {type: file}}
        triggers: [{webhook: {secret: hook, signature: token}}]
        steps: [{id: a, uses: data.set}]
        output: ${{ inputs.n + inputs.scan.size }}
    """
    await lite.load({"workflows/subject.yaml": named(text)})
    await settings.change(lite.owner, "subject", None, {"hook": SECRET})

    started = [await call(lite, *form(data={"n": "2"}, files={"scan": b"abc"}), "subject") for _ in range(2)]

    assert (await lite.settle()).result == 5
    assert [it.job_id for it in (await service.get(lite.owner, "webhook", "subject")).arrivals] == [
        started[1].id,
        started[0].id,
    ]


@pytest.mark.limit("WEBHOOK_ID_DAYS")
async def test_a_calls_id_is_remembered_for_a_time(lite):
    await deploy(lite)
    case_ids = []
    for days in (0, limits.WEBHOOK_ID_DAYS - 1, 2):
        lite.harness.clock.ahead += days * DAY
        await lite.ledger.write(delete_expired)
        case_ids.append((await call(lite, {"id": "1"}, TOKEN | {"idempotency-key": "1"})).case_id)

    assert case_ids[0] == case_ids[1] != case_ids[2]


def test_a_test_gives_arrivals_and_replies():
    agent = Agent("shop")

    @agent.case(on=Webhook("orders"))
    async def order(case, item: Order):
        await case.send_mail("Ask", to="buyer@firm.example", subject=item.id, body="How many?")
        return (await case.wait_for_reply("Reply", timeout=60)).text

    job = testing.run(
        agent,
        arrivals={"orders": [{"id": "A"}, Order(id="B")]},
        replies=lambda mail: {"A": "Three"}.get(mail.subject),
    )

    assert [it.result or it.error[:12] for it in job.cases] == ["Three", "TimeoutError"]
    assert [it.to for it in job.mails] == [["buyer@firm.example"]] * 2


def test_a_mistake_in_a_trigger_is_found_at_once():
    with pytest.raises(AgentError, match="Did you mean 'github'"):
        Webhook("orders", signature="GitHub")
    with pytest.raises(AgentError, match="on= takes"):
        Agent("shop").case(on="orders")
