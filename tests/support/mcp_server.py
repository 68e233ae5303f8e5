"""An MCP server, on standard input and output or, given a port, over HTTP."""

import base64
import os
import sys
from typing import Annotated

from mcp import types
from mcp.server import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from pydantic import Field

server = MCPServer("Stock", instructions="Counts parts.")


@server.tool()
def count(part: Annotated[str, Field(json_schema_extra={"pattern": "^(?!-)"})]) -> dict[str, int | str]:
    """How many of a part there are."""
    if part == "unknown":
        raise ToolError("There is no such part")
    if part == "crash":
        os._exit(1)
    return {
        "count": len(part),
        "pid": os.getpid(),
        "key": os.environ.get("STOCK_KEY", ""),
        "other": os.environ.get("OTHER", ""),
    }


@server.tool(structured_output=False)
def drawing(part: str):
    """The drawing of a part, in each kind of block."""
    data = base64.b64encode(b"\xff\0").decode()
    return [
        types.TextContent(text="Here it is."),
        types.ImageContent(data=data, mime_type="image/png"),
        types.EmbeddedResource(resource=types.TextResourceContents(uri="stock://notes", text="It is steel.")),
        types.EmbeddedResource(resource=types.BlobResourceContents(uri=f"stock://all/{part}.pdf", blob=data)),
        types.ResourceLink(uri="stock://manual", name="Manual"),
    ]


if sys.argv[1:]:
    server.run("streamable-http", host="127.0.0.1", port=int(sys.argv[1]))
else:
    server.run()
