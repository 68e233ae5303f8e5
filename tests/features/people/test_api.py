import sqlite3

import pytest

from support.server import PASSWORD, TOKEN
from support.stored import dump


def sign_in(server, email, password=PASSWORD, **options):
    client = server.client(**options)
    return client, client.post("/api/session", json={"email": email, "password": password})


def stored(server):
    with sqlite3.connect(server.data / "ledger.db") as db:
        return dump(db)


def test_an_invitation_works_once_and_a_new_link_ends_the_old_ways_in(api):
    first = api.post("/people", {"email": " Once@Casework.example", "role": "viewer"})
    person, client = first["person"], api.client()

    def join(invitation, password=PASSWORD):
        key = invitation["link"].partition("=")[2]
        return client.post("/api/join", json={"key": key, "password": password}).status_code

    second = api.post(f"/people/{person['id']}/link")
    assert (person["email"], person["status"]) == ("once@casework.example", "invited")
    assert [join(first), join(second, "short"), join(second), join(second)] == [401, 422, 204, 401]
    assert client.get("/api/me").json()["status"] == "active"

    elsewhere, _ = sign_in(api, "ONCE@casework.example")
    assert join(api.post(f"/people/{person['id']}/link"), "another long password") == 204
    assert (elsewhere.get("/api/me").status_code, sign_in(api, person["email"])[1].status_code) == (401, 401)
    assert api.http.post("/api/people", json={"email": person["email"], "role": "admin"}).status_code == 409


def test_no_password_token_or_session_is_stored(api):
    client = api.person("viewer")
    token = client.post("/api/tokens", json={"name": "Script"}).json()["token"]

    ledger = stored(api)

    assert "$argon2id$" in ledger
    assert not any(secret in ledger for secret in (PASSWORD, TOKEN, token, *client.cookies.values()))


def test_a_token_follows_its_persons_rights_until_it_is_revoked(api):
    mission = api.mission()
    person = api.person("viewer", mission)
    token = person.post("/api/tokens", json={"name": "Script", "days": 1}).json()
    script = api.client(headers={"authorization": f"Bearer {token['token']}"})

    assert script.get(f"/api/missions/{mission}").status_code == 200
    api.http.delete(f"/api/missions/{mission}/people/{person.person['id']}")
    assert script.get(f"/api/missions/{mission}").status_code == 404
    assert [listed["name"] for listed in api.get("/tokens", person_id=person.person["id"])["items"]] == [
        "Script"
    ]
    assert person.delete(f"/api/tokens/{token['id']}").status_code == 204
    assert script.get("/api/me").status_code == 401


def test_each_kind_of_secret_works_only_as_itself(api):
    [session] = api.person("admin").cookies.values()
    invitation = api.post("/people", {"email": "kinds@casework.example", "role": "admin"})["link"]

    for secret in (session, invitation.partition("=")[2]):
        assert api.client(headers={"authorization": f"Bearer {secret}"}).get("/api/me").status_code == 401


def test_disabling_ends_sessions_streams_and_sign_ins(api):
    person = api.person("operator")

    with person.stream("GET", "/live") as stream:
        lines = stream.iter_lines()
        assert "changed" in next(lines)
        api.patch(f"/people/{person.person['id']}", {"disabled": True})
        list(lines)  # it ends

    assert person.get("/api/me").status_code == sign_in(api, person.person["email"])[1].status_code == 401


def test_a_new_password_needs_the_old_one_and_ends_other_sessions(api):
    person = api.person("viewer")
    elsewhere, _ = sign_in(api, person.person["email"])

    def change(current):
        return person.post("/api/me/password", json={"current": current, "password": "x" * 10}).status_code

    assert [change("wrong"), change(PASSWORD)] == [422, 204]
    assert [client.get("/api/me").status_code for client in (person, elsewhere)] == [200, 401]


def test_signing_out_revokes_the_session_itself(api):
    person = api.person("viewer")
    copied = api.client(cookies=dict(person.cookies))
    assert copied.get("/api/me").status_code == 200

    person.delete("/api/session")

    assert copied.get("/api/me").status_code == 401


@pytest.mark.limit("FAILURES_PER_ACCOUNT")
def test_guessing_a_password_is_cut_off(api):
    email, proxied = api.person("viewer").person["email"], {"headers": {"x-forwarded-for": "192.0.2.1"}}

    statuses = [sign_in(api, email, "guess", **proxied)[1].status_code for _ in range(11)]
    refused = sign_in(api, email)[1]

    assert statuses == [401] * 10 + [429]
    assert (refused.status_code, int(refused.headers["retry-after"]) > 800) == (429, True)
    assert len(api.get("/audit", actor=email, action="session.refuse")["items"]) == 10


