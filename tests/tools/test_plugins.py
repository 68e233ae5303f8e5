"""Plugins in a project's folder, in an installed package, and behind an MCP server."""

import json
import secrets
import socket
import sys

import psutil
import pytest

from casework.kinds.workflows import service as workflows
from support.listener import listening
from support.server import ROOT
from support.waiting import soon
from support.workflows import named, write_files

pytestmark = pytest.mark.slow

MCP_SERVER = ROOT / "tests/support/mcp_server.py"
PLUGIN = {
    "README.md": "Converts money.",
    "plugin.toml": 'title = "Money"\n[tools.convert]\neffect = "quote"',
    "__init__.py": '''
        from decimal import Decimal

        from pydantic import BaseModel

        class Quote(BaseModel):
            total: float

        def convert(amount: Decimal, rate: int = 2) -> Quote:
            """Convert an amount."""
            return Quote(total=amount * rate)

        def unlisted() -> None: ...
    ''',
}
CONVERT = "steps: [{id: a, uses: money.convert, with: {amount: 1.5}}]\noutput: ${{ steps.a.total }}"
COUNT = """
    inputs: {parts: {type: array}}
    cases: {each: "${{ inputs.parts }}", concurrency: 1}
    steps: [{id: a, uses: stock.count, with: {part: "${{ item }}"}}]
    output: ${{ steps.a }}
"""


def within(folder, files):
    return {f"{folder}/{name}": text for name, text in files.items() if text is not None}


def problems(world):
    return [it.message for it in world.workspace.registry.problems]


@pytest.mark.parametrize("installed", [False, True], ids=["folder", "package"])
async def test_a_plugins_functions_are_tools_with_checked_arguments(lite, tmp_path, monkeypatch, installed):
    if installed:
        about = {
            "METADATA": "Name: money\nVersion: 3.1",
            "entry_points.txt": "[casework.plugins]\nmoney = money_tools",
        }
        write_files(tmp_path / "site", within("money_tools", PLUGIN) | within("money-3.1.dist-info", about))
        monkeypatch.syspath_prepend(tmp_path / "site")
    await lite.load({} if installed else within("plugins/money", PLUGIN))

    job = await lite.run_workflow(CONVERT)

    plugin = workflows.catalog(lite.owner)[1]
    assert (job.result, (await lite.steps())[0].effect) == (3, "quote")
    assert (plugin.title, plugin.readme, plugin.version) == (
        "Money",
        "Converts money.",
        "3.1" if installed else None,
    )
    assert [(it.name, it.description) for it in plugin.tools] == [("money.convert", "Convert an amount.")]
    wrong = workflows.Spec(spec=named(CONVERT.replace("amount: 1.5", "rate: x").replace("total", "totl")))
    assert [it.message for it in (await workflows.inspect(lite.owner, wrong, ""))[1]] == [
        "money.convert needs `amount`.",
        '`rate`: It must be a whole number, not "x".',
        "steps.a has no 'totl'. Did you mean 'total'?",
    ]


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"README.md": None}, "README.md: It cannot be read"),
        ({"plugin.toml": "[tools.convrt]"}, "Did you mean 'convert'?"),
        ({"plugin.toml": "[tools.convert]\nefect = 'x'"}, "Did you mean 'effect'?"),
        ({"__init__.py": "\nimport absent"}, "plugins/money/__init__.py:2"),
    ],
)
async def test_a_broken_plugin_is_reported_and_the_rest_goes_on(lite, change, words):
    await lite.load(
        within("plugins/money", PLUGIN | change)
        | {"workflows/a.yaml": named("steps: [{id: a, uses: data.set}]")}
    )

    [problem] = problems(lite)
    assert words in problem
    assert (await lite.launch("subject")).status == "completed"


async def test_a_waiting_case_goes_on_when_the_plugin_of_an_earlier_step_is_gone(lite):
    await lite.load(within("plugins/money", PLUGIN))
    await lite.run_workflow(CONVERT.replace("}}]", "}}, {id: b, uses: human.ask}]"))

    await lite.load({"plugins/money/plugin.toml": None})

    assert (await lite.answer()).result == 3


