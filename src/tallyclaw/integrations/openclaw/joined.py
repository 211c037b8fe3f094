"""The user's own gateway. We add a plugin and an agent to it, and leave the rest as it is."""

import asyncio
import json
import os
import shutil
import time
from collections.abc import AsyncIterator, Collection
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from typing import Any

from tallyclaw.errors import Conflict, ModelError, SettingsError
from tallyclaw.integrations.openclaw import plugin
from tallyclaw.integrations.openclaw.address import JOINED_AGENT, joined_address
from tallyclaw.integrations.openclaw.configuration import TOOLS
from tallyclaw.integrations.openclaw.connection import Declined, Disconnected, Hear
from tallyclaw.integrations.openclaw.device import Device
from tallyclaw.integrations.openclaw.gateway import PATIENCE_SECONDS, Gateway
from tallyclaw.integrations.openclaw.host import ANSWER_SECONDS, Command
from tallyclaw.integrations.openclaw.model import PROVIDER, Model
from tallyclaw.runtimes.daemon import STARTING_SECONDS
from tallyclaw.runtimes.places import state_folder
from tallyclaw.runtimes.protocol import Status
from tallyclaw.runtimes.turn import Turn
from tallyclaw.settings import Settings
from tallyclaw.store.events import Emit, Notice, Progress

_MEND = "`tallyclaw runtime restart openclaw` mends that."


