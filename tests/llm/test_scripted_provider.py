"""The provider rejects what the real services reject. Otherwise the other tests here would prove nothing."""

import copy

import httpx2
import pytest

from casework.testing import Reply, ScriptedProvider

HEADERS = {
    "x-api-key": ScriptedProvider.key,
    "authorization": f"Bearer {ScriptedProvider.key}",
    "anthropic-version": "2023-06-01",
}
HELLO = {"role": "user", "content": "Hello"}


def second_request(post, path):
    """A right one, that answers the calls of a first reply."""
    if path == "/messages":
        body = {"model": "claude", "max_tokens": 2_000, "messages": [HELLO]}
        content = post(body).json()["content"]
        results = [
            {"type": "tool_result", "tool_use_id": it["id"], "content": "ok"} for it in content if "id" in it
        ]
        return body | {
            "messages": [
                HELLO,
                {"role": "assistant", "content": content},
                {"role": "user", "content": results},
            ]
        }
    if path == "/responses":
        output = post({"model": "gpt-6", "input": [HELLO]}).json()["output"]
        results = [
            {"type": "function_call_output", "call_id": it["call_id"], "output": "ok"}
            for it in output
            if "call_id" in it
        ]
        return {"model": "gpt-6", "input": [HELLO, *output, *results]}
    message = post({"model": "gpt-5", "messages": [HELLO]}).json()["choices"][0]["message"]
    results = [{"role": "tool", "tool_call_id": it["id"], "content": "ok"} for it in message["tool_calls"]]
    return {"model": "gpt-5", "messages": [HELLO, message, *results]}


def blocks(body, number):
    return body["messages"][number]["content"]


LOOSE = {"type": "json_schema", "json_schema": {"name": "a", "strict": True, "schema": {"type": "object"}}}
SPOILERS = [
    ("/messages", lambda body: blocks(body, 1)[0].update(signature="other"), "Invalid `signature`"),
    ("/messages", lambda body: blocks(body, 1)[0].update(thinking="Other"), "Invalid `signature`"),
    ("/messages", lambda body: blocks(body, 1)[1].update(data="other"), "Invalid `signature`"),
    ("/messages", lambda body: blocks(body, 1).insert(0, blocks(body, 1).pop(1)), "cannot be changed, moved"),
    ("/messages", lambda body: blocks(body, 1).pop(1), "or left out"),
    ("/messages", lambda body: blocks(body, 2).pop(), "exactly one `tool_result`"),
    ("/messages", lambda body: blocks(body, 2).append(blocks(body, 2)[0]), "exactly one `tool_result`"),
    ("/messages", lambda body: body["messages"].pop(), "without `tool_result`"),
    ("/messages", lambda body: blocks(body, 2)[0].update(error=True), "content.0.error: Extra inputs"),
    ("/messages", lambda body: blocks(body, 2).append({"type": "text", "text": " "}), "must not be empty"),
    ("/messages", lambda body: body.pop("max_tokens"), "max_tokens: Field required"),
    ("/messages", lambda body: body.update(max_completion_tokens=5), "max_completion_tokens: Extra inputs"),
    (
        "/messages",
        lambda body: body.update(thinking={"type": "enabled", "budget_tokens": 2_000}),
        "must be greater",
    ),
    ("/chat/completions", lambda body: body["messages"].pop(), "a tool message for each"),
    ("/chat/completions", lambda body: body["messages"].append(body["messages"][-1]), "must answer an open"),
    ("/chat/completions", lambda body: body.update(max_tokens=5), "Use 'max_completion_tokens'"),
    (
        "/chat/completions",
        lambda body: body.update(reasoning_effort="hard"),
        "reasoning_effort: Input should be",
    ),
    (
        "/chat/completions",
        lambda body: body.update(response_format=LOOSE),
        "'additionalProperties' must be false",
    ),
    ("/responses", lambda body: body["input"].pop(), "No tool output found"),
    ("/responses", lambda body: body["input"][1].update(encrypted_content="00"), "could not be verified"),
    ("/responses", lambda body: body.update(max_tokens=5), "max_tokens: Extra inputs"),
]


@pytest.mark.parametrize(("path", "spoil", "words"), SPOILERS)
def test_a_right_request_is_taken_and_the_same_one_spoiled_is_not(path, spoil, words):
    script = [Reply(thinking=["Hm", None], calls=[("a", {}), ("b", {})]), "Fine"]
    with (
        ScriptedProvider(script) as provider,
        httpx2.Client(headers=HEADERS, trust_env=False, verify=False, timeout=60) as http,
    ):

        def post(body):
            return http.post(provider.url + path, json=body)

        right = second_request(post, path)
        spoil(spoiled := copy.deepcopy(right))
        refused, taken = post(spoiled), post(right)

    assert (refused.status_code, taken.status_code) == (400, 200)
    assert words in refused.json()["error"]["message"]