async def test_an_mcp_server_on_stdio_gets_only_its_variables_and_is_started_again(lite, monkeypatch):
    monkeypatch.setenv("STOCK_KEY", "key-of-the-stock")
    monkeypatch.setenv("OTHER", "private")
    declared = f"[mcp.stock]\ncommand = '{sys.executable}'\nargs = ['{MCP_SERVER}']\npass_env = ['STOCK_KEY']"
    await lite.load({"casework.toml": declared, "workflows/a.yaml": named(COUNT)})

    job = await lite.launch("subject", parts=["bolt", "unknown", 7, "nut", "crash", "washer"])

    bolt, _, _, nut, _, washer = job.result
    assert [it["count"] for it in (bolt, nut, washer)] == [4, 3, 6]
    assert bolt["pid"] == nut["pid"] != washer["pid"]
    assert (bolt["key"] not in ("", "key-of-the-stock"), bolt["other"]) == (True, "")
    unknown, mistyped, crashed = (it.error for it in await lite.cases() if it.error)
    assert "no such part" in unknown
    assert "must be text" in mistyped
    assert "MCP server 'stock'" in crashed
    assert (await lite.steps())[0].effect == "stock.count"
    psutil.Process(washer["pid"]).kill()


async def test_an_mcp_server_over_http_is_used_once_it_answers(lite):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    await lite.load(
        {"casework.toml": f"mcp.stock.url = 'http://127.0.0.1:{port}/mcp'", "workflows/a.yaml": named(COUNT)}
    )
    assert ["MCP server 'stock'" in it for it in problems(lite)] == [True, True]

    with psutil.Popen([sys.executable, MCP_SERVER, str(port)]) as process:
        try:
            await soon(process.net_connections)
            await lite.load({})
            job = await lite.launch("subject", parts=["bolt"])
        finally:
            process.kill()

    plugin = workflows.catalog(lite.owner)[1]
    assert (job.result[0]["count"], problems(lite), plugin.title, plugin.readme) == (
        4,
        [],
        "Stock",
        "Counts parts.",
    )


async def test_every_block_of_an_mcp_result_is_kept(lite):
    await lite.load(
        {"casework.toml": f"mcp.stock = {{command = '{sys.executable}', args = ['{MCP_SERVER}']}}"}
    )

    job = await lite.run_workflow(
        "steps: [{id: a, uses: stock.drawing, with: {part: bolt}}]\noutput: ${{ steps.a }}"
    )

    assert job.result["text"] == "Here it is.\nIt is steel."
    assert [(it["name"], it["media_type"], it["size"]) for it in job.result["files"]] == [
        ("drawing.png", "image/png", 2),
        ("bolt.pdf", "application/pdf", 2),
    ]
    assert [it["uri"] for it in job.result["links"]] == ["stock://manual"]


async def test_a_restarted_mcp_server_is_initialised_again_within_the_same_attempt(lite):
    """The stand-in speaks the protocol's version 2025-06-18, which has sessions."""
    sessions, calls = set(), []

    def answer(request, body):
        message = json.loads(body) if body else {}
        reply = {"jsonrpc": "2.0", "id": message.get("id")}
        if message.get("method") == "initialize":
            sessions.add(session := secrets.token_hex())
            about = {"protocolVersion": "2025-06-18", "capabilities": {"tools": {}}}
            result = about | {"serverInfo": {"name": "old", "version": "1"}}
            return 200, reply | {"result": result}, {"mcp-session-id": session}
        if (session := request.headers["mcp-session-id"]) not in sessions:
            return 404 if session else 400, reply | {
                "error": {"code": -32001, "message": "Session not found"}
            }
        if "id" not in message:
            return 202 if body else 405, b""
        if message["method"] == "tools/list":
            return 200, reply | {"result": {"tools": [{"name": "ping", "inputSchema": {"type": "object"}}]}}
        calls.append(session)
        return 200, reply | {"result": {"content": [{"type": "text", "text": "pong"}]}}

    with listening(answer) as url:
        await lite.load({"casework.toml": f"mcp.old.url = '{url}'"})
        await lite.run_workflow("steps: [{id: a, uses: old.ping}]\noutput: ${{ steps.a.text }}")
        sessions.clear()
        job = await lite.launch("subject")

    assert (job.result, len(calls), len(set(calls))) == ("pong", 2, 2)
