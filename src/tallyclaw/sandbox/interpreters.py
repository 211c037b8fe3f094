"""The Pythons that code runs in: our own, one that uv makes, the system's, or a given one."""

import hashlib
import json
import os
import re
import shutil
import subprocess
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

from filelock import FileLock, Timeout

from tallyclaw.errors import SandboxError, UsageError
from tallyclaw.store.events import Emit, Progress
from tallyclaw.store.files import private_folder
from tallyclaw.threads import checkpoint, interruptible

STANDARD = {
    "altair": "altair",
    "ipykernel": "ipykernel",
    "matplotlib": "matplotlib",
    "numpy": "numpy",
    "openpyxl": "openpyxl",
    "pandas": "pandas",
    "plotly": "plotly",
    "pyarrow": "pyarrow",
    "scikit-learn": "sklearn",
    "scipy": "scipy",
    "statsmodels": "statsmodels",
}
"""Each package, with the name that it is imported by."""
MOST_PACKAGES = 100
_REQUIREMENT = re.compile(r"[A-Za-z0-9][\w.-]*(\[[\w,-]+\])?((==|~=|!=|[<>]=?)[\w.*+]+,?)*", re.ASCII)
_ARCHIVES = (".whl", ".zip", ".gz", ".tgz", ".tar", ".bz2", ".xz", ".zst")
_OF_A_PREFIX = ("bin", "lib", "lib64", "pyvenv.cfg", "share/zoneinfo", "Python", "Resources")
"""Not all of it: an environment may lie in a folder that holds other things."""
_DESCRIBE = """
import importlib.util, json, site, sys
print(json.dumps({
    "executable": sys.executable,
    "version": sys.version.split()[0],
    "prefixes": [sys.prefix, sys.base_prefix],
    "sites": site.getsitepackages(),
    "missing": [name for name in ("ipykernel", "pandas", "pyarrow") if not importlib.util.find_spec(name)],
}))
"""


@dataclass(frozen=True)
class Interpreter:
    executable: str
    folders: tuple[Path, ...] = ()
    """All that it must read."""
    versions: tuple[str, ...] = ()
    """Its own, and those of the packages that were asked for."""

    @property
    def programs(self) -> tuple[Path, ...]:
        return (Path(self.executable).parent,) * bool(self.folders)


OF_THE_IMAGE = Interpreter("python")


def checked_packages(packages: Sequence[str]) -> list[str]:
    """Names and versions only. A URL, a path or an option could bring code from anywhere."""
    wanted = [*dict.fromkeys("".join(each.split()) for each in packages)]
    for given, each in zip(packages, ("".join(each.split()) for each in packages), strict=True):
        if not _REQUIREMENT.fullmatch(each) or each.lower().endswith(_ARCHIVES) or re.search(r"\w\s+\w", given):
            raise UsageError(f'"{given[:100]}" is no package. Give a name, with a version if you like: seaborn>=0.13.')
    if len(wanted) > MOST_PACKAGES:
        raise UsageError(f"At most {MOST_PACKAGES} packages can be added.")
    return wanted


class Interpreters:
    def __init__(self) -> None:
        self._known: dict[tuple[str, ...], Interpreter] = {}

    def is_ready(self, choice: str, packages: Sequence[str]) -> bool:
        return choice != "managed" or _is_our_own_enough(packages) or (_folder_for(packages) / "ready").exists()

    def get(self, choice: str, packages: Sequence[str], emit: Emit) -> Interpreter:
        """`choice` is as a project has it. A managed one is installed if need be, outside the sandbox."""
        key = (choice, *packages)
        if key not in self._known or not Path(self._known[key].executable).exists():
            if choice == "managed":
                executable = sys.executable if _is_our_own_enough(packages) else _installed(packages, emit)
            else:
                executable = _of_the_system() if choice == "system" else choice
            self._known[key] = _described(executable, packages)
        return self._known[key]


def _is_our_own_enough(packages: Sequence[str]) -> bool:
    specs = [find_spec(module) for module in STANDARD.values()]
    return not packages and all(each and Path(each.origin or "").is_relative_to(sys.prefix) for each in specs)


