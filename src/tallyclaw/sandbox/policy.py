"""What one confined process may reach."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from tallyclaw.settings import SandboxSettings

SYSTEM_FOLDERS = ("/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/nix/store")
SYSTEM_FILES = tuple(
    f"/etc/{name}"
    for name in ("alternatives", "fonts", "ld.so.cache", "localtime", "matplotlibrc", "mime.types", "os-release")
)
"""The rest of /etc holds passwords often enough."""
MOST_THREADS = 8
"""Each of a numerical library's threads reserves memory, which counts against the limit."""


@dataclass(frozen=True)
class Policy:
    workspace: Path
    scratch: Path
    """Its home and its temporary files. It ends with the process."""
    limits: SandboxSettings
    readable: tuple[Path, ...] = ()
    programs: tuple[Path, ...] = ()
    """Folders that go first in its PATH."""
    variables: Mapping[str, str] = field(default_factory=dict)

    @property
    def writable(self) -> tuple[Path, ...]:
        return self.workspace, self.scratch

    @property
    def environment(self) -> dict[str, str]:
        """Made from nothing, so that no key can be in it."""
        threads = str(min(os.cpu_count() or 1, MOST_THREADS))
        system = os.environ.get("PATH", "") if os.name == "nt" else "/usr/local/bin:/usr/bin:/bin"
        return {
            "PATH": os.pathsep.join([*map(str, self.programs), system]),
            "LANG": "C.UTF-8",
            **dict.fromkeys(("HOME", "USERPROFILE", "TMPDIR", "TEMP"), str(self.scratch)),
            **dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "LOKY_MAX_CPU_COUNT"), threads),
            **{name: os.environ[name] for name in ("SYSTEMROOT", "TZ") if name in os.environ},
            **self.variables,
        }
