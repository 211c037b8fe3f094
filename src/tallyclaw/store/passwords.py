"""Databases' addresses with their passwords, for those that the user asked to keep. Only the owner can read them."""

import json
from pathlib import Path

from tallyclaw.errors import StoreError
from tallyclaw.store.files import written_whole

PASSWORDS_FILE = "passwords.json"


class Passwords:
    def __init__(self, home: Path, principal: str) -> None:
        self._path = home / PASSWORDS_FILE
        self._principal = principal

    def find(self, location: str) -> str | None:
        return self._read().get(self._principal, {}).get(location)

    def keep(self, location: str, with_secrets: str | None) -> None:
        """None forgets it."""
        if with_secrets == self.find(location):
            return
        every = self._read()
        own = {**every.get(self._principal, {}), location: with_secrets}
        every[self._principal] = {location: address for location, address in own.items() if address}
        with written_whole(self._path, private=True) as draft:
            draft.write_text(json.dumps(every), "utf-8")

    def _read(self) -> dict[str, dict[str, str]]:
        try:
            return dict(json.loads(self._path.read_bytes()))
        except FileNotFoundError:
            return {}
        except (OSError, ValueError) as error:
            raise StoreError(f"Cannot read {self._path}. Remove it, and connect again.") from error
