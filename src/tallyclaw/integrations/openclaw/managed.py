"""A gateway that we install and run, with a home of its own inside ours."""

import asyncio
import json
import os
import socket
from collections.abc import AsyncIterator, Collection
from contextlib import asynccontextmanager, suppress
from dataclasses import replace
from pathlib import Path

from tallyclaw.errors import ModelError, SettingsError
from tallyclaw.integrations import node
from tallyclaw.integrations.openclaw import configuration, plugin
from tallyclaw.integrations.openclaw.address import Address
from tallyclaw.integrations.openclaw.connection import Disconnected, Hear
from tallyclaw.integrations.openclaw.device import Device
from tallyclaw.integrations.openclaw.gateway import Gateway
from tallyclaw.integrations.openclaw.host import ANSWER_SECONDS, Command
from tallyclaw.integrations.openclaw.model import Model
from tallyclaw.models.choice import choose_models
from tallyclaw.runtimes.daemon import Daemon, Launch, Running, plain_environment
from tallyclaw.runtimes.places import programs_folder, stored_token
from tallyclaw.runtimes.protocol import Status
from tallyclaw.runtimes.turn import Turn
from tallyclaw.settings import Settings
from tallyclaw.store.events import Emit
from tallyclaw.store.files import private_folder, sha256_of_json, written_whole

_OF_A_TERMINAL = ("TERM", "COLORTERM", "NO_COLOR", "DISPLAY", "WAYLAND_DISPLAY", "BROWSER", "SSH_CONNECTION")
_INSTALL = "`tallyclaw runtime install openclaw` installs it."
_RESTART = "`tallyclaw runtime restart openclaw`"


def package_of(version: str) -> node.Package:
    if configuration.is_recent(version):
        return node.Package("openclaw", version, lambda found: (24, 16) <= found < (25, 0) or found >= (26, 1))
    return node.Package("openclaw", version, lambda found: found >= (22, 19))


