"""This chat's tables and results, as pandas DataFrames."""

from __future__ import annotations

import importlib
import os
import sys
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any

__all__ = ["DataError", "log_experiment", "preview", "result", "skill", "sql", "table", "tables"]


def __dir__() -> list[str]:
    return __all__


class DataError(Exception):
    """Tallyclaw refused a request, or could not meet it."""


def tables() -> list[str]:
    """The names of the tables and results that this chat may see."""
    return list(_answer(do="tables")["names"])


def table(name: str) -> Any:
    """Every row of a table."""
    return _frame(do="table", name=name)


def result(name: str) -> Any:
    """Every row of an earlier result, such as "result_1"."""
    return table(name)


def preview(name: str, rows: int = 1000) -> Any:
    """A table's first rows. What is computed from them is marked as partial."""
    return _frame(do="table", name=name, rows=int(rows))


def sql(query: str) -> Any:
    """The rows of one read-only query."""
    return _frame(do="sql", query=query)


def skill(name: str) -> Path:
    """A skill's folder, to read. The modules in it and in its scripts/ can be imported from now on."""
    folder = Path(_answer(do="skill", name=name)["folder"])
    places = [str(folder / "scripts"), str(folder)]
    others = [each for each in sys.path if folder.parent in Path(each).parents and each not in places]
    # After the packages, so that none is hidden, and before other skills, which may have modules of the same names.
    sys.path[:] = [*(each for each in sys.path if each not in (*places, *others)), *places, *others]
    own = {path.stem for place in places for path in Path(place).glob("*")}
    for key, module in [*sys.modules.items()]:
        parents = Path(getattr(module, "__file__", None) or "").parents if key.partition(".")[0] in own else ()
        if folder.parent in parents and folder not in parents:
            del sys.modules[key]
    importlib.invalidate_caches()
    return folder


def log_experiment(
    name: str,
    params: Mapping[str, Any] | None = None,
    metrics: Mapping[str, float] | None = None,
    artifacts: Iterable[str] = (),
) -> None:
    """Keeps one try at a model, with the fingerprint of the data that was read. `artifacts` are paths of files."""
    entry = {
        "name": str(name),
        "params": {str(key): str(value) for key, value in (params or {}).items()},
        "metrics": {str(key): float(value) for key, value in (metrics or {}).items()},
        "artifacts": [*map(os.fspath, [artifacts] if isinstance(artifacts, (str, os.PathLike)) else artifacts)],
    }
    _answer(do="log", entry=entry)


def _nobody(request: dict[str, Any]) -> dict[str, Any]:
    return {"error": "tallyclaw_data works in a chat's own Python, and in an exported notebook."}


ask: Callable[[dict[str, Any]], dict[str, Any]] = _nobody
"""Set by the kernel, or by an export."""


def _answer(**request: Any) -> dict[str, Any]:
    reply = ask(request)
    if "error" in reply:
        raise DataError(reply["error"])
    for warning in reply.get("warnings", ()):
        print(f"WARNING: {warning}", file=sys.stderr)
    return reply


def _frame(**request: Any) -> Any:
    import pyarrow.ipc

    reply = _answer(**request)
    rows = reply["rows"] if "rows" in reply else pyarrow.ipc.open_file(pyarrow.memory_map(reply["file"])).read_all()
    return rows.to_pandas(date_as_object=False)
