"""Casework at `/casework`, behind a real nginx."""

import re
from urllib.parse import urlencode

import httpx2
import pytest
from playwright.sync_api import expect

from support.listener import free_port
from support.nginx import nginx
from support.routes import CALLS
from support.scene import LOOPBACK, Scene
from support.server import TOKEN, Server, casework
from support.waiting import long


@pytest.fixture(
    scope="module", params=[long(""), "/"], ids=["the path is passed on", "the path is taken off"]
)
def proxied(restate, tmp_path_factory, request):
    folder, port = tmp_path_factory.mktemp("proxied"), free_port()
    with Server(folder) as server:
        server.public = server.environment["CASEWORK_URL"] = f"http://127.0.0.1:{port}/casework"
        server.script_models(lambda _: "Fine")
        server.project.joinpath("casework.toml").write_text(LOOPBACK)
        server.add("office", "assorted", "modelled", "porter").start()
        with nginx(folder, port, server.url + request.param):
            yield server


def test_every_page_links_only_within_the_path(proxied):
    scene = Scene(proxied, proxied.mission())
    client = httpx2.Client(base_url=proxied.public, follow_redirects=True, trust_env=False)
    assert client.get("/inbox").status_code == 401
    assert client.get("/signin", params={"token": TOKEN, "next": "/inbox/"}).url.path == "/casework/inbox"
    assert [cookie.path for cookie in client.cookies.jar] == ["/casework"]

    addresses = set()
    for call in CALLS:
        if call.method == "GET" and not call.address.startswith(
            ("/api/", "/live", "/outputs", "/connections/connect")
        ):
            page = client.get(call.request(scene)["url"])
            assert page.url.path.startswith("/casework/"), call
            if "text/html" in page.headers["content-type"]:
                addresses.update(re.findall(r'(?<!value)="(/[^"]*)"', page.text))

    assert len(addresses) > 50
    assert [it for it in addresses if not it.startswith("/casework/")] == []


def test_the_api_names_its_addresses_with_the_path(proxied):
    api = httpx2.Client(base_url=proxied.public, headers=proxied.http.headers, trust_env=False)

    started = api.post("/api/jobs", json={"agent": "asker", "input": {"model": "openai:gpt-5.2"}})
    invited = api.post("/api/people", json={"email": "new@casework.example", "role": "viewer"})

    assert started.headers["location"] == f"/casework/api/jobs/{started.json()['id']}"
    assert invited.json()["link"].startswith(f"{proxied.public}/join?")
    assert api.get("/api/openapi.json").json()["servers"] == [{"url": "/casework"}]


def test_a_page_is_live_and_the_editor_runs_its_tests(proxied, stranger):
    scene, failed = Scene(proxied, proxied.mission()), []
    stranger.on("response", lambda it: it.status >= 400 and failed.append(it.url))
    stranger.goto(f"{proxied.public}/signin?{urlencode({'token': TOKEN})}")

    proxied.mission("Made meanwhile")
    stranger.get_by_role("link", name="Made meanwhile").click()
    expect(stranger.get_by_role("heading", level=1)).to_contain_text("Made meanwhile")
    stranger.goto(f"{proxied.public}/workflows/{scene['own_workflow']}")
    stranger.get_by_role("button", name="Run tests").click()

    expect(stranger.locator("main")).to_contain_text("passed")
    assert (failed, stranger.url.startswith(proxied.public)) == ([], True)


@pytest.mark.parametrize(("path", "words"), [("/jobs", "pages of its own"), ("/a b", "plain path")])
def test_a_path_that_cannot_work_is_refused(restate, tmp_path, path, words):
    (tmp_path / "agents").mkdir()

    ended = casework(
        "dev", tmp_path, "--port", 0, environment={"CASEWORK_URL": f"https://tools.example{path}"}
    )

    assert (ended.returncode != 0, words in " ".join(ended.stderr.split())) == (True, True)
