"""Settings that follow their files, and changes to those files that are tried before they are made."""

import logging
import os
import shutil
import tomllib
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from dotenv import dotenv_values, set_key, unset_key
from pydantic import SecretStr
from pydantic_core import to_jsonable_python

from tallyclaw.addresses import without_secrets
from tallyclaw.app import App
from tallyclaw.errors import SettingsError
from tallyclaw.integrations.openclaw.address import joined_address
from tallyclaw.models.names import ModelName
from tallyclaw.redaction import masked
from tallyclaw.settings import SETTINGS_FILE, Section, Settings, load_settings
from tallyclaw.store.files import scratch_folder, written_whole

ENV_FILE = ".env"
READ_AT_START = ("home", "host", "port", "token", "read_only")
_NEVER_FROM_A_PAGE = {
    *READ_AT_START,
    "plugins",
    "server",
    "sandbox.backend",
    "sandbox.image",
    "web.secrets",
    "runtimes",
    "openclaw_gateway_allow_insecure",
}

Origin = Literal["default", "file", "environment"]
logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Setting:
    name: str
    value: Any
    """As it is in force. A key is masked."""
    origin: Origin
    variable: str
    can_change: bool


class LiveSettings:
    def __init__(self, app: App) -> None:
        self._app = app
        self._home = app.settings.home
        self._seen = self._stamps()
        self._at_start: Settings | None = None
        with suppress(SettingsError):
            self._at_start = load_settings(home=self._home)
        self.problem = ""
        """Why the files are not in force."""
        self.after_restart: list[str] = []

    def refresh(self) -> None:
        if (stamps := self._stamps()) == self._seen:
            return
        self._seen = stamps
        try:
            loaded = _checked(self._home)
        except (SettingsError, OSError) as error:
            self.problem = str(error)
            logger.warning("The settings stay as they were. %s", error)
            return
        first = self._at_start or loaded
        self.problem = ""
        self.after_restart = [name for name in READ_AT_START if getattr(loaded, name) != getattr(first, name)]
        self._app.use(loaded.model_copy(update={name: getattr(self._app.settings, name) for name in READ_AT_START}))
        logger.info("The settings were read again")

    def in_force(self) -> list[Setting]:
        self.refresh()
        environment = {name.upper() for name, value in os.environ.items() if value}
        written = self._written()
        settings = []
        for name, value in _flattened(self._app.settings):
            variable, section = _variable(name), _variable(name.partition(".")[0])
            origin: Origin = "file" if {name, variable} & written else "default"
            origin = "environment" if {variable, section} & environment else origin
            can_change = origin != "environment" and _NEVER_FROM_A_PAGE.isdisjoint([name, name.partition(".")[0]])
            settings.append(Setting(name, _shown(name, value), origin, variable, can_change))
        return settings

    def change(self, values: Mapping[str, Any]) -> None:
        """All of them or none. None restores a default."""
        known = {setting.name: setting for setting in self.in_force()}
        for name in values:
            if name not in known:
                raise SettingsError(f'There is no setting "{name[:100]}".')
            if known[name].origin == "environment":
                raise SettingsError(f"{known[name].variable} is set in the environment, which outranks this page.")
            if not known[name].can_change:
                raise SettingsError(f'"{name}" guards the server, so only {SETTINGS_FILE} can change it.')
        with scratch_folder(self._home) as trial:
            for file in (SETTINGS_FILE, ENV_FILE):
                (trial / file).touch(mode=0o600)
                with suppress(FileNotFoundError):
                    shutil.copyfile(self._home / file, trial / file)
            _write(trial, values)
            tried = _checked(trial)
            if "openclaw_gateway_url" in values:
                joined_address(tried)
            for file in (SETTINGS_FILE, ENV_FILE):
                with written_whole(self._home / file, private=True) as draft:
                    shutil.copyfile(trial / file, draft)
        self.refresh()

    def _stamps(self) -> list[tuple[int, int, int] | None]:
        return [_stamp(self._home / file) for file in (SETTINGS_FILE, ENV_FILE)]

    def _written(self) -> set[str]:
        names: set[str] = set()
        with suppress(OSError, ValueError):
            names |= {name.upper() for name, value in dotenv_values(self._home / ENV_FILE).items() if value}
            for name, value in tomllib.loads((self._home / SETTINGS_FILE).read_text("utf-8-sig")).items():
                names |= {f"{name}.{key}" for key in value} if isinstance(value, dict) else {name}
        return names


def _checked(home: Path) -> Settings:
    settings = load_settings(home=home)
    routed = [name for models in settings.router.named.values() for name in models]
    others = [*settings.fallback_models, settings.utility_model, settings.router.force, *routed]
    for name in filter(None, [settings.model, *others]):
        ModelName.parse(name)
    return settings


def _write(home: Path, values: Mapping[str, Any]) -> None:
    """Keys and providers' addresses go to `.env`, and the rest to the TOML file, whose comments are kept."""
    import tomlkit
    from tomlkit.exceptions import TOMLKitError

    try:
        document = tomlkit.parse((home / SETTINGS_FILE).read_text("utf-8-sig"))
        for name, value in values.items():
            section, _, key = name.rpartition(".")
            table = document.setdefault(section, {}) if section else document
            for variable in dotenv_values(home / ENV_FILE):
                if variable.upper() == _variable(name):
                    unset_key(home / ENV_FILE, variable)
            if value in (None, "") or _is_a_providers(name):
                table.pop(key, None)
            else:
                table[key] = value
            if value not in (None, "") and _is_a_providers(name):
                set_key(home / ENV_FILE, _variable(name), _one_word(name, value))
    except (TOMLKitError, ValueError, TypeError, AttributeError) as error:
        raise SettingsError(f"{SETTINGS_FILE} cannot take this change: {error}.") from error
    (home / SETTINGS_FILE).write_text(tomlkit.dumps(document), "utf-8")


def _one_word(name: str, value: object) -> str:
    text = value.strip() if isinstance(value, str) else ""
    if not text or not all("!" <= char <= "~" and char not in "$'\\" for char in text):
        raise SettingsError(f"{_variable(name)} holds a character that no key or address has. Copy it again.")
    return text


def _flattened(settings: Settings) -> Iterator[tuple[str, Any]]:
    for name, value in settings:
        yield from ((f"{name}.{key}", each) for key, each in value) if isinstance(value, Section) else [(name, value)]


def _is_a_providers(name: str) -> bool:
    return "." not in name and Settings.model_fields[name].validation_alias is not None


def _variable(name: str) -> str:
    return ("" if _is_a_providers(name) else "TALLYCLAW_") + name.replace(".", "__").upper()


def _shown(name: str, value: Any) -> Any:
    if isinstance(value, SecretStr):
        # No part of a gateway's secret reaches a browser, not even the end that tells two keys apart.
        return masked("" if name.startswith("openclaw_gateway_") else value.get_secret_value())
    if isinstance(value, dict):
        return sorted(value)
    return without_secrets(value) if value and _is_a_providers(name) else to_jsonable_python(value)


def _stamp(path: Path) -> tuple[int, int, int] | None:
    with suppress(OSError):
        return (status := path.stat()).st_mtime_ns, status.st_size, status.st_ino
    return None
