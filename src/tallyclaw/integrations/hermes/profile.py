"""The restricted profile: a home folder for Hermes that holds our extension, with all else turned off."""

import json
import shutil
from importlib.resources import files
from typing import Any

from tallyclaw.integrations.endpoints import Endpoint
from tallyclaw.integrations.hermes.program import VERSION, python_of
from tallyclaw.runtimes.backend import WINDOW
from tallyclaw.runtimes.daemon import Launch
from tallyclaw.runtimes.places import bridge_token, state_folder, stored_token
from tallyclaw.settings import Settings
from tallyclaw.store.files import sha256_of_json, write_tree

MOST_RUNS = 64
_PLUGIN = "tallyclaw"
# `hermes gateway run` would also look for a service of the user's own Hermes, and delay a restart that follows others.
_GATEWAY = "from gateway.run import main; main()"
_API_MODES = {"anthropic": "anthropic_messages", "openai": "codex_responses"}
_TIMEOUTS = ("HERMES_API_TIMEOUT", "HERMES_STREAM_READ_TIMEOUT", "HERMES_STREAM_STALE_TIMEOUT")
_RESTRICTIONS: dict[str, Any] = {
    "plugins": {"enabled": [_PLUGIN]},
    "platform_toolsets": {"api_server": []},
    "gateway": {"api_server": {"max_concurrent_runs": MOST_RUNS}},
    "memory": {"memory_enabled": False, "user_profile_enabled": False},
    "compression": {"enabled": False},
    "curator": {"enabled": False},
    "kanban": {"dispatch_in_gateway": False},
    "model_catalog": {"enabled": False},
    "auxiliary": {"title_generation": {"enabled": False}},
    "display": {"turn_completion_explainer": False},
    "security": {"tirith_enabled": False, "allow_lazy_installs": False},
    "logging": {"level": "WARNING"},
}
# Our loop counts the steps, and our exit tries a failed request again.
_LOOP = {"max_turns": 1000, "api_max_retries": 1, "environment_probe": False, "coding_context": "off"}


def api_key(settings: Settings) -> str:
    return stored_token(settings, "hermes")


class Profile:
    """Keys reach Hermes only through its environment."""

    def __init__(self, settings: Settings, endpoint: Endpoint) -> None:
        self._python = python_of(settings)
        self._folder = state_folder(settings, "hermes") / "profile"
        self._loaded = self._folder / "extension.loaded"
        self._files = {
            "config.yaml": json.dumps(_configuration(endpoint), indent=2, ensure_ascii=False).encode(),
            f"plugins/{_PLUGIN}/plugin.yaml": json.dumps({"name": _PLUGIN, "version": VERSION}).encode(),
            f"plugins/{_PLUGIN}/__init__.py": files(__package__).joinpath("extension.py").read_bytes(),
        }
        self._environment = {
            **dict.fromkeys(("HOME", "USERPROFILE", "HERMES_HOME"), str(self._folder)),
            **dict.fromkeys(_TIMEOUTS, str(settings.model_timeout)),
            # What counts as local must not travel through a proxy.
            **({} if endpoint.model.is_remote(settings) else {"no_proxy": "*", "NO_PROXY": "*"}),
            "HERMES_BUNDLED_PLUGINS": str(self._folder / "none"),
            "HERMES_DISABLE_LAZY_INSTALLS": "1",
            "HERMES_STREAM_RETRIES": "0",
            "API_SERVER_ENABLED": "true",
            "API_SERVER_HOST": "127.0.0.1",
            "API_SERVER_KEY": api_key(settings),
            "TALLYCLAW_BRIDGE_TOKEN": bridge_token(settings),
            "TALLYCLAW_LOADED": str(self._loaded),
            "TALLYCLAW_MODEL_HOST": endpoint.host,
            "TALLYCLAW_MODEL_KEY": endpoint.key,
            "TALLYCLAW_MOST_RUNS": str(MOST_RUNS),
        }

    @property
    def digest(self) -> str:
        return sha256_of_json([self._python, self._files, self._environment])

    @property
    def is_extension_loaded(self) -> bool:
        """Hermes runs on without a plugin that fails."""
        return self._loaded.exists()

    def written(self, port: int) -> Launch:
        """Anew, so that nothing which Hermes kept or was given meanwhile lasts."""
        shutil.rmtree(self._folder, ignore_errors=True)
        write_tree(self._folder, self._files)
        command = [str(self._python), "-I", "-u", "-X", "utf8", "-c", _GATEWAY]
        return Launch(command, {**self._environment, "API_SERVER_PORT": str(port)})


def _configuration(endpoint: Endpoint) -> dict[str, Any]:
    api_mode = _API_MODES.get(endpoint.model.provider, "chat_completions")
    # Not one of Hermes's own providers, which would look for other programs' sign-ins.
    provider = {"base_url": endpoint.url, "key_env": "TALLYCLAW_MODEL_KEY", "api_mode": api_mode}
    # Unless it is told one, it asks any server on this network for Ollama's window, before each turn.
    no_probe = {} if endpoint.model.provider == "ollama" else {"ollama_num_ctx": 0}
    return _RESTRICTIONS | {
        "model": {"provider": "custom:ours", "default": endpoint.model.name, "context_length": WINDOW, **no_probe},
        "providers": {"ours": provider},
        "agent": _LOOP,
    }
