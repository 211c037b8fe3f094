"""The chat apps, and what each needs. None of their SDKs is imported here."""

from dataclasses import dataclass
from functools import reduce
from importlib import import_module
from typing import Any

from tallyclaw.autopilots.definition import Definition, ToChannel
from tallyclaw.channels.protocol import Adapter, Refused
from tallyclaw.discovery import chosen_by, installed
from tallyclaw.errors import UsageError
from tallyclaw.extras import advice_for
from tallyclaw.settings import ChannelSettings, Settings
from tallyclaw.threads import in_thread


@dataclass(frozen=True)
class Platform:
    title: str
    """Also the name of its adapter's class."""
    needs: tuple[str, ...]
    """The settings without which it is off."""
    has_a_webhook: bool = False
    also_reads: tuple[str, ...] = ()

    @property
    def name(self) -> str:
        return self.title.lower()

    def missing(self, settings: Settings) -> list[str]:
        return [name for name in self.needs if not _value(settings, name)]

    def owners(self, settings: Settings) -> tuple[str, ...]:
        return self._section(settings).allow

    def connection(self, settings: Settings) -> list[Any]:
        """What an adapter is made from. When it changes, the channel connects again."""
        values = (_value(settings, name) for name in (*self.needs, *self.also_reads))
        return [self._section(settings).model_dump(exclude={"allow"}), *values]

    def _adapter_class(self) -> Any:
        """Slow, since it imports the SDK."""
        try:
            return getattr(import_module(f"tallyclaw.channels.adapters.{self.name}"), self.title)
        except ModuleNotFoundError as error:
            raise Refused(f"{self.title} needs its SDK. {advice_for(self.name)}.") from error

    async def adapter(self, settings: Settings) -> Adapter:
        if missing := self.missing(settings):
            raise Refused(f"{self.title} is not set up: {', '.join(missing)} must be given.")
        adapter: Adapter = (await in_thread(self._adapter_class))(settings)
        return adapter

    def _section(self, settings: Settings) -> ChannelSettings:
        section: ChannelSettings = getattr(settings, self.name)
        return section


class _OfAPlugin(Platform):
    """Its title is the plugin's name, and its settings are that plugin's options."""

    @property
    def name(self) -> str:
        return f"plugin-{self.title}"

    def missing(self, settings: Settings) -> list[str]:
        return [] if str(settings.options_of(self.title).get("channel")).lower() == "true" else [*self.needs]

    def owners(self, settings: Settings) -> tuple[str, ...]:
        allowed = settings.options_of(self.title).get("allow", ())
        return (*map(str, allowed if isinstance(allowed, list | tuple) else [allowed]),)

    def connection(self, settings: Settings) -> list[Any]:
        return [settings.options_of(self.title) | {"allow": None}]

    def _adapter_class(self) -> Any:
        from tallyclaw.channels.adapters.plugged import adapter_of

        return adapter_of(chosen_by(self.title))


_BUILT_IN = {
    each.name: each
    for each in (
        Platform("Telegram", ("telegram_bot_token",)),
        Platform(
            "WhatsApp",
            ("whatsapp_access_token", "whatsapp.phone_id", "whatsapp_app_secret", "whatsapp_verify_token"),
            has_a_webhook=True,
        ),
        Platform("Slack", ("slack_app_token", "slack_bot_token")),
        Platform("Discord", ("discord_bot_token",)),
        Platform("Matrix", ("matrix.homeserver", "matrix_access_token")),
        Platform(
            "OpenClaw",
            ("openclaw.channels",),
            also_reads=("openclaw_gateway_url", "openclaw_gateway_token", "openclaw_gateway_password"),
        ),
    )
}


def platforms() -> dict[str, Platform]:
    plugged = (
        _OfAPlugin(each.name, (f"plugins.{each.name}.channel",)) for each in installed() if each.declared.channel
    )
    return _BUILT_IN | {each.name: each for each in plugged}


def check_destinations(definition: Definition) -> None:
    """One that is only not set up yet may be by the time that the autopilot fires."""
    for to in definition.deliveries:
        if isinstance(to, ToChannel) and to.channel not in platforms():
            raise UsageError(f'There is no chat app "{to.channel[:80]}". They are {", ".join(platforms())}.')


def owners_on(channel: str, settings: Settings) -> tuple[str, ...]:
    """A plugin's people outlast the plugin."""
    return platform.owners(settings) if (platform := platforms().get(channel)) else ()


def _value(settings: Settings, name: str) -> Any:
    return reduce(getattr, name.split("."), settings)