class Joined:
    agent = JOINED_AGENT

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._bridge = state_folder(settings, "openclaw") / "bridge"

    async def model(self) -> Model | None:
        return Model.named(name, self._settings) if (name := self._settings.openclaw.model) else None

    async def status(self, tools: Collection[str]) -> Status:
        try:
            async with asyncio.timeout(ANSWER_SECONDS), self._gateway() as gateway:
                return await self._status(gateway, tools)
        except (ModelError, SettingsError, TimeoutError) as error:
            return Status("failing", is_joined=True, advice=str(error) or "The gateway does not answer.")

    async def install(self, tools: Collection[str], tell: Emit) -> None:
        if (await self.status(tools)).state != "running":
            await self.restart(tools, tell)

    async def restart(self, tools: Collection[str], tell: Emit) -> None:
        """The gateway restarts only if it must, to load the bridge."""
        model, listed = await self.model(), {*map(plugin.its_name, tools)}
        async with self._gateway() as gateway:
            tell(Progress(label="Installing the bridge in OpenClaw"))
            # The bridge first, since it bars the agent from running until that is restricted.
            await self._install_bridge(gateway, listed)
            await self._install_agent(gateway, model)

    async def stop(self) -> None:
        raise Conflict("This gateway is your own, so Tallyclaw does not stop it. `openclaw gateway stop` does.")

    @asynccontextmanager
    async def for_a_turn(self, turn: Turn, tools: Collection[str], hear: Hear) -> AsyncIterator[Gateway]:
        async with self._gateway(hear) as gateway:
            if missing := plugin.drift(await _listed(gateway), (each.name for each in turn.tools))["missing_tools"]:
                turn.tell(Notice(text=f"OpenClaw lacks these tools: {', '.join(missing)}. {_MEND}", warning=True))
            try:
                yield gateway
            except Disconnected:
                await _return_of(gateway)
                raise

    @asynccontextmanager
    async def for_channels(self) -> AsyncIterator[Gateway]:
        async with self._gateway() as gateway:
            await _listed(gateway)
            yield gateway

    async def skills_folder(self) -> Path:
        async with self._gateway() as gateway:
            folder = Path((await gateway.call("skills.status", agentId=self.agent))["managedSkillsDir"])
            is_here = str(self._bridge) in _at(await _snapshot(gateway), "plugins", "load").get("paths", ())
        if is_here and folder.parent.is_dir():
            return folder
        raise Conflict(f"The gateway's {folder} is not on this machine. Unpack `tallyclaw skills export` there.")

    def command(self, *arguments: str) -> Command:
        address, program = joined_address(self._settings), shutil.which("openclaw")
        if not (program and address and address.is_on_loopback):
            raise Conflict(f"This gateway is your own. On its machine, run `openclaw {' '.join(arguments)}`.")
        return Command([program, *arguments], {**os.environ})

    def _gateway(self, hear: Hear = lambda _: None) -> Gateway:
        address = joined_address(self._settings)
        assert address
        return Gateway(address, Device(self._settings), hear=hear)

    async def _status(self, gateway: Gateway, tools: Collection[str]) -> Status:
        version, agent = gateway.hello.version, self._agent_in(await _snapshot(gateway))
        if not agent:
            advice = "`tallyclaw runtime install openclaw` adds the bridge and its agent to your gateway."
            return Status("not_installed", version, is_joined=True, advice=advice)
        drift, wanted, model = plugin.drift(await _listed(gateway), tools), await self.model(), _primary(agent)
        if agent.get("tools") != TOOLS:
            return Status("failing", version, model, True, f"Someone has changed its agent's tools. {_MEND}", **drift)
        if wanted and wanted.reference != model:
            return Status("failing", version, model, True, f"Its agent does not have the model {wanted}. {_MEND}")
        return Status("running", version, str(wanted or model), True, **drift)

    async def _install_bridge(self, gateway: Gateway, listed: set[str]) -> None:
        await asyncio.to_thread(plugin.write, self._bridge, listed)
        before = _at(await _snapshot(gateway), "plugins")
        change: dict[str, Any] = {"entries": {plugin.NAME: plugin.entry(self.agent, listed)}}
        if (allowed := before.get("allow")) and plugin.NAME not in allowed:
            change["allow"] = [*allowed, plugin.NAME]
        if str(self._bridge) not in (paths := _at(before, "load").get("paths", [])):
            if "tallyclaw.about" not in gateway.hello.methods:
                change["load"] = {"paths": [*paths, str(self._bridge)]}
            elif not await _has_loaded(gateway, listed):
                raise self._to_copy("The gateway's copy of the bridge is out of date, or another home's.")
        if not await self._loads(gateway, change, listed):
            undoing = {"entries": {plugin.NAME: None}, "load": {"paths": paths}, "allow": allowed}
            if "load" in change and _holds(await _snapshot(gateway), {"plugins": change}):
                await _patch(gateway, {"plugins": undoing}, ["plugins.allow", "plugins.load.paths"])
            raise self._to_copy("The gateway cannot see the bridge.")

    async def _loads(self, gateway: Gateway, change: dict[str, Any], listed: set[str]) -> bool:
        """False if the folder is not on its machine. 2026.6 then refuses the change, and later versions only warn."""
        try:
            await _patch(gateway, {"plugins": change})
        except Declined as error:
            if "path not found" in str(error):
                return False
            raise
        deadline = time.monotonic() + STARTING_SECONDS
        while not await _has_loaded(gateway, listed):
            warnings = (await gateway.insist("config.get")).get("warnings", ())
            if any(str(self._bridge) in each["message"] and "unavailable" in each["message"] for each in warnings):
                return False
            if time.monotonic() > deadline:
                raise ModelError("The gateway has not loaded the bridge. Restart it, or see `openclaw plugins doctor`.")
            await asyncio.sleep(1)
        return True

    def _to_copy(self, cause: str) -> ModelError:
        return ModelError(
            f"{cause} Copy {self._bridge} to the gateway's machine, run `openclaw plugins install` on it there, "
            "restart the gateway, and try again."
        )

    async def _install_agent(self, gateway: Gateway, model: Model | None) -> None:
        if not self._agent_in(await _snapshot(gateway)):
            # Its own way to add one, which keeps the user's first agent in charge of everything else.
            beside = Path((await gateway.insist("config.get"))["path"]).parent
            await gateway.call("agents.create", name=self.agent, workspace=str(beside / f"workspace-{self.agent}"))
        now = await _snapshot(gateway)
        if not model and (usual := _primary(_at(now, "agents", "defaults"))):
            model = Model(usual)
        unwanted = dict.fromkeys(_at(self._agent_in(now), "tools"))
        # Our tools run in our own sandbox, and OpenClaw's would hide them.
        agent = {"tools": unwanted | TOOLS, "skills": [], "sandbox": {"mode": "off"}}
        agent |= model.for_an_agent() if model else {}
        is_keyed = "entries" in _at(now, "agents")
        agents = {"entries": {self.agent: agent}} if is_keyed else {"list": [{"id": self.agent, **agent}]}
        change: dict[str, Any] = {"agents": agents}
        if model and model.endpoint:
            change["models"] = {"providers": model.providers(self._settings, model.key)}
        elif PROVIDER in _at(now, "models", "providers"):
            change["models"] = {"providers": {PROVIDER: None}}
        within = f"agents.entries.{self.agent}" if is_keyed else "agents.list[]"
        lists = ["skills", "model.fallbacks", *(f"tools.{name}" for name in unwanted)]
        await _patch(gateway, change, [*(f"{within}.{each}" for each in lists), f"models.providers.{PROVIDER}.models"])

    def _agent_in(self, configuration: dict[str, Any]) -> dict[str, Any]:
        """2026.6 keeps agents in a list, and later versions by their ids."""
        agents = _at(configuration, "agents")
        return _at(agents.get("entries") or {each["id"]: each for each in agents.get("list", ())}, self.agent)


