import shlex
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
from packaging.requirements import Requirement

from tallyclaw import extras

EXTRAS = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text())["project"]["optional-dependencies"]


@pytest.mark.parametrize("extra", sorted(EXTRAS.keys() - {"all"}))
def test_the_command_names_the_extras_packages_and_never_ours(extra):
    words = shlex.split(extras.install_command(extra))
    assert {*map(Requirement, words[words.index("install") + 1 :])} == {*map(Requirement, EXTRAS[extra])}


@pytest.mark.parametrize(("has_pip", "installer"), [(True, ["pip"]), (False, ["uv", "pip"])])
def test_it_installs_into_this_python_with_what_that_has(has_pip, installer, monkeypatch):
    monkeypatch.setattr(extras, "find_spec", lambda _: has_pip)
    monkeypatch.setattr(sys, "executable", "/My Tools/bin/python")
    assert shlex.split(extras.install_command("ocr"))[:-1] == ["/My Tools/bin/python", "-m", *installer, "install"]


def test_a_shell_runs_it_from_any_folder(tmp_path):
    # With no index, it succeeds only in the environment that already has the package.
    command = f"{extras.install_command('kaggle')} --dry-run --no-index"
    assert subprocess.run(command, shell=True, cwd=tmp_path, capture_output=True).returncode == 0
