"""The MCP server, with the official client."""

import contextlib

import httpx2
from mcp import Client
from mcp.client.streamable_http import streamable_http_client


@contextlib.asynccontextmanager
async def connected(server, role, *missions, **options):
    token = server.person(role, *missions).post("/api/tokens", json={"name": "MCP"}).json()["token"]
    async with (
        httpx2.AsyncClient(headers={"authorization": f"Bearer {token}"}, trust_env=False, timeout=60) as http,
        Client(streamable_http_client(f"{server.url}/mcp", http_client=http), **options) as client,
    ):
        yield client


async def test_an_operator_starts_a_job_answers_it_and_reads_its_output(shared_server):
    mission = shared_server.mission(agents=["greeter"])
    async with connected(shared_server, "operator", mission) as client:

        async def call(name, **arguments):
            return (await client.call_tool(name, arguments)).structured_content

        starts = [it for it in (await client.list_tools()).tools if it.name.startswith("start_")]
        assert [(it.name, it.input_schema["properties"]["input"]["required"]) for it in starts] == [
            ("start_greeter", ["names"])
        ]
        wrong = await client.call_tool("start_greeter", {"input": {"names": 3}, "mission_id": mission})
        assert (wrong.is_error, "names" in wrong.content[0].text) == (True, True)
        launch = {"input": {"names": ["Ada"]}, "mission_id": mission, "idempotency_key": "once", "wait": 30}
        job = await call("start_greeter", **launch)
        assert (job["status"], (await call("start_greeter", **launch))["id"]) == ("awaiting", job["id"])

        (question,) = (await call("list_inbox", job_id=job["id"]))["items"]
        await call("answer_question", step_id=question["step_id"], values={"approved": True})

        assert (await call("get_job", job_id=job["id"], wait=30))["result"] == 1
        (output,) = (await call("list_outputs", job_id=job["id"]))["items"]
        assert (await client.call_tool("read_output", {"output_id": output["id"]})).content[
            0
        ].text == "Hello, Ada!"


async def test_a_viewer_only_reads_and_only_in_their_missions(shared_server):
    mission = shared_server.mission()
    own, other = (
        shared_server.launch("greeter", {"names": ["Ada"]}, mission_id=it) for it in (mission, None)
    )
    async with connected(shared_server, "viewer", mission, mode="legacy") as client:
        assert {it.annotations.read_only_hint for it in (await client.list_tools()).tools} == {True}
        assert [it["id"] for it in (await client.call_tool("list_jobs", {})).structured_content["items"]] == [
            own
        ]

        for name, arguments, words in (
            ("stop_job", {"job_id": own}, "needs the role operator"),
            ("start_greeter", {"input": {"names": []}, "mission_id": mission}, "needs the role operator"),
            ("get_job", {"job_id": other}, "There is no job"),
            ("get_jobs", {}, "Did you mean"),
        ):
            refusal = await client.call_tool(name, arguments)
            assert (refusal.is_error, words in refusal.content[0].text) == (True, True)