class Managed:
    agent = configuration.AGENT

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._package = package_of(settings.openclaw.version)
        self._daemon = Daemon("OpenClaw", settings)
        self._bridge = self._daemon.folder / "bridge"
        self._state = self._daemon.folder / ".openclaw"
        self._own = self._state / "openclaw.json"
        self._log = self._daemon.folder / "gateway.log"

    async def model(self) -> Model:
        name = self._settings.openclaw.model or str((await choose_models(self._settings)).names[0])
        return Model.named(name, self._settings)

    async def status(self, tools: Collection[str]) -> Status:
        if not await asyncio.to_thread(node.located, self._package, self._settings):
            return Status("not_installed", advice=_INSTALL)
        try:
            model = await self.model()
        except (ModelError, SettingsError) as error:
            return Status("failing", self._package.version, advice=str(error))
        status = Status("stopped", self._package.version, str(model))
        if (running := self._daemon.running()) is None:
            return status
        if not await self._is_ready(running.port):
            advice = f"It does not answer. Unless it is just starting, run {_RESTART}. Its log is {self._daemon.log}."
            return replace(status, state="failing", advice=advice)
        is_current = _settings_of(running) == self._digest(model)
        advice = "" if is_current else f"It has older settings, until the next question or {_RESTART}."
        return replace(status, state="running", advice=advice, **plugin.drift(plugin.listed_in(self._bridge), tools))

    async def install(self, tools: Collection[str], tell: Emit) -> None:
        await node.installed(self._package, self._settings, tell)

    async def restart(self, tools: Collection[str], tell: Emit) -> None:
        model = await self.model()
        await self._daemon.stop()
        await self._started(model, {*map(plugin.its_name, tools)}, tell)

    async def stop(self) -> None:
        await self._daemon.stop()

    @asynccontextmanager
    async def for_a_turn(self, turn: Turn, tools: Collection[str], hear: Hear) -> AsyncIterator[Gateway]:
        """The list only grows here, so that chats with different tools do not restart it in turn."""
        listed = plugin.listed_in(self._bridge) | {*map(plugin.its_name, [*tools, *(each.name for each in turn.tools)])}
        running = await self._started(await self.model(), listed, turn.tell)
        self._drop_transcripts()
        try:
            async with self._connected(running, hear) as gateway:
                yield gateway
        except Disconnected as error:
            # Another try would start it with this run's settings, and end the run that wanted the others.
            if (now := self._daemon.running()) and _settings_of(now) != _settings_of(running):
                raise ModelError("OpenClaw was restarted with other settings during this run. Ask again.") from error
            raise

    @asynccontextmanager
    async def for_channels(self) -> AsyncIterator[Gateway]:
        """They need no model of OpenClaw's, so they never restart it under a question."""
        model = None
        with suppress(ModelError, SettingsError):
            model = await self.model()
        running = await self._started(model, plugin.listed_in(self._bridge), lambda _: None, any_will_do=True)
        async with self._connected(running, lambda _: None) as gateway:
            yield gateway

    async def skills_folder(self) -> Path:
        return self._state / "skills"

    def command(self, *arguments: str) -> Command:
        launch = self._launch(*arguments)
        # Some commands look for a gateway, and on its usual port they might find one that is not ours.
        with socket.create_server(("127.0.0.1", 0)) as unused:
            nowhere = {"OPENCLAW_GATEWAY_PORT": str(unused.getsockname()[1])}
        terminal = {name: value for name, value in os.environ.items() if name in _OF_A_TERMINAL}
        return Command([*launch.command], {**plain_environment(), **terminal, **launch.environment, **nowhere})

    @asynccontextmanager
    async def _connected(self, running: Running, hear: Hear) -> AsyncIterator[Gateway]:
        address, device = self._address(running.port), Device(self._settings)
        gateway = Gateway(address, device, hear=hear, may_return=lambda: self._daemon.running() == running)
        async with self._daemon.in_use(), gateway:
            if "tallyclaw.about" not in gateway.hello.methods:
                raise ModelError(f"OpenClaw did not load our bridge. Its log, {self._daemon.log}, says why.")
            yield gateway

    async def _started(
        self, model: Model | None, listed: Collection[str], tell: Emit, *, any_will_do: bool = False
    ) -> Running:
        launch = await asyncio.to_thread(self._launch, "gateway", "run")

        def prepare(port: int) -> Launch:
            plugin.write(self._bridge, listed)
            self._log.unlink(missing_ok=True)
            with written_whole(path := private_folder(self._state) / "gateway.json", private=True) as draft:
                draft.write_text(json.dumps(self._configuration(model, listed), indent=2))
            more = {
                "OPENCLAW_CONFIG_PATH": str(path),
                "OPENCLAW_GATEWAY_PORT": str(port),
                configuration.TOKEN_VARIABLE: self._address(port).token,
                configuration.KEY_VARIABLE: model.key if model else "",
            }
            return Launch(launch.command, {**launch.environment, **more})

        made_from = f"{self._digest(model)} {sha256_of_json(sorted(listed))}"
        return await self._daemon.started(made_from, prepare, self._is_ready, tell, any_will_do=any_will_do)

    async def _is_ready(self, port: int) -> bool:
        """`/readyz` also waits for every channel, and one that is down must not hold up questions."""
        with suppress(Disconnected, TimeoutError):
            async with asyncio.timeout(ANSWER_SECONDS), Gateway(self._address(port), Device(self._settings)):
                return True
        return False

    def _address(self, port: int) -> Address:
        return Address(f"ws://127.0.0.1:{port}", stored_token(self._settings, "openclaw"))

    def _launch(self, *arguments: str) -> Launch:
        if (program := node.located(self._package, self._settings)) is None:
            raise ModelError(f"OpenClaw {self._package.version} is not installed. {_INSTALL}")
        places = {
            "HOME": str(self._daemon.folder),
            "OPENCLAW_HOME": str(self._daemon.folder),
            "PATH": program.search_path,
            "NODE_COMPILE_CACHE": str(programs_folder(self._settings) / "compiled"),
        }
        command = [str(program.node), str(program.folder / "openclaw.mjs"), *arguments]
        return Launch(command, configuration.ENVIRONMENT | places)

    def _configuration(self, model: Model | None, listed: Collection[str]) -> object:
        own = self._own if self._own.is_file() else None
        return configuration.locked_down(self._settings, model, listed, self._bridge, self._log, own)

    def _digest(self, model: Model | None) -> str:
        own = self._own.read_bytes() if self._own.is_file() else None
        return sha256_of_json([self._package.version, self._configuration(model, ()), model and model.key, own])

    def _drop_transcripts(self) -> None:
        """It keeps a copy of each session that we delete, which would outlast the chat."""
        for path in self._state.glob(f"agents/{self.agent}/sessions/*.deleted.*"):
            path.unlink(missing_ok=True)


def _settings_of(running: Running) -> str:
    return running.made_from.partition(" ")[0]
