"""One connection, by the official SDK. Whatever goes wrong in it becomes one line, with no secret."""

import asyncio
import json
import logging
import os
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any

import httpx2
import mcp_types as types
from mcp import Client, MCPError, StdioServerParameters
from mcp.client.sse import sse_client
from mcp.client.stdio import stdio_client
from mcp.client.streamable_http import streamable_http_client
from mcp.shared.exceptions import ConnectionClosedError, SessionNotFoundError

from tallyclaw.errors import first_of
from tallyclaw.integrations.mcp.definitions import Definition
from tallyclaw.integrations.mcp.listing import MOST_TOOLS, Listed, listed
from tallyclaw.integrations.pool import Broken
from tallyclaw.redaction import redacted, redacted_json

_MOST_PAGES = 100
_LAST_WORDS = 300

# They would quote what a server sent, which may hold cells.
for _logger in ("mcp.client", "client"):
    logging.getLogger(_logger).setLevel(logging.CRITICAL)


class Ended(Broken):
    """The server went away, perhaps long before this request."""


@dataclass(frozen=True)
class Answer:
    text: str
    failed: bool


class Connection:
    def __init__(self, title: str, definition: Definition) -> None:
        self._title = title
        self._definition = definition
        self._client: Client
        self._errors: Any = None
        """What a program writes to standard error."""
        self._status = 0

    @asynccontextmanager
    async def opened(self) -> AsyncIterator["Connection"]:
        async with AsyncExitStack() as stack:
            async with self._explained(while_starting=True):
                self._client = await stack.enter_async_context(
                    Client(
                        await self._transport(stack),
                        client_info=types.Implementation(name="tallyclaw", version=version("tallyclaw")),
                        cache=None,
                        validate_tool_results=False,
                    )
                )
            yield self

    async def tools(self) -> list[Listed]:
        found: list[types.Tool] = []
        cursor = None
        async with self._explained():
            for _ in range(_MOST_PAGES):
                page = await self._client.list_tools(cursor=cursor)
                found += page.tools
                if not (cursor := page.next_cursor) or len(found) > MOST_TOOLS:
                    break
        # A server may stamp `_meta` anew each time, which is no change to a tool.
        texts = (tool.model_dump_json(by_alias=True, exclude_none=True, exclude={"meta"}) for tool in found)
        return [listed(json.loads(redacted_json(text, self._definition.keys))) for text in texts]

    async def call(self, tool: str, arguments: dict[str, Any]) -> Answer:
        async with self._explained(" The call may or may not have taken effect."):
            try:
                result = await self._client.call_tool(tool, arguments)
            except (ConnectionClosedError, SessionNotFoundError):
                raise
            except MCPError as refusal:
                return Answer(self._without_secrets(self._cause(refusal)), failed=True)
        parts = [*map(_text_of, result.content)]
        if result.structured_content is not None and not any(each.type == "text" for each in result.content):
            parts.append(json.dumps(result.structured_content, ensure_ascii=False))
        return Answer(self._without_secrets("\n".join(parts)), bool(result.is_error))

    async def _transport(self, stack: AsyncExitStack) -> Any:
        server = self._definition
        if server.command:
            self._errors = stack.enter_context(TemporaryFile("a+b"))  # noqa: SIM115
            command, folder = os.path.expanduser(server.command), Path(server.cwd or "~").expanduser()  # noqa: PTH111
            program = StdioServerParameters(command=command, args=[*server.args], env=server.env, cwd=folder)
            return stdio_client(program, self._errors)
        headers = {name: value.strip() for name, value in server.headers.items()}
        if server.type == "sse":
            return sse_client(server.url, headers, timeout=server.timeout)

        async def note(response: httpx2.Response) -> None:
            if response.request.method == "POST":
                self._status = response.status_code

        http = httpx2.AsyncClient(headers=headers, timeout=None, event_hooks={"response": [note]})
        await stack.enter_async_context(http)
        return streamable_http_client(server.url, http_client=http, keep_open_on_network_error=True)

    @asynccontextmanager
    async def _explained(self, doubt: str = "", *, while_starting: bool = False) -> AsyncIterator[None]:
        seconds = self._definition.timeout
        try:
            async with asyncio.timeout(seconds):
                yield
        except TimeoutError:
            late = f"{self._title} did not {'start' if while_starting else 'answer'} within {seconds:g} s.{doubt}"
            raise Broken(late + self._last_words(), without_values=late) from None
        except Exception as error:  # noqa: BLE001  (a server can make the SDK raise anything)
            cause = first_of(error)
            has_ended = isinstance(cause, ConnectionClosedError | SessionNotFoundError) and not while_starting
            failed = f"{self._title} {'could not be reached' if while_starting else 'failed'}"
            detail = " ".join(self._without_secrets(self._cause(cause)).split())[:_LAST_WORDS].rstrip(".")
            message = f"{failed}: {detail}.{doubt}{self._last_words()}"
            raise (Ended if has_ended else Broken)(message, without_values=f"{failed}.{doubt}") from None

    def _cause(self, error: BaseException) -> str:
        if isinstance(error, OSError) and error.filename:
            return f"{error.filename}: {error.strerror}"
        if self._status in (401, 403):
            return f"it answered {self._status}. Check the key in its headers"
        if isinstance(error, ConnectionClosedError):
            return str(error.__cause__ or "") or "it ended"
        return (str(error) or type(error).__name__) + f" (HTTP {self._status})" * (self._status >= 400)

    def _last_words(self) -> str:
        if self._errors is None or self._errors.closed:
            return ""
        self._errors.seek(max(self._errors.seek(0, os.SEEK_END) - 64 * 1024, 0))
        said = " ".join(self._without_secrets(self._errors.read().decode(errors="replace")).split())
        return said and f" It last said: {said[-_LAST_WORDS:]}"

    def _without_secrets(self, text: str) -> str:
        return redacted(text, self._definition.secrets)


def _text_of(part: types.ContentBlock) -> str:
    match part:
        case types.TextContent(text=text) | types.EmbeddedResource(resource=types.TextResourceContents(text=text)):
            return text
        case types.ResourceLink():
            return f"{part.name}: {part.uri}"
    return f"[{part.type}, which is left out]"
