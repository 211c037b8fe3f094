"""Runs Tallyclaw from this checkout, in an environment of its own. It needs only Python.

python run.py demo           any tallyclaw command
python run.py test           the tests; further arguments go to pytest
python run.py tool ruff ...  a development tool
"""

import hashlib
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent
ENVIRONMENT = ROOT / ".venv"
PROGRAMS = ENVIRONMENT / ("Scripts" if os.name == "nt" else "bin")
PINS = "requirements.lock"


def main(arguments: "list[str]") -> int:
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit("Tallyclaw needs Python 3.11 or later.")
    if arguments[:1] == ["test"]:
        arguments = ["tool", "pytest", "-n", "auto", "--maxprocesses", "4", *arguments[1:]]
    is_tool = arguments[:1] == ["tool"] and len(arguments) > 1
    prepare(with_tools=is_tool)
    program, *rest = arguments[1:] if is_tool else ["tallyclaw", *arguments]
    # Ctrl-C is the program's to handle.
    signal.signal(signal.SIGINT, lambda *_: None)
    return subprocess.call([str(PROGRAMS / program), *rest], cwd=ROOT if is_tool else None)


def prepare(*, with_tools: bool) -> None:
    """Installs again only when the pins, the project's metadata or the console, which installing builds, change."""
    import tomllib

    project = (ROOT / "pyproject.toml").read_bytes()
    console = [path for path in sorted(ROOT.glob("web/src/**/*.*")) if not path.name.endswith(".d.ts")]
    wanted = hashlib.sha256(b"".join([project, *(path.read_bytes() for path in [ROOT / PINS, *console])])).hexdigest()
    stamp = ENVIRONMENT / ("installed-with-tools" if with_tools else "installed")
    if stamp.exists() and stamp.read_text() == wanted:
        return
    print("Installing into .venv, once.", file=sys.stderr)
    uv, python = shutil.which("uv"), str(PROGRAMS / "python")
    if not (PROGRAMS.is_dir() and (uv or shutil.which("pip", path=PROGRAMS))):
        step([uv, "venv", "--quiet", "--python", sys.executable] if uv else [sys.executable, "-m", "venv"], ENVIRONMENT)
    tools = tomllib.loads(project.decode())["dependency-groups"]["dev"] if with_tools else []
    install = (
        [uv, "pip", "install", "--compile-bytecode", "--reinstall-package", "tallyclaw", "--python", python]
        if uv
        else [python, "-m", "pip", "install"]
    )
    step(install, "--quiet", "--constraint", PINS, "--editable", ".[all]" if with_tools else ".", *tools)
    for each in (stamp, ENVIRONMENT / "installed"):
        each.write_text(wanted)


def step(command: "list[str]", *arguments: object) -> None:
    if subprocess.call([*command, *map(str, arguments)], cwd=ROOT, stdout=sys.stderr):
        sys.exit("The environment could not be made. The message above says why.")


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