def _folder_for(packages: Sequence[str]) -> Path:
    """It never changes once it is ready, so every chat and home that wants these packages can share it."""
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    wanted = json.dumps([sys.base_prefix, sys.version, sorted({*STANDARD, *packages})])
    return cache / "tallyclaw" / "environments" / hashlib.sha256(wanted.encode()).hexdigest()[:16]


def _installed(packages: Sequence[str], emit: Emit) -> str:
    folder = _folder_for(packages)
    executable = str(folder / ("Scripts/python.exe" if os.name == "nt" else "bin/python"))
    lock = FileLock(private_folder(folder.parent) / f"{folder.name}.lock")
    while not lock.is_locked:
        checkpoint()
        try:
            lock.acquire(timeout=0.2)
        except Timeout:
            continue
    try:
        if not (folder / "ready").exists():
            emit(Progress(label=f"Installing {', '.join(packages) or 'pandas, SciPy, scikit-learn and more'}, once"))
            shutil.rmtree(folder, ignore_errors=True)
            _uv(folder.parent, emit, "venv", "--no-project", "--python", sys.executable, str(folder))
            # Wheels only, since building a package runs its code.
            options = ["--python", executable, "--only-binary", ":all:", "--compile-bytecode"]
            _uv(folder.parent, emit, "pip", "install", *options, "--", *STANDARD, *packages)
            (folder / "ready").touch()
    finally:
        if not (folder / "ready").exists():
            shutil.rmtree(folder, ignore_errors=True)
        lock.release()
    return executable


def _uv(folder: Path, emit: Emit, *arguments: str) -> None:
    from uv import find_uv_bin

    lines = []
    command = [find_uv_bin(), "--color", "never", *arguments]
    uv = subprocess.Popen(command, cwd=folder, stderr=subprocess.PIPE, encoding="utf-8", errors="replace")
    with uv, interruptible(uv.kill):
        for line in uv.stderr or ():
            lines.append(line.strip())
            if line.startswith(("Resolved", "Downloading", "Prepared", "Installed")):
                emit(Progress(label=f"Installing for Python: {line.strip()}"))
    checkpoint()
    if uv.returncode:
        raise SandboxError(f"The packages could not be installed: {' '.join(lines[-8:])[-600:]}")


def _of_the_system() -> str:
    ours = Path(sys.executable).parent if sys.prefix != sys.base_prefix else None
    path = os.pathsep.join(each for each in os.get_exec_path() if Path(each) != ours)
    if found := shutil.which("python3", path=path) or shutil.which("python", path=path):
        return found
    raise SandboxError("The system has no Python on its PATH. Give the project an interpreter, or a managed one.")


def _described(executable: str, packages: Sequence[str]) -> Interpreter:
    try:
        reply = subprocess.run(
            [executable, "-I", "-c", _DESCRIBE], capture_output=True, check=True, timeout=60, input=b""
        )
        facts = json.loads(reply.stdout.splitlines()[-1])
    except (OSError, subprocess.SubprocessError, ValueError, IndexError) as error:
        raise SandboxError(f"{executable} is no Python that can be run.") from error
    if missing := facts["missing"]:
        raise SandboxError(f"{executable} needs {', '.join(missing)}. Tallyclaw installs nothing into it.")
    parts = (Path(prefix, part) for prefix in facts["prefixes"] for part in _OF_A_PREFIX)
    folders = [each for each in dict.fromkeys([*parts, *map(Path, facts["sites"])]) if each.exists()]
    folders = [each for each in folders if not any(other in each.parents for other in folders)]
    wanted = {re.split(r"[^\w.-]", each)[0].lower().replace("-", "_") for each in (*STANDARD, *packages)}
    installed = (each.stem.partition("-") for site in facts["sites"] for each in Path(site).glob("*.dist-info"))
    versions = sorted({f"{name}=={version}" for name, _, version in installed if name.lower() in wanted})
    return Interpreter(
        os.path.normpath(facts["executable"]), tuple(folders), (f"python=={facts['version']}", *versions)
    )
