"""One MCP request over streamable HTTP. There are no sessions, so any web server can take the next."""

import asyncio
import base64
from importlib.metadata import version
from typing import Any

from mcp import types
from mcp.server.lowlevel import Server
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from pydantic_core import to_jsonable_python
from starlette.types import Receive, Scope, Send

from casework.core.model import json_text, limits
from casework.core.model.errors import CaseworkError, NotFound
from casework.core.model.text import suggest
from casework.core.workspace.actor import Actor
from casework.features.files.service import Content
from casework.features.mcp.tools import offered_to

_INSTRUCTIONS = (
    "Casework runs agents and workflows as jobs. Start one, and follow it with get_job. "
    "A job that is `awaiting` "
    "needs a person: show them its questions from list_inbox, and send only the answers that they give."
)


async def answer(actor: Actor, scope: Scope, receive: Receive, send: Send) -> None:
    async def list_tools(_: Any, __: Any) -> types.ListToolsResult:
        offered = {name: it for name, it in (await offered_to(actor)).items() if actor.can(it.role)}
        schemas = await asyncio.gather(*(it.schema() for it in offered.values()))
        tools = [
            types.Tool(
                name=name,
                description=it.description,
                input_schema=schema,
                annotations=types.ToolAnnotations(read_only_hint=it.only_reads),
            )
            for (name, it), schema in zip(offered.items(), schemas, strict=True)
        ]
        return types.ListToolsResult(tools=tools)

    async def call_tool(_: Any, asked: types.CallToolRequestParams) -> types.CallToolResult:
        try:
            if asked.name not in (offered := await offered_to(actor)):
                raise NotFound(f"There is no tool {asked.name!r}. {suggest(asked.name, offered)}")
            # Read again as any other body is, which refuses NaN and deep nesting.
            given = await offered[asked.name].call(
                json_text.parse("The arguments", json_text.dump(asked.arguments or {}))
            )
        except CaseworkError as error:
            return types.CallToolResult(content=[types.TextContent(text=str(error))], is_error=True)
        if isinstance(given, Content):
            return types.CallToolResult(content=[await asyncio.to_thread(_block_of, given)])
        plain = to_jsonable_python(given)
        return types.CallToolResult(
            content=[types.TextContent(text=json_text.dump(plain))], structured_content=plain
        )

    server = Server(
        "casework",
        version=version("casework"),
        instructions=_INSTRUCTIONS,
        on_list_tools=list_tools,
        on_call_tool=call_tool,
    )
    manager = StreamableHTTPSessionManager(
        server, json_response=True, stateless=True, max_request_body_size=limits.REQUEST_BYTES
    )
    async with manager.run():
        await manager.handle_request(scope, receive, send)


def _block_of(content: Content) -> types.ContentBlock:
    output, data = content.output, content.read()
    if output.media_type.startswith(("text/", "application/json")):
        return types.TextContent(text=data.decode(errors="replace"))
    encoded = base64.b64encode(data).decode()
    if output.media_type.startswith("image/"):
        return types.ImageContent(data=encoded, mime_type=output.media_type)
    resource = types.BlobResourceContents(
        uri=f"casework://outputs/{output.id}", mime_type=output.media_type, blob=encoded
    )
    return types.EmbeddedResource(resource=resource)
