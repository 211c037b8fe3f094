"""The bridge as a plugin's folder. A turn brings its tools' schemas, but OpenClaw wants their names beforehand."""

import json
import re
from collections.abc import Collection, Iterable
from contextlib import suppress
from importlib.resources import files
from pathlib import Path
from typing import Any

from tallyclaw.store.files import private_folder, sha256_of_json, written_whole

NAME = "tallyclaw"
PREFIX = f"{NAME}_"
"""OpenClaw has a `web_fetch` and an `ask_user` of its own, and to allow ours by such a name would allow those."""
LONGEST_NAME = 64
_MANIFEST = "openclaw.plugin.json"
_SOURCE = files(__package__).joinpath("bridge.js").read_text("utf-8")
VERSION = f"1.0.0-{sha256_of_json(_SOURCE)[:12]}"


def its_name(tool: str) -> str:
    """OpenClaw ignores the case of a name, and providers limit its length."""
    name = PREFIX + re.sub(r"[^a-z0-9_-]", "_", tool.lower())
    if name == PREFIX + tool and len(name) <= LONGEST_NAME:
        return name
    return f"{name[: LONGEST_NAME - 9]}_{sha256_of_json(tool)[:8]}"


def drift(listed: Collection[str], tools: Iterable[str]) -> dict[str, Any]:
    """As the fields of a `Status`. `listed` are its names, and `tools` ours."""
    ours = {its_name(tool): tool for tool in tools}
    return {
        "missing_tools": (*sorted(tool for name, tool in ours.items() if name not in listed),),
        "stale_tools": (*sorted(name.removeprefix(PREFIX) for name in {*listed} - {*ours, PREFIX}),),
    }


def entry(agent: str, listed: Collection[str]) -> dict[str, Any]:
    """In OpenClaw's configuration. It changes with the folder, so that a gateway loads that again."""
    config = {"agent": agent, "edition": _edition(listed)}
    return {"enabled": True, "hooks": {"allowConversationAccess": True}, "config": config}


def listed_in(folder: Path) -> set[str]:
    with suppress(OSError, ValueError, KeyError):
        return {*json.loads((folder / _MANIFEST).read_bytes())["contracts"]["tools"]} - {PREFIX}
    return set()


def write(folder: Path, listed: Collection[str]) -> None:
    # Node never reads a module of the same name again, even when the gateway restarts inside its process.
    script = f"bridge-{_edition(listed)}.js"
    manifest = {
        "id": NAME,
        "name": "Tallyclaw",
        "version": VERSION,
        "activation": {"onStartup": True},
        "configSchema": {"type": "object"},
        # With one name that no turn has, or 2026.6 would keep one turn's tools for the next.
        "contracts": {"tools": sorted({PREFIX, *listed})},
    }
    package = {"name": NAME, "version": VERSION, "type": "module", "openclaw": {"extensions": [f"./{script}"]}}
    for name, content in {
        script: _SOURCE,
        _MANIFEST: json.dumps(manifest),
        "package.json": json.dumps(package),
    }.items():
        with written_whole(private_folder(folder) / name, private=True) as draft:
            draft.write_text(content, "utf-8")
    for older in {*folder.glob("bridge-*.js")} - {folder / script}:
        older.unlink(missing_ok=True)


def _edition(listed: Collection[str]) -> str:
    return sha256_of_json([VERSION, sorted(listed)])[:12]
