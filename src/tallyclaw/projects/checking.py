"""What a project may be, whoever makes or changes one."""

import os
from collections.abc import Collection
from dataclasses import replace
from pathlib import Path

from tallyclaw.errors import UsageError
from tallyclaw.sandbox.interpreters import checked_packages
from tallyclaw.store.projects import Project
from tallyclaw.workspace.folders import WORKSPACES

LONGEST_NAME = 80
LONGEST_INSTRUCTIONS = 20_000


def checked_project(project: Project, home: Path, toolsets: Collection[str]) -> Project:
    name = " ".join(project.name.split())
    if not (0 < len(name) <= LONGEST_NAME and name.isprintable()):
        raise UsageError(f"A project's name has 1 to {LONGEST_NAME} printable characters.")
    if len(project.instructions) > LONGEST_INSTRUCTIONS:
        raise UsageError(f"The instructions are longer than {LONGEST_INSTRUCTIONS:,} characters.")
    if unknown := {*(project.toolsets or ())} - {*toolsets}:
        raise UsageError(f'There is no toolset "{min(unknown)[:100]}". They are {", ".join(toolsets)}.')
    if project.packages and project.python != "managed":
        raise UsageError("Packages can be chosen only for a managed Python. Tallyclaw installs into no other.")
    python = project.python if project.python in ("managed", "system") else _interpreter(project.python, home)
    return replace(project, name=name, python=python, packages=checked_packages(project.packages))


def _interpreter(given: str, home: Path) -> str:
    # Not resolved, since an environment's interpreter is a link that must be run by its own path.
    path = Path(os.path.expanduser(given)).absolute()  # noqa: PTH111  (`Path` raises for an unknown user)
    if not (given.isprintable() and os.path.isfile(path) and os.access(path, os.X_OK)):  # noqa: PTH113  (nor may this)
        raise UsageError(f'"{given[:200]}" is no program. Give `managed`, `system`, or the path of an interpreter.')
    if any(each.is_relative_to(home.resolve() / WORKSPACES) for each in (path.resolve(), path.parent.resolve())):
        raise UsageError("An interpreter cannot lie in a workspace, where code could change it.")
    return os.path.normpath(path)