def test_an_admin_cannot_lock_themselves_out(api):
    admin = api.person("admin")

    for change in ({"role": "viewer"}, {"disabled": True}):
        assert admin.patch(f"/api/people/{admin.person['id']}", json=change).status_code == 409
    assert admin.patch("/api/me", json={"role": "viewer"}).status_code == 422


def test_people_know_only_their_missions_agents_keys_and_files(api):
    mission = api.mission(agents=["office"])
    operator, file = api.person("operator", mission), api.post("/files", files={"file": ("a.txt", b"a")})
    theirs = api.launch("office", key="shared", mission_id=api.mission())

    def launch(**more):
        return operator.post(
            "/api/jobs", json={"agent": "office"} | more, headers={"idempotency-key": "shared"}
        )

    assert [agent["slug"] for agent in operator.get("/api/agents").json()["items"]] == ["office"]
    assert "greeter" not in operator.get("/api/agents/greter").text
    assert "Name one of yours" in launch().json()["detail"]
    assert (
        "not one that was uploaded" in launch(mission_id=mission, input={"enclosure": file}).json()["detail"]
    )
    assert launch(mission_id=mission).json()["id"] != theirs


def test_the_audit_log_says_who_did_what_and_when(api):
    mission = api.mission()
    operator, reviewer = api.person("operator", mission), api.person("reviewer", mission)
    launch = {"agent": "greeter", "input": {"names": ["A", "B"]}, "mission_id": mission}
    job = api.at_rest(operator.post("/api/jobs", json=launch).json()["id"])
    reviewer.post(f"/api/steps/{api.inbox(job['id'])[0]['step_id']}/answer", json={"approved": True})
    api.post(f"/jobs/{job['id']}/stop")

    entries = api.get("/audit", subject=job["id"])["items"][::-1]

    assert [(entry["actor"], entry["action"]) for entry in entries] == [
        (operator.person["email"], "job.start"),
        (reviewer.person["email"], "question.answer"),
        ("owner", "job.stop"),
    ]
    assert (entries[0]["at"], entries[0]["mission_id"]) == (job["created_at"], mission)
    assert api.cases(job["id"])[0]["steps"][1]["question"]["answered_by"] == reviewer.person["email"]


@pytest.mark.parametrize(
    ("host", "status"),
    [
        ("localhost:1", 200),
        ("[::1]:80", 200),
        ("192.0.2.1", 200),
        ("rebound.test", 400),
        ("127.0.0.1.test", 400),
    ],
)
def test_only_our_own_names_are_answered(api, host, status):
    assert api.http.get("/api/me", headers={"host": host}).status_code == status


def test_pages_have_a_strict_policy_and_another_site_cannot_sign_anybody_in(api):
    policy = api.http.get("/").headers["content-security-policy"]
    forged = api.client().post("/signin", data={"token": TOKEN}, headers={"sec-fetch-site": "cross-site"})

    assert policy.startswith("default-src 'self'")
    assert "unsafe" not in policy
    assert forged.status_code == 403


def test_a_public_address_is_used_in_links_and_a_new_token_signs_the_owner_out(server):
    browser = server.start().client()
    browser.get("/signin", params={"token": TOKEN})
    cookies = dict(browser.cookies)
    server.kill()

    server.environment |= {"CASEWORK_TOKEN": "another", "CASEWORK_URL": "https://casework.example/"}
    link = server.start().post("/people", {"email": "a@casework.example", "role": "viewer"})["link"]
    signed_in = server.client().get("/signin?token=another", headers={"host": "casework.example"})

    assert link.startswith("https://casework.example/join?key=")
    assert {"HttpOnly", "Secure", "SameSite=lax"} <= set(signed_in.headers["set-cookie"].split("; "))
    assert server.client(cookies=cookies).get("/api/me").status_code == 401


def test_the_owners_api_tokens_are_listed_and_end_with_the_workspaces_token(server):
    token = server.start().post("/tokens", {"name": "Nightly script"})["token"]

    def status():
        return server.client(headers={"authorization": f"Bearer {token}"}).get("/api/me").status_code

    assert (status(), "Nightly script" in server.http.get("/people").text) == (200, True)
    server.kill()
    server.environment["CASEWORK_TOKEN"] = "a-new-token"
    server.start()

    assert (status(), server.get("/tokens")["items"]) == (401, [])
