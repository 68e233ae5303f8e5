"""An MCP server in `casework.toml`, as a plugin. The SDK is imported on first use, since it is slow to."""

import asyncio
import contextlib
import contextvars
import importlib
import os
from collections.abc import AsyncIterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from casework.core.model import limits
from casework.core.model.errors import CaseworkError, Invalid, SetupError
from casework.core.model.fields import Schema
from casework.core.model.masking import Mask
from casework.core.model.schemas import checker_for, usable_part
from casework.core.model.text import clean
from casework.core.model.tool_failure import ToolFailed
from casework.core.runtime.execution.connections import ConnectionScope
from casework.core.runtime.execution.passes import Pass
from casework.core.runtime.project.project_file import NAME, McpSettings
from casework.tools import mcp_results
from casework.tools.catalog import Plugin
from casework.tools.tool import FunctionTool, Options, Values

if TYPE_CHECKING:
    from mcp import Client
    from mcp.types import CallToolResult


_IDLE_SECONDS = 60
_DEFAULT_TIMEOUT = 300


class Server:
    """One MCP server.

    Calls share a connection, which is made when one needs it and closed when none has for a while.
    """

    def __init__(self, name: str, settings: McpSettings, project: Path) -> None:
        self.name, self.settings, self._project = name, settings, project
        self._link: _Link | None = None
        self._scope: ConnectionScope | None = None
        self._secrets: set[str] = set()

    @property
    def _mask(self) -> Mask:
        variables = *self.settings.pass_env, self.settings.token_env or ""
        return Mask([*self._secrets, *(os.environ.get(it, "") for it in variables)])

    def use_connections(self, scope: ConnectionScope) -> None:
        self._scope = replace(scope, hide=self._secrets.update)

    async def plugin(self) -> Plugin:
        """Ask it for its tools."""
        origin = f"[mcp.{self.name}] in {NAME}"
        plugin = _ServedPlugin(self.name, origin, server=self)
        if self.settings.connection and self._scope is None:
            plugin.needs_connection = True
            return plugin
        try:
            async with asyncio.timeout(limits.MCP_CONNECT_SECONDS), self.connected() as client:
                plugin.tools = [*[tool async for tool in self._tools(client)]]
                plugin.readme = client.instructions or ""
                if about := client.server_info:
                    plugin.title, plugin.version = about.title or about.name, about.version or None
                    plugin.description = about.description or ""
        except Exception as error:
            plugin.tools, plugin.problem = [], self._explain(error)
            plugin.needs_connection = self.settings.connection is not None
        return plugin

    async def _tools(self, client: "Client") -> AsyncIterator["McpTool"]:
        cursor, count = None, 0
        while True:
            page = await client.list_tools(cursor=cursor)
            if (count := count + len(page.tools)) > limits.MCP_TOOLS:
                raise SetupError(f"It has more than {limits.MCP_TOOLS:,} tools. Have it offer fewer.")
            for it in page.tools:
                schemas = map(usable_part, (it.input_schema, it.output_schema or {}))
                yield McpTool(self, it.name, it.description or "", *schemas)
            if not (cursor := page.next_cursor):
                return

    async def call(self, run: Pass, name: str, arguments: Values) -> Any:
        try:
            answer = await self._call(name, arguments)
        except Exception as error:
            raise ToolFailed(self._explain(error), 0) from None
        if answer.is_error:
            said = self._mask.text(mcp_results.text_in(answer))
            raise ToolFailed(f"{self.name}.{name} failed: {clean(said, limits.ERROR_CHARS)}", 0)
        return self._mask.value(await mcp_results.result_of(run, name, answer))

    async def _call(self, name: str, arguments: Values, *, may_reconnect: bool = True) -> "CallToolResult":
        if self._link is None or self._link.over:
            self._link = _Link(self)
        link = self._link
        try:
            async with link.borrowed() as client:
                return await client.call_tool(name, arguments)
        except Exception as error:
            is_forgotten = _is_unknown_session(error)
            if is_forgotten or not _is_an_answer(error):
                link.retire()
            if not (is_forgotten and may_reconnect):
                raise
        return await self._call(name, arguments, may_reconnect=False)

    @contextlib.asynccontextmanager
    async def connected(self) -> AsyncIterator["Client"]:
        await asyncio.to_thread(importlib.import_module, "mcp.client.streamable_http")
        import httpx2
        from mcp import Client, StdioServerParameters
        from mcp.client.streamable_http import streamable_http_client

        settings = self.settings
        async with contextlib.AsyncExitStack() as parts:
            if settings.command is not None:
                environment = settings.env | {name: _variable(name) for name in settings.pass_env}
                way: Any = StdioServerParameters(
                    command=settings.command, args=settings.args, env=environment, cwd=self._project
                )
            else:
                token = settings.token_env and _variable(settings.token_env)
                headers = {"authorization": f"Bearer {token}"} if token else {}
                if settings.connection and self._scope:
                    http = await asyncio.to_thread(self._scope.async_client, settings.connection)
                    http.timeout = httpx2.Timeout(None)
                else:
                    http = await asyncio.to_thread(httpx2.AsyncClient, headers=headers, timeout=None)
                way = streamable_http_client(
                    str(settings.url), http_client=await parts.enter_async_context(http)
                )
            yield await parts.enter_async_context(Client(way))

    def _explain(self, error: BaseException) -> str:
        while isinstance(error, BaseExceptionGroup):
            error = error.exceptions[0]
        why = "It did not answer in time" if isinstance(error, TimeoutError) else str(error) or repr(error)
        advice = "" if isinstance(error, CaseworkError) else f". Check it, and [mcp.{self.name}] in {NAME}."
        return self._mask.text(f"The MCP server {self.name!r}: {clean(why.rstrip('.'), 500)}{advice}")


