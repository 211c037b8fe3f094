"""Where a gateway is, and whether a secret may be sent there."""

from dataclasses import dataclass, field
from urllib.parse import urlsplit

from tallyclaw.addresses import is_loopback
from tallyclaw.errors import SettingsError
from tallyclaw.settings import Settings

JOINED_AGENT = "tallyclaw"
"""The agent that runs our turns on a gateway of the user's own."""
_SCHEMES = {"ws": "ws", "http": "ws", "wss": "wss", "https": "wss"}


@dataclass(frozen=True)
class Address:
    url: str
    token: str = field(default="", repr=False)
    password: str = field(default="", repr=False)

    @property
    def is_on_loopback(self) -> bool:
        return is_loopback(urlsplit(self.url).hostname or "")


def joined_address(settings: Settings) -> Address | None:
    """None unless the user has named a gateway of their own."""
    if not settings.openclaw_gateway_url:
        return None
    secrets = (settings.openclaw_gateway_token, settings.openclaw_gateway_password)
    token, password = (each.get_secret_value().strip() if each else "" for each in secrets)
    address = Address(_checked(settings.openclaw_gateway_url.strip()), token, password)
    if address.url.startswith("ws:") and not (address.is_on_loopback or settings.openclaw_gateway_allow_insecure):
        raise SettingsError(
            f"{address.url} is not on this machine, and ws:// is not encrypted. Use wss:// or an SSH tunnel, "
            "or set OPENCLAW_GATEWAY_ALLOW_INSECURE=true on a network that you trust."
        )
    return address


def _checked(url: str) -> str:
    """No error repeats it, since it may hold a secret."""
    if any(mark in url for mark in "@?#"):
        raise SettingsError(
            "OPENCLAW_GATEWAY_URL may hold no user, password, query or fragment. "
            "Give the secret as OPENCLAW_GATEWAY_TOKEN or OPENCLAW_GATEWAY_PASSWORD."
        )
    try:
        parts = urlsplit(url)
        if parts.scheme in _SCHEMES and parts.hostname and parts.hostname.encode("idna") and parts.port != 0:
            return parts._replace(scheme=_SCHEMES[parts.scheme]).geturl()
    except ValueError:
        pass
    raise SettingsError("OPENCLAW_GATEWAY_URL is no gateway's address. Write it like ws://127.0.0.1:18789.")
