"""The MCP servers whose tools we use. No reply holds a value of their environment or their headers."""

from typing import Annotated, Any

from fastapi import APIRouter
from pydantic import Field

from tallyclaw.integrations.mcp.definitions import definitions_in
from tallyclaw.integrations.mcp.listing import MOST_TOOLS, Trust
from tallyclaw.server.services import Given, Input, View

router = APIRouter(tags=["mcp-servers", "outside"])


class McpTool(View):
    name: str
    description: str
    parameters: dict[str, Any]
    fingerprint: str
    trust: Trust
    """`lost` once the definition of a trusted tool has changed."""


class McpServer(View):
    name: str
    about: str
    address: str
    """Its command, or its host."""
    secrets: list[str]
    """The names of its variables and headers."""
    tools: list[McpTool]
    left_out: list[str]
    fault: str


class NewMcpServers(Input):
    text: str
    """The usual `mcpServers` JSON."""


class Trusting(Input):
    fingerprints: Annotated[list[str], Field(max_length=MOST_TOOLS)]
    trusted: bool


@router.get("/mcp-servers")
def list_mcp_servers(services: Given) -> list[McpServer]:
    """As each was last seen. None is started."""
    return [McpServer.model_validate(entry.shown(name)) for name, entry in services.app.mcp.all().items()]


@router.post("/mcp-servers", status_code=204)
async def add_mcp_servers(new: NewMcpServers, services: Given) -> None:
    """Each is started, to list its tools, and takes the place of one with its name."""
    await services.app.mcp.add(definitions_in(new.text))


@router.post("/mcp-servers/{name}/refresh", status_code=204)
async def refresh_mcp_server(name: str, services: Given) -> None:
    """Starts it, and lists its tools again."""
    await services.app.mcp.refresh(name)


@router.post("/mcp-servers/{name}/trust", status_code=204)
def trust_mcp_tools(name: str, trusting: Trusting, services: Given) -> None:
    """Those that are trusted run without approval."""
    services.app.mcp.trust(name, trusting.fingerprints, is_trusted=trusting.trusted)


@router.delete("/mcp-servers/{name}", status_code=204)
def remove_mcp_server(name: str, services: Given) -> None:
    services.app.mcp.remove(name)