class _Link:
    """A connection. A task of its own holds it, since the SDK must be left by the task that entered it."""

    def __init__(self, server: Server) -> None:
        self.over = False
        self._client: asyncio.Future[Client] = asyncio.get_running_loop().create_future()
        self._users, self._changed = 0, asyncio.Event()
        self._task = asyncio.create_task(self._hold(server), context=contextvars.Context())

    @contextlib.asynccontextmanager
    async def borrowed(self) -> AsyncIterator["Client"]:
        self._users += 1
        try:
            yield await asyncio.shield(self._client)
        finally:
            self._users -= 1
            self._changed.set()

    def retire(self) -> None:
        self.over = True
        self._changed.set()

    async def _hold(self, server: Server) -> None:
        try:
            async with asyncio.timeout(limits.MCP_CONNECT_SECONDS) as limit, server.connected() as client:
                limit.reschedule(None)
                self._client.set_result(client)
                while self._users or not self.over:
                    self._changed.clear()
                    try:
                        await asyncio.wait_for(self._changed.wait(), _IDLE_SECONDS)
                    except TimeoutError:
                        self.over = self.over or not self._users
        except Exception as error:
            if not self._client.done():
                self._client.set_exception(error)
        finally:
            self.over = True


class McpTool(FunctionTool):
    takes_secrets = True

    def __init__(self, server: Server, name: str, about: str, arguments: Schema, result: Schema) -> None:
        self.name, self._server, self._own_name = f"{server.name}.{name}", server, name
        self._about, self._arguments, self._result = about, arguments, result
        # Not from the server's hints, so that it cannot talk its way past a rule.
        self.defaults = Options(effect=self.name, timeout=_DEFAULT_TIMEOUT)

    @property
    def description(self) -> str:
        return self._about

    @property
    def arguments(self) -> Schema:
        closed = "properties" in self._arguments and "patternProperties" not in self._arguments
        return ({"additionalProperties": False} if closed else {}) | self._arguments

    def result(self, given: Values) -> Schema:
        return self._result

    def accept(self, values: Values) -> Values:
        if faults := checker_for(self._arguments).faults(values):
            raise Invalid.at(f"The input of {self.name} is not valid", faults)
        return values

    async def call(self, run: Pass, accepted: Values) -> Any:
        return await self._server.call(run, self._own_name, accepted)


@dataclass(kw_only=True)
class _ServedPlugin(Plugin):
    server: Server

    async def with_connections(self, scope: ConnectionScope) -> Plugin:
        self.server.use_connections(scope)
        return await self.server.plugin()

    def stand_in(self, name: str) -> McpTool | None:
        return (
            McpTool(self.server, name.partition(".")[2], "", {"type": "object"}, {})
            if self.problem or self.needs_connection
            else None
        )


def _variable(name: str) -> str:
    if not (value := os.environ.get(name, "").strip()):
        raise SetupError(f"The variable {name} is not set. Set it, and start Casework again.")
    return value


def _is_an_answer(error: Exception) -> bool:
    """Return whether the server refused this one request, while the connection is sound."""
    from mcp import MCPError
    from mcp.types import CONNECTION_CLOSED

    return isinstance(error, MCPError) and error.code != CONNECTION_CLOSED


def _is_unknown_session(error: Exception) -> bool:
    """Return whether the server has forgotten the session, as after a restart.

    It has then not run the call.
    """
    from mcp import SessionNotFoundError

    return isinstance(error, SessionNotFoundError)
