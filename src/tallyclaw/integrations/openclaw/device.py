"""The key by which a gateway knows this home, so that it has to be paired only once."""

import base64
import hashlib
import time
from collections.abc import Sequence
from typing import Any

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from tallyclaw.runtimes.places import stored_token
from tallyclaw.settings import Settings


class Device:
    def __init__(self, settings: Settings, *, only_reads: bool = False) -> None:
        """One that only reads has a key of its own: 2026.6.11 does not widen a device's scopes without an approval."""
        name = "openclaw-reader" if only_reads else "openclaw-device"
        seed = hashlib.sha256(stored_token(settings, name).encode()).digest()
        self._key = Ed25519PrivateKey.from_private_bytes(seed)

    def proof(self, client: dict[str, str], role: str, scopes: Sequence[str], token: str, nonce: str) -> dict[str, Any]:
        public = self._key.public_key().public_bytes_raw()
        name, now = hashlib.sha256(public).hexdigest(), int(time.time() * 1000)
        asked = (client["id"], client["mode"], role, ",".join(scopes))
        # The last field is the device's family, which we leave out.
        signature = self._key.sign(
            "|".join(["v3", name, *asked, str(now), token, nonce, client["platform"], ""]).encode()
        )
        return {"id": name, "publicKey": _text(public), "signature": _text(signature), "signedAt": now, "nonce": nonce}


def _text(raw: bytes) -> str:
    return base64.urlsafe_b64encode(raw).decode().rstrip("=")
