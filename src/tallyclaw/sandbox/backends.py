"""Each way to confine a command, as the command line that does it."""

import json
import os
import shutil
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from tallyclaw.errors import SandboxError
from tallyclaw.sandbox.policy import SYSTEM_FILES, SYSTEM_FOLDERS, Policy

LARGEST_FILE = 4 * 1024**3
RESERVED_BUT_UNUSED = 1536 * 1024**2
"""What libraries reserve and never touch. The watchdog holds a process to the memory that it really uses."""

_LANDLOCK_READS = ("/proc/self", "/proc/cpuinfo", "/proc/meminfo", "/proc/stat", "/sys/devices/system/cpu")
_DEVICES = ("/dev/null", "/dev/zero", "/dev/random", "/dev/urandom")
_MAC_FOLDERS = ("/System/Library", "/Library/Frameworks", "/Library/Fonts", "/opt/homebrew/Cellar", "/opt/homebrew/opt")


@dataclass(frozen=True)
class Launch:
    command: list[str]
    environment: dict[str, str]
    to_end: list[str] = field(default_factory=list)
    """For what outlives the command that started it."""


def bubblewrap(policy: Policy, command: Sequence[str]) -> Launch:
    flags = ["--unshare-all", "--die-with-parent", "--new-session", "--cap-drop", "ALL", "--hostname", "sandbox"]
    flags += ["--proc", "/proc", "--dev", "/dev"]
    # Root could change the host's kernel through these, with no capability.
    for path in ("/proc/sys", "/proc/sysrq-trigger"):
        flags += ["--ro-bind-try", path, path]
    for place in ("/tmp", "/dev/shm"):
        (folder := policy.scratch / Path(place).name).mkdir(exist_ok=True)
        flags += ["--bind", str(folder), place]
    for path in SYSTEM_FOLDERS:
        flags += ["--symlink", str(Path(path).readlink())] if Path(path).is_symlink() else ["--ro-bind-try", path]
        flags.append(path)
    for path in (*SYSTEM_FILES, *map(str, policy.readable)):
        if not any(Path(path).is_relative_to(each) for each in SYSTEM_FOLDERS):
            flags += ["--ro-bind-try", path, path]
    for path in map(str, policy.writable):
        flags += ["--bind", path, path]
    flags += ["--remount-ro", "/dev", "--remount-ro", "/", "--chdir", str(policy.workspace)]
    return _limited(policy, [_program("bwrap"), *flags, "--", *command])


def landlock(policy: Policy, command: Sequence[str]) -> Launch:
    readable = [*SYSTEM_FOLDERS, *SYSTEM_FILES, *_LANDLOCK_READS, *map(str, policy.readable)]
    folders = {"readable": readable, "writable": [*_DEVICES, *map(str, policy.writable)]}
    return _limited(policy, command, landlock=folders)


def seatbelt(policy: Policy, command: Sequence[str]) -> Launch:
    """Paths go in as parameters, so that no name of a folder can be read as a rule."""
    readable: list[str | Path] = [*SYSTEM_FOLDERS, *_MAC_FOLDERS, "/private/var/db/timezone", *policy.readable]
    paths = {f"READ{at}": path for at, path in enumerate(readable)}
    paths |= {"WORKSPACE": policy.workspace, "SCRATCH": policy.scratch}
    rules = [
        "(version 1) (deny default) (allow process-exec process-fork sysctl-read file-read-metadata)",
        '(allow signal process-info* (target same-sandbox)) (allow file-read* (literal "/"))',
        *(f'(allow file-read* file-write-data (literal "{device}"))' for device in _DEVICES),
        *(f'(allow file-read* (subpath (param "{name}")))' for name in paths),
        '(allow file-write* (subpath (param "WORKSPACE")) (subpath (param "SCRATCH")))',
        '(allow network-bind network-inbound (subpath (param "SCRATCH")))',
    ]
    parameters = [each for name, path in paths.items() for each in ("-D", f"{name}={os.path.realpath(path)}")]
    return _limited(policy, [_program("sandbox-exec"), *parameters, "-p", "\n".join(rules), *command])


def container(policy: Policy, command: Sequence[str]) -> Launch:
    """The image brings its own system and its own Python."""
    limits = policy.limits
    if sys.platform != "linux" or os.getuid() == 0:
        raise SandboxError("a container needs Linux, and Tallyclaw run by an ordinary user")
    program, name = _program(limits.backend), f"tallyclaw-{policy.scratch.parent.name}"
    flags = ["--rm", "--name", name, "--pull", "never", "--network", "none", "--read-only", "--cap-drop", "ALL"]
    flags += ["--security-opt", "no-new-privileges", "--user", f"{os.getuid()}:{os.getgid()}", "--init"]
    flags += ["--userns", "keep-id"] * (limits.backend == "podman")
    flags += ["--memory", str(limits.memory), "--memory-swap", str(limits.memory)]
    # This limit counts threads too.
    flags += ["--pids-limit", str(limits.processes * 8), "--workdir", str(policy.workspace), "--entrypoint", ""]
    for paths, mode in ((policy.readable, "ro"), (policy.writable, "rw")):
        flags += (each for path in paths for each in ("--volume", f"{path}:{path}:{mode}"))
    flags += (each for item in policy.environment.items() if item[0] != "PATH" for each in ("--env", "=".join(item)))
    return Launch([program, "run", *flags, limits.image, *command], dict(os.environ), [program, "kill", name])


def unconfined(policy: Policy, command: Sequence[str]) -> Launch:
    return Launch([*command], policy.environment) if os.name == "nt" else _limited(policy, command)


Backend = Callable[[Policy, Sequence[str]], Launch]
BACKENDS: dict[str, Backend] = {
    "bubblewrap": bubblewrap,
    "landlock": landlock,
    "seatbelt": seatbelt,
    "docker": container,
    "podman": container,
    "none": unconfined,
}


def _limited(policy: Policy, command: Sequence[str], **rules: Any) -> Launch:
    limits = {"RLIMIT_FSIZE": LARGEST_FILE, "RLIMIT_CORE": 0}
    if sys.platform == "linux":
        limits["RLIMIT_DATA"] = policy.limits.memory + RESERVED_BUT_UNUSED
    launcher = [sys.executable, "-I", "-S", str(Path(__file__).with_name("launcher.py"))]
    return Launch([*launcher, json.dumps({"limits": limits, **rules}), *command], policy.environment)


def _program(name: str) -> str:
    if path := shutil.which(name):
        return path
    raise SandboxError(f"{name} is not installed")
