"""Single sign-on, against a provider on loopback that checks the client's secret and PKCE."""

import base64
import hashlib
import secrets
import time
from urllib.parse import parse_qsl, urlsplit

import pytest
from joserfc import jwt
from joserfc.jwk import RSAKey

from support.listener import free_port, listening
from support.openid import oidc_provider
from support.server import Server

KEY, OTHER_KEY = (RSAKey.generate_key(parameters={"kid": "one"}) for _ in range(2))


class Provider:
    def __init__(self):
        self.grants = {}

    def answer(self, request, body):
        if request.path == "/jwks":
            return 200, {"keys": [KEY.as_dict(private=False)]}
        if request.path == "/userinfo":
            return 200, self.userinfo
        if request.path != "/token":
            places = {"authorization_endpoint": "/authorize", "token_endpoint": "/token", "jwks_uri": "/jwks"}
            places["userinfo_endpoint"] = "/userinfo"
            return 200, {"issuer": self.url} | {name: self.url + path for name, path in places.items()}
        form = dict(parse_qsl(body.decode()))
        asked, key, claims = self.grants.pop(form["code"], ({}, None, None))
        challenge = base64.urlsafe_b64encode(hashlib.sha256(form["code_verifier"].encode()).digest()).rstrip(
            b"="
        )
        is_client = request.headers["authorization"] == f"Basic {base64.b64encode(b'casework:shh').decode()}"
        if not is_client or (asked.get("code_challenge"), asked.get("redirect_uri")) != (
            challenge.decode(),
            form["redirect_uri"],
        ):
            return 400, {"error": "invalid_grant"}
        now = int(time.time())
        usual = {"iss": self.url, "aud": "casework", "iat": now, "exp": now + 60, "nonce": asked["nonce"]}
        id_token = jwt.encode(
            {"alg": "RS256", "kid": "one"},
            usual | {name: it for name, it in claims.items() if it is not None},
            key,
        )
        return 200, {"access_token": "access", "token_type": "Bearer", "id_token": id_token}

    def sign_in(self, key=KEY, state=None, **claims):
        """Go there and back as a browser would, and give its client and the last answer."""
        browser, code = self.server.client(), secrets.token_hex()
        asked = dict(parse_qsl(urlsplit(browser.get("/signin/openid?next=/inbox").headers["location"]).query))
        self.grants[code] = asked, key, {"sub": claims["email"], "email_verified": True} | claims
        return browser, browser.get(
            asked["redirect_uri"], params={"code": code, "state": state or asked["state"]}
        )

    def invite(self):
        new = {"email": f"{secrets.token_hex(4)}@casework.example", "role": "reviewer"}
        return self.server.post("/people", new)["person"]


@pytest.fixture(scope="module")
def provider(restate, tmp_path_factory):
    made = Provider()
    with listening(made.answer) as made.url, Server(tmp_path_factory.mktemp("openid")) as made.server:
        settings = {"ISSUER": made.url, "CLIENT_ID": "casework", "CLIENT_SECRET": "shh"}
        made.server.environment |= {f"CASEWORK_OIDC_{name}": value for name, value in settings.items()}
        made.server.environment["no_proxy"] = "*"
        made.server.start()
        yield made


def test_an_invited_person_signs_in_and_is_then_known_by_their_subject(provider):
    email = provider.invite()["email"]

    browser, back = provider.sign_in(email=email.upper(), sub="7")

    assert "Use single sign-on" in provider.server.client().get("/inbox").text
    assert back.headers["location"] == "/inbox"
    assert browser.get("/api/me").json().items() >= {"email": email, "status": "active"}.items()
    assert (
        provider.sign_in(email="renamed@casework.example", sub="7")[0].get("/api/me").json()["email"] == email
    )
    assert provider.sign_in(email=email, sub="somebody else")[1].status_code == 401


@pytest.mark.parametrize(
    "flaw",
    [
        {"email": "uninvited@casework.example"},
        {"email_verified": False},
        {"state": "forged"},
        {"nonce": "replayed"},
        {"aud": "another client"},
        {"iss": "http://another.test"},
        {"exp": 1},
        {"key": OTHER_KEY},
    ],
    ids=lambda flaw: next(iter(flaw)),
)
def test_a_flawed_answer_signs_nobody_in(provider, flaw):
    browser, back = provider.sign_in(**{"email": provider.invite()["email"]} | flaw)

    assert (back.status_code, browser.get("/api/me").status_code) == (401, 401)


def test_a_disabled_person_stays_out(provider):
    person = provider.invite()
    provider.server.patch(f"/people/{person['id']}", {"disabled": True})

    assert provider.sign_in(email=person["email"])[1].status_code == 401


@pytest.mark.parametrize(
    ("in_token", "in_userinfo", "status"),
    [
        ({"xms_edov": True}, {}, 200),
        ({"xms_edov": False}, {}, 401),
        ({}, {}, 401),
        ({}, {"email_verified": True}, 200),
        ({}, {"email_verified": False}, 401),
        ({}, {"email_verified": True, "sub": "another"}, 401),
    ],
    ids=["entra", "entra unverified", "entra without the claim", "okta", "okta unverified", "other subject"],
)
def test_entra_and_okta_vouch_for_an_address_in_their_own_ways(provider, in_token, in_userinfo, status):
    email = provider.invite()["email"]
    provider.userinfo = {"sub": email, "email": email} | in_userinfo

    browser, _ = provider.sign_in(email=email, email_verified=None, **in_token)

    assert browser.get("/api/me").status_code == status


def test_a_person_signs_in_through_a_real_provider(restate, tmp_path):
    with Server(tmp_path) as server:
        server.port, issuer = free_port(), f"http://127.0.0.1:{free_port()}"
        callback = f"http://127.0.0.1:{server.port}/signin/openid/callback"
        settings = {"ISSUER": issuer, "CLIENT_ID": "casework", "CLIENT_SECRET": "shh"}
        server.environment |= {f"CASEWORK_OIDC_{name}": value for name, value in settings.items()}
        server.environment |= {"no_proxy": "*", "CASEWORK_URL": f"http://127.0.0.1:{server.port}"}
        with oidc_provider(issuer, callback):
            server.start().post("/people", {"email": "ada@casework.example", "role": "reviewer"})
            browser = server.client(follow_redirects=True)
            page = browser.get("/signin/openid?next=/inbox")
            page = browser.post(page.url, data={"prompt": "login", "login": "ada@casework.example"})
            page = browser.post(page.url, data={"prompt": "consent"})

        assert (page.url.path, browser.get("/api/me").json()["email"]) == ("/inbox", "ada@casework.example")
