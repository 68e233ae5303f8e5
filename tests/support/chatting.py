"""Chatting in a `World`, and playing the models of an agent and its workers."""

import json
import secrets

from casework.kinds.chat import service as chat
from casework.testing import Reply
from support.models import CLAUDE
from support.waiting import eventually

EVERYTHING = ["spawn_agent", "ask_user", "write_file", "run_code", "web_search", "web_fetch"]


def declared(before="", **settings):
    """A `casework.toml` with the agent `helper`."""
    lines = (
        f"{key} = {json.dumps(it)}" for key, it in ({"model": CLAUDE, "tools": EVERYTHING} | settings).items()
    )
    return {"casework.toml": "\n".join([before, "[chat.helper]", *lines])}


def calls(*made, text=""):
    return Reply(text, calls=made)


def call(tool, /, **arguments):
    return tool, arguments


def spawn(word, **more):
    """The worker is known to the model by `word`."""
    return call("spawn_agent", name=word, instructions=f"{word} task", **more)


def checklist(**items):
    return call("update_checklist", items=[{"text": text, "status": it} for text, it in items.items()])


class Chat:
    def __init__(self, world, thread_id):
        self.world, self.id = world, thread_id

    @classmethod
    async def begin(cls, world):
        made = await chat.create(world.owner, chat.NewThread(agent="helper"))
        world.job_id = made.id
        return cls(world, made.id)

    async def send(self, text, key=None):
        return await chat.send(self.world.owner, self.id, chat.NewMessage(text=text), key)

    async def get(self):
        return await chat.get(self.world.owner, self.id)

    async def settle(self):
        await self.world.settle()
        return await self.get()

    async def say(self, text):
        await self.send(text)
        return await self.settle()

    async def upload(self, name, content):
        return await chat.upload(self.world.owner, self.id, name, content)


def begin_at(server, client=None, **settings):
    """A thread with an agent that is made through the API."""
    name = f"agent-{secrets.token_hex(4)}"
    server.http.put(
        f"/api/chat-agents/{name}", json={"model": CLAUDE, "tools": EVERYTHING} | settings
    ).raise_for_status()
    return (client or server.http).post("/api/threads", json={"agent": name}).raise_for_status().json()["id"]


def at_rest(client, thread_id):
    return eventually(
        lambda: (
            (it := client.get(f"/api/threads/{thread_id}").json())["status"] not in ("pending", "active")
            and it
        )
    )


def said(thread):
    return [it.text for it in thread.messages]
