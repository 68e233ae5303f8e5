"""The Python client, against a real server."""

import httpx2
import pytest

from casework.client import (
    AsyncClient,
    Client,
    Conflict,
    Invalid,
    NotFound,
    Unavailable,
    Unidentified,
    Upload,
)
from support.listener import free_port, listening
from support.server import TOKEN


@pytest.fixture
def client(shared_server):
    with Client(shared_server.url, TOKEN, http=httpx2.Client(trust_env=False, timeout=70)) as made:
        yield made


def test_a_job_is_started_answered_and_followed(client):
    job = client.start("greeter", {"names": ["Ada", "Grace"]}, title="Cards", budget=5)
    assert job.wait(until_asked=True).status == "awaiting"
    with pytest.raises(TimeoutError, match="still awaiting"):
        job.wait(0.1)
    first, second = job.questions()
    followed = job.follow()
    assert next(followed).counts["awaiting"] == 2

    client.answer(first, {"approved": True})
    client.answer(second.step_id, {"approved": True})

    assert list(followed)[-1] == job.wait()
    assert [client.case(it.id).status for it in job.cases()] == ["completed"] * 2
    with pytest.raises(Conflict):
        client.answer(first, {"approved": True})


def test_the_same_files_and_key_give_the_same_job(client, tmp_path):
    (path := tmp_path / "a.txt").write_text("Enclosed")

    def start(file):
        return client.start("office", {"letters": ["A"], "enclosure": file}, key=f"ü {tmp_path}").id

    assert start(path) == start(path) == start(Upload("a.txt", b"Enclosed"))
    with pytest.raises(Invalid, match="different body"):
        start(Upload("a.txt", b"Replaced"))


async def test_the_async_client_sends_events_and_pages_through_lists(shared_server):
    async with AsyncClient(shared_server.url, TOKEN, http=httpx2.AsyncClient(trust_env=False)) as client:
        job = await client.start("greeter", {"names": [f"Name {it}" for it in range(120)]})
        await job.wait(until_asked=True)

        assert await client.send_event(job.id, "unheard", {"n": 1}, key="once") is None
        assert len({it.step_id async for it in job.questions()}) == 120
        assert (await job.stop()).status == (await job.wait()).status == "cancelled"


def test_refusals_are_typed(client, shared_server):
    with pytest.raises(Invalid) as refused:
        client.start("greeter", {"names": 1})
    with pytest.raises(NotFound):
        client.job("a/b").get()
    with (
        Client(shared_server.url, "wrong", http=httpx2.Client(trust_env=False)) as stranger,
        pytest.raises(Unidentified),
    ):
        list(stranger.jobs())
    assert refused.value.fields[0].field == "names"


def test_only_a_call_that_is_safe_to_repeat_is_sent_again():
    keys = []

    def answer(request, _):
        keys.append(request.headers["idempotency-key"])
        return (202, {"id": "J"}) if len(keys) == 2 else (503, {"detail": "Away"})

    with listening(answer) as url, Client(url, TOKEN, http=httpx2.Client(trust_env=False)) as client:
        assert client.start("any").id == "J"
        with pytest.raises(Unavailable, match="Away"):
            client.request("POST", "/missions", {"name": "Twice"})
    assert (len(keys), keys[0]) == (3, keys[1])
    with (
        Client(
            f"http://127.0.0.1:{free_port()}", TOKEN, retry_seconds=0, http=httpx2.Client(trust_env=False)
        ) as client,
        pytest.raises(Unavailable, match="does not answer"),
    ):
        client.job("J").get()
