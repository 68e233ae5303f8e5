"""A stand-in for the five methods of Slack's Web API that Casework calls. Slack's SDK checks the blocks."""

import contextlib
import json
import time
from urllib.parse import parse_qsl, urlencode, urlsplit

from slack_sdk.models.blocks import Block
from slack_sdk.signature import SignatureVerifier

from support.listener import listening

TOKEN, SIGNING_SECRET = "xoxb-stand-in", "signing secret"


class Slack:
    def __init__(self):
        self.users, self.messages, self.whispers, self.failures = {}, {}, [], []
        self.url = ""

    @property
    def settings(self):
        return {"slack_bot_token": TOKEN, "slack_signing_secret": SIGNING_SECRET, "slack_api_url": self.url}

    def to(self, user_id):
        return [it for it in self.messages.values() if it["channel"] == f"D{user_id}"]

    def click(self, message, action_id, user_id=None, secret=SIGNING_SECRET):
        """Return the headers and the body that Slack sends for a click."""
        payload = {
            "type": "block_actions",
            "user": {"id": user_id or message["channel"][1:]},
            "container": {"type": "message", "channel_id": message["channel"], "message_ts": message["ts"]},
            "actions": [{"type": "button", "action_id": action_id}],
        }
        body, now = urlencode({"payload": json.dumps(payload)}), str(int(time.time()))
        signature = SignatureVerifier(secret).generate_signature(timestamp=now, body=body)
        return {"x-slack-request-timestamp": now, "x-slack-signature": signature}, body.encode()

    def answer(self, request, body):
        address, is_json = urlsplit(request.path), "json" in request.headers.get("content-type", "")
        given = dict(parse_qsl(address.query)) | (
            json.loads(body) if is_json else dict(parse_qsl(body.decode()))
        )
        if request.headers["authorization"] != f"Bearer {TOKEN}":
            return 200, {"ok": False, "error": "invalid_auth"}
        for block in Block.parse_all(given.get("blocks")):
            block.to_dict()
        if address.path == "/chat.postMessage" and self.failures and self.failures.pop(0):
            return 429, {"ok": False, "error": "ratelimited"}, {"Retry-After": "30"}
        found = self._call(address.path[1:], given)
        return 200, {"ok": "error" not in found, **found}

    def _call(self, method, given):
        match method:
            case "users.lookupByEmail":
                ids = [key for key, it in self.users.items() if it == given["email"]]
                return {"user": {"id": ids[0]}} if ids else {"error": "users_not_found"}
            case "users.info":
                return {"user": {"id": given["user"], "profile": {"email": self.users[given["user"]]}}}
            case "chat.postMessage":
                place = {"channel": f"D{given['channel']}", "ts": f"1.{len(self.messages):06}"}
                self.messages[place["ts"]] = given | place
                return place
            case "chat.update":
                self.messages[given["ts"]] = self.messages[given["ts"]] | given
            case "chat.postEphemeral":
                self.whispers.append((given["user"], given["text"]))
        return {}


@contextlib.contextmanager
def running_slack():
    with listening((slack := Slack()).answer) as url:
        slack.url = f"{url}/"
        yield slack


def buttons_of(message):
    return [it["action_id"] for block in message["blocks"] for it in block.get("elements", ())]
