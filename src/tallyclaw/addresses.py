"""Addresses: whether one stays on this machine, and that of a database with its secrets taken out."""

import ipaddress
import re
from urllib.parse import unquote

_PASSWORD = re.compile(r"^([^:]+://[^:/@]*):(.*)@(?=[^@]*$)", re.DOTALL)
_SECRET_SETTING = re.compile(
    r"([?&;])[\w.-]*(?:password|passwd|pwd|token|secret|key|odbc_connect)=([^&;]*)", re.IGNORECASE
)


def is_address(text: str) -> bool:
    return re.match(r"[a-z][a-z\d+_]+://", text) is not None


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def without_secrets(address: str) -> str:
    """What may be stored, shown and logged."""
    bare = _SECRET_SETTING.sub(lambda found: "?" * (found[1] == "?"), address)
    return _PASSWORD.sub(r"\1@", bare).replace("?&", "?").removesuffix("?")


def secrets_in(address: str) -> list[str]:
    password = _PASSWORD.match(_SECRET_SETTING.sub("", address))
    found = [*(value for _, value in _SECRET_SETTING.findall(address)), password[2] if password else ""]
    return [*filter(None, {*found, *map(unquote, found)})]


def scrubbed(text: str, address: str) -> str:
    """A driver's error may repeat the address, or the piece of a password that it took for the host."""
    pieces = {piece for secret in secrets_in(address) for piece in (secret, *re.split(r"[@/?#]", secret)) if piece}
    for piece in sorted(pieces, key=len, reverse=True):
        text = re.sub(rf"(?<![^\W_]){re.escape(piece)}(?![^\W_])", "***", text)
    return text
