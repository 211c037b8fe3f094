"""Finds out, by trying, what confines code on this machine, and starts processes under it."""

import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from tallyclaw.errors import SandboxError
from tallyclaw.sandbox.backends import BACKENDS
from tallyclaw.sandbox.policy import SYSTEM_FOLDERS, Policy
from tallyclaw.sandbox.process import Confined
from tallyclaw.settings import SandboxSettings
from tallyclaw.threads import KeyedLocks

PROBE_SECONDS = 30
_TRIED = {"linux": ("bubblewrap", "landlock"), "darwin": ("seatbelt",)}
_PROBE = 'echo works > inside && cat inside && ! cat "$0" 2> /dev/null'
_ALL = "no network, and no files but the workspace and the chat's data"


@dataclass(frozen=True)
class Level:
    backend: str
    detail: str

    @property
    def confines(self) -> bool:
        return self.backend != "none"

    @property
    def is_container(self) -> bool:
        return self.backend in ("docker", "podman")


class Sandbox:
    def __init__(self, home: Path) -> None:
        self._home = home
        self._levels: dict[tuple[str, str], Level] = {}
        self._probing = KeyedLocks()

    def level(self, settings: SandboxSettings) -> Level:
        with self._probing(settings.backend):
            if (key := (settings.backend, settings.image)) not in self._levels:
                self._levels[key] = _probed(settings)
        return self._levels[key]

    def start(self, policy: Policy, command: Sequence[str]) -> Confined:
        level = self.level(policy.limits)
        for folder in (*map(Path, SYSTEM_FOLDERS), *policy.readable) if level.confines else ():
            if any(each.resolve().is_relative_to(folder.resolve()) for each in (self._home, Path.home())):
                raise SandboxError(f"Code must read {folder} to run, and would find your keys in it. Move them out.")
        return Confined(BACKENDS[level.backend](policy, command), policy)


@contextmanager
def private_room() -> Iterator[Path]:
    """A folder for one process, with `scratch` in it. Its path is short, as a socket's must be."""
    parent = None if len(tempfile.gettempdir()) < 60 or sys.platform == "win32" else "/tmp"
    with tempfile.TemporaryDirectory(prefix="tallyclaw-", dir=parent, ignore_cleanup_errors=True) as name:
        (room := Path(name).resolve()).joinpath("scratch").mkdir()
        yield room


def _probed(settings: SandboxSettings) -> Level:
    if settings.backend == "none":
        return Level("none", "the setting sandbox.backend turns it off")
    faults = []
    for name in _TRIED.get(sys.platform, ()) if settings.backend == "auto" else [settings.backend]:
        try:
            _try(name, settings)
        except SandboxError as error:
            faults.append(f"{name}: {str(error).rstrip('.')}")
        else:
            return Level(name, _ALL + _gaps(name))
    return Level("none", "; ".join(faults) or "this system has no sandbox that Tallyclaw can use")


def _try(name: str, settings: SandboxSettings) -> None:
    with private_room() as room:
        (marker := room / "marker").write_text("seen")
        policy = Policy(room / "scratch", room / "scratch", settings)
        finished = Confined(BACKENDS[name](policy, ["/bin/sh", "-c", _PROBE, str(marker)]), policy).wait(PROBE_SECONDS)
    if "seen" in finished.output.split():
        raise SandboxError("a file outside could be read")
    if finished.code or "works" not in finished.output.split():
        raise SandboxError(finished.cause or finished.output.strip().rpartition("\n")[2][:200] or "it does not start")


def _gaps(name: str) -> str:
    if name != "landlock":
        return ""
    from tallyclaw.sandbox.launcher import landlock_abi

    return ". Code can tell whether a path exists" + ", and can end your other processes" * (landlock_abi() < 6)