async def _listed(gateway: Gateway) -> set[str]:
    try:
        about = await gateway.insist("tallyclaw.about")
    except Declined as error:
        raise ModelError(f"Your gateway does not have our bridge. {_MEND}") from error
    if about["version"] != plugin.VERSION:
        raise ModelError(f"Your gateway has the bridge of another version of Tallyclaw. {_MEND}")
    return {*about["tools"]} - {plugin.PREFIX}


async def _has_loaded(gateway: Gateway, listed: set[str]) -> bool:
    try:
        return await _listed(gateway) == listed
    except Disconnected:
        raise
    except ModelError:
        return False


async def _return_of(gateway: Gateway) -> None:
    """A restart takes longer than all the tries at another turn. Meanwhile it declines calls, and then hangs up."""
    with suppress(Disconnected, TimeoutError):
        async with asyncio.timeout(PATIENCE_SECONDS):
            while True:
                await asyncio.sleep(1)
                with suppress(Declined):
                    await gateway.insist("tallyclaw.about")
                    return


async def _snapshot(gateway: Gateway) -> dict[str, Any]:
    return _at(await gateway.insist("config.get"), "config")


async def _patch(gateway: Gateway, change: dict[str, Any], replacing: Collection[str] = ()) -> None:
    """It is merged into the configuration. A list may lose entries only if `replacing` names it."""
    for is_last in (False, True):
        now = await gateway.insist("config.get")
        if _holds(now["config"], change):
            return
        try:
            await gateway.call("config.patch", raw=json.dumps(change), baseHash=now["hash"], replacePaths=[*replacing])
            return
        except (Declined, Disconnected) as error:
            # It takes three changes a minute, and may restart before it replies.
            if is_last or (isinstance(error, Declined) and not error.wait):
                raise
            await asyncio.sleep(min(error.wait or 0, STARTING_SECONDS))


def _holds(tree: Any, change: Any) -> bool:
    if isinstance(tree, dict) and isinstance(change, dict):
        return all(_holds(tree.get(name), value) for name, value in change.items())
    return bool(tree == change)


def _at(tree: dict[str, Any], *path: str) -> dict[str, Any]:
    for name in path:
        tree = tree.get(name) or {}
    return tree


def _primary(agent: dict[str, Any]) -> str:
    return str(model.get("primary", "") if isinstance(model := agent.get("model", ""), dict) else model)
