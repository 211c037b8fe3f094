"""The command that adds an extra to this installation, however it was made."""

import re
import sys
from importlib.util import find_spec


def advice_for(extra: str) -> str:
    return f"Install the {extra} extra with `{install_command(extra)}`"


def install_command(extra: str) -> str:
    """It names the extra's own packages, since an index has no Tallyclaw of ours, and the clone may be gone."""
    # Environments that uv or pipx made have no pip, but uv is a dependency of ours.
    installer = "pip" if find_spec("pip") else "uv pip"
    python = f'"{sys.executable}"' if " " in sys.executable else sys.executable
    # Double quotes are the ones that every shell knows.
    return " ".join([python, "-m", installer, "install", *(f'"{each}"' for each in _packages_of(extra))])


def _packages_of(extra: str) -> list[str]:
    from importlib.metadata import requires

    requirements = (each.partition(";") for each in requires("tallyclaw") or ())
    return [package.strip() for package, _, marker in requirements if re.search(rf"extra == ['\"]{extra}['\"]", marker)]
