"""The program that the SDK brings, and how each process of it is set up: with no telemetry, and no tool of its own."""

import json
import os
import subprocess
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from importlib.metadata import version
from pathlib import Path

from tallyclaw.errors import ModelError
from tallyclaw.extras import advice_for
from tallyclaw.integrations.codex.connection import Connection, connected, in_one_line
from tallyclaw.runtimes.daemon import plain_environment
from tallyclaw.runtimes.places import STATE, state_folder
from tallyclaw.sandbox.confinement import private_room
from tallyclaw.settings import Settings
from tallyclaw.store.files import sha256_of_json, written_whole
from tallyclaw.threads import in_thread

_PASSED_ON = (
    "CODEX_CA_CERTIFICATE",
    "CODEX_APP_SERVER_LOGIN_ISSUER",
    "CODEX_REFRESH_TOKEN_URL_OVERRIDE",
    "CODEX_REVOKE_TOKEN_URL_OVERRIDE",
)
_FEATURES_OFF = (
    *("view_image", "image_generation", "sleep_tool", "browser_use", "computer_use", "multi_agent"),
    *("apps", "plugins", "hooks", "goals", "memories", "tool_suggest", "skill_search", "shell_snapshot"),
    *("api_key_model_discovery", "enable_request_compression", "unbounded_connection_retries"),
)
_BARE: dict[str, object] = {
    **{f"features.{name}": False for name in _FEATURES_OFF},
    "agents.enabled": False,
    "skills.bundled.enabled": False,
    "skills.include_instructions": False,
    "tools.experimental_request_user_input.enabled": False,
    "tools.update_plan.enabled": False,
    "web_search": "disabled",
    "include_collaboration_mode_instructions": False,
    "project_doc_max_bytes": 0,
    "project_root_markers": [],
    "analytics.enabled": False,
    "feedback.enabled": False,
    "otel.metrics_exporter": "none",
    "check_for_update_on_startup": False,
    "cli_auth_credentials_store": "file",
}
_PLAIN_CALLS: dict[str, object] = {
    "tool_mode": "direct",
    "experimental_supported_tools": [],
    "multi_agent_version": None,
}
"""A model's entry in the catalog outranks the features. Most would get a JavaScript tool in the place of all others."""


def executable() -> Path:
    try:
        from codex_cli_bin import bundled_codex_path  # type: ignore[import-untyped]
    except ImportError as error:
        raise ModelError(f"Codex is not installed. {advice_for('codex')}.") from error
    return Path(bundled_codex_path()).resolve()


def is_signed_in(settings: Settings) -> bool:
    return (settings.home / STATE / "codex" / "auth.json").exists()


def require_sign_in(settings: Settings) -> None:
    executable()
    if not is_signed_in(settings):
        raise ModelError("Codex is not signed in. Run `tallyclaw codex login`, or sign in on the settings' Model tab.")


@asynccontextmanager
async def started(
    settings: Settings, configuration: Mapping[str, object] | None = None, *, is_coding: bool = False
) -> AsyncIterator[Connection]:
    """Only the sign-in outlives the process. Its databases, which would keep what it was told, do not.

    As a model it never tries a request again, since our exit does.
    """
    program, state = executable(), state_folder(settings, "codex")
    with private_room() as room:
        environment = {
            **plain_environment(),
            **{name: os.environ[name] for name in _PASSED_ON if name in os.environ},
            **dict.fromkeys(("HOME", "USERPROFILE", "TMPDIR"), str(room / "scratch")),
            "CODEX_HOME": str(state),
            "NO_COLOR": "1",
            # It runs git in the workspace, outside its sandbox, where a repository's own settings would run code.
            "GIT_DIR": os.devnull,
        }
        overrides = {
            **_BARE,
            "sqlite_home": str(room),
            "model_catalog_json": str(await in_thread(_catalog, program, state, environment, is_coding)),
            "features.shell_tool": is_coding,
            "model_provider": "tallyclaw",
            "model_providers.tallyclaw": _provider(settings, settings.retries if is_coding else 0),
            **(configuration or {}),
        }
        flags = (f"--config={name}={as_toml(value)}" for name, value in overrides.items())
        async with connected([str(program), *flags, "app-server"], environment, room) as connection:
            yield connection


def as_toml(value: object) -> str:
    if isinstance(value, Mapping):
        return "{" + ", ".join(f"{as_toml(key)} = {as_toml(each)}" for key, each in value.items()) + "}"
    return json.dumps(value, ensure_ascii=False).replace("\x7f", r"\u007f")


def _version() -> str:
    return version("openai-codex-cli-bin")


def _provider(settings: Settings, retries: int) -> dict[str, object]:
    """As its built-in one, whose retries and timeout cannot be set. With no address, the sign-in decides that."""
    return {
        "name": "OpenAI",
        "requires_openai_auth": True,
        "http_headers": {"version": _version()},
        "request_max_retries": 0,
        "stream_max_retries": retries,
        "stream_idle_timeout_ms": round(settings.model_timeout * 1000),
        **({"base_url": settings.codex.base_url} if settings.codex.base_url else {}),
    }


def _catalog(program: Path, state: Path, environment: Mapping[str, str], is_coding: bool) -> Path:
    changes = _PLAIN_CALLS if is_coding else _PLAIN_CALLS | {"apply_patch_tool_type": None}
    if not (path := state / f"models-{sha256_of_json([_version(), changes])[:12]}.json").exists():
        command = [str(program), "debug", "models", "--bundled"]
        done = subprocess.run(command, env=environment, cwd=state, capture_output=True, check=False)
        if done.returncode:
            raise ModelError(f"Codex does not start: {in_one_line(done.stderr.decode(errors='replace'))}.")
        with written_whole(path) as draft:
            draft.write_text(json.dumps({"models": [each | changes for each in json.loads(done.stdout)["models"]]}))
    return path
