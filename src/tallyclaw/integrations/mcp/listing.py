"""A server's tools as it last listed them, and the trust that the owner has put in each."""

from collections.abc import Iterator, Sequence
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict

from tallyclaw.store.files import sha256_of_json

MOST_TOOLS = 100
"""Providers refuse a request with much more."""
LONGEST_DEFINITION = 30_000

Trust = Literal["none", "given", "lost"]


class Listed(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True)

    name: str
    description: str
    parameters: dict[str, Any]
    fingerprint: str
    """Of the whole definition, with the parts that we do not keep."""
    trust: Trust = "none"


def listed(definition: dict[str, Any]) -> Listed:
    fingerprint = sha256_of_json(definition)[:32]
    description, parameters = definition.get("description", ""), definition["inputSchema"]
    return Listed(name=definition["name"], description=description, parameters=parameters, fingerprint=fingerprint)


def sorted_out(tools: Sequence[Listed]) -> tuple[list[Listed], list[str]]:
    """Those that can be offered to a model, and why each of the others cannot."""
    usable: dict[str, Listed] = {}
    left_out = []
    for tool in tools:
        if fault := "it is listed twice" if tool.name in usable else _fault_of(tool):
            left_out.append(f'"{tool.name[:80]}" is left out: {fault}.')
        else:
            usable[tool.name] = tool
    too_many = [f"Only its first {MOST_TOOLS} tools are used."] * (len(usable) > MOST_TOOLS)
    return [*usable.values()][:MOST_TOOLS], [*too_many, *left_out[:MOST_TOOLS]]


def with_trust_kept(now: Sequence[Listed], before: Sequence[Listed]) -> list[Listed]:
    """Trust that is lost stays lost, though the definition changes back."""
    earlier = {tool.name: tool for tool in before}

    def trust_in(tool: Listed) -> Trust:
        if (old := earlier.get(tool.name)) is None or old.trust == "none":
            return "none"
        return old.trust if old.fingerprint == tool.fingerprint else "lost"

    return [tool.model_copy(update={"trust": trust_in(tool)}) for tool in now]


def _fault_of(tool: Listed) -> str:
    from tallyclaw.integrations.mcp.arguments import is_a_schema

    if len(tool.model_dump_json()) > LONGEST_DEFINITION:
        return f"its definition is longer than {LONGEST_DEFINITION:,} characters"
    if not is_a_schema(tool.parameters):
        return "its arguments are described by no valid JSON Schema"
    known = {"#", *(f"#/{part}/{name}" for part in ("$defs", "definitions") for name in tool.parameters.get(part, ()))}
    if any(each not in known and not each.startswith("#/properties/") for each in _references_in(tool.parameters)):
        return "its schema refers to something that is not in it"
    return ""


def _references_in(schema: Any) -> Iterator[str]:
    if isinstance(schema, dict) and isinstance(schema.get("$ref"), str):
        yield schema["$ref"]
    for part in schema.values() if isinstance(schema, dict) else schema if isinstance(schema, list) else ():
        yield from _references_in(part)
