"""An ordinary IPython kernel, which also reports what each line of a cell showed.

`python tallyclaw_kernel.py CONNECTION_FILE SEED OUTPUT_LIMIT`. Nothing here confines code, which can change all of it.
"""

from __future__ import annotations

import json
import os
import random
import re
import subprocess
import sys
import tempfile
import traceback
from collections.abc import Callable
from contextlib import suppress
from typing import Any

REPORT = "application/x.tallyclaw-report+json"
REQUEST = "tallyclaw:"
MOST_ROWS = 100_000
MOST_TABLES = 8
MOST_TEXT = 50_000
_COEFFICIENTS = {
    "coef": "coefficient",
    "P>|t|": "p_value",
    "P>|z|": "p_value",
    "[0.025": "ci_lower",
    "0.975]": "ci_upper",
}
_HOLD_FIGURES = ("builtins", "collections", "decimal", "numpy", "scipy", "statsmodels", "__main__")


class Witness:
    def __init__(self, shell: Any, seed: int, output_limit: int) -> None:
        self._shell = shell
        self._seed: int | None = seed
        self._output_limit = output_limit
        self._shown: list[dict[str, Any]] = []
        self._printed = 0
        self._is_a_table = False

    def install(self) -> None:
        shell = self._shell
        for stream in (sys.stdout, sys.stderr):
            stream.__dict__["write"] = self._watched(stream.write, keeps=stream is sys.stdout)
        shell.display_formatter.format = self._formatting(shell.display_formatter.format)
        # IPython's own `!command` needs a terminal, which not every sandbox has.
        shell.system = lambda command: print(subprocess.getoutput(shell.var_expand(command, depth=1)))
        shell.push({"print": self._print}, interactive=False)
        shell.events.register("pre_run_cell", self._begin)
        shell.events.register("post_run_cell", self._report)
        __import__("tallyclaw_data").__dict__["ask"] = self._ask

    def _begin(self, cell: Any) -> None:
        self._shown, self._printed = [], 0
        if "altair" in cell.raw_cell:
            # Its default is a page that loads scripts from the web.
            with suppress(ImportError):
                __import__("altair").renderers.enable("mimetype")
        if self._seed is not None and "import" in cell.raw_cell:
            __import__("numpy").random.seed(self._seed)
            random.seed(self._seed)
            self._seed = None

    def _report(self, result: Any) -> None:
        error = result.error_before_exec or result.error_in_exec
        frames = traceback.walk_tb(error.__traceback__) if error else ()
        failed_at = next((line for frame, line in frames if self._is_a_cell(frame)), 0) if error else None
        self._shell.display_pub.publish({REPORT: {"shown": self._shown, "failed_at": failed_at}})

    def _ask(self, request: dict[str, Any]) -> dict[str, Any]:
        """Over Jupyter's own channel for input, so that the sandbox needs no other opening."""
        return dict(json.loads(input(REQUEST + json.dumps({**request, "line": self._line()}))))

    def _print(self, *values: Any, **options: Any) -> None:
        self._is_a_table = any([self._keep_table(value) for value in values]) if "file" not in options else False  # noqa: C419
        try:
            print(*values, **options)
        finally:
            self._is_a_table = False

    def _watched(self, write: Callable[[str], Any], *, keeps: bool) -> Callable[[str], Any]:
        def watched(text: str) -> Any:
            # Past the limit, the host ends the cell. This only keeps the flood from it meanwhile.
            room = self._output_limit + 1 - self._printed
            self._printed += len(text)
            if keeps and not self._is_a_table and self._printed < MOST_TEXT:
                self._keep_text(text)
            return write(text[:room]) if room > 0 else len(text)

        return watched

    def _formatting(self, formatted: Callable[..., Any]) -> Callable[..., Any]:
        def watched(value: Any, *arguments: Any, **options: Any) -> Any:
            data, metadata = formatted(value, *arguments, **options)
            if not self._keep_table(value) and type(value).__module__.partition(".")[0] in _HOLD_FIGURES:
                text = str(value) if hasattr(value, "as_text") or isinstance(value, str) else data.get("text/plain", "")
                self._keep_text(re.sub(r"<[\w.]+[ :][^<>]*>|Text\(.*\)", "", text[:MOST_TEXT]) + "\n")
            return data, metadata

        return watched

    def _keep_text(self, text: str) -> None:
        line = self._line()
        if not (self._shown and self._shown[-1]["line"] == line and "text" in self._shown[-1]):
            self._shown.append({"line": line, "text": ""})
        self._shown[-1]["text"] += text

    def _keep_table(self, value: Any) -> bool:
        pandas = sys.modules.get("pandas")
        if pandas and type(value).__module__ == "statsmodels.iolib.summary":
            return self._keep_summary([each.data for each in getattr(value, "tables", ())], pandas)
        if not (pandas and isinstance(value, (pandas.DataFrame, pandas.Series))):
            return False
        if sum("table" in each for each in self._shown) < MOST_TABLES:
            handle, path = tempfile.mkstemp(".parquet", dir=os.environ["TMPDIR"])
            with suppress(ValueError, TypeError, NotImplementedError), os.fdopen(handle, "wb") as file:
                _flat(value.iloc[:MOST_ROWS], pandas).to_parquet(file, index=False)
                name = path.rpartition(os.sep)[2]
                self._shown.append({"line": self._line(), "table": name, "is_cut": len(value) > MOST_ROWS})
                return True
        return False

    def _keep_summary(self, tables: list[list[list[str]]], pandas: Any) -> bool:
        """A fitted model's summary is pairs of a name and a value, around a table of coefficients."""
        for first, *rest in tables:
            if "coef" in first:
                names = ["term", *(_COEFFICIENTS.get(each.strip(), each.strip()) for each in first[1:])]
                frame = pandas.DataFrame(rest, columns=names).set_index("term")
                self._keep_table(frame.apply(pandas.to_numeric, errors="coerce"))
            else:
                pairs = (pair for row in (first, *rest) for pair in zip(row[::2], row[1::2]))  # noqa: B905
                self._keep_text("".join(f"{name} {cell}\n" for name, cell in pairs if not re.match("Date|Df ", name)))
        return bool(tables)

    def _line(self) -> int:
        """Of the cell itself, however deep in calls we are."""
        return [0, *(line for frame, line in traceback.walk_stack(sys._getframe()) if self._is_a_cell(frame))][-1]

    def _is_a_cell(self, frame: Any) -> bool:
        return bool(frame.f_code.co_name == "<module>" and frame.f_globals is self._shell.user_ns)


def _flat(value: Any, pandas: Any) -> Any:
    """With its labels as columns, one row of names, and only types that every reader of Parquet knows."""
    frame = value.to_frame("value" if value.name is None else value.name) if value.ndim == 1 else value
    names = [" ".join(map(str, each)).strip() if isinstance(each, tuple) else str(each) for each in frame.columns]
    columns = [(name, frame.iloc[:, at]) for at, name in enumerate(names)]
    index = frame.index
    if any(index.names) or not pandas.api.types.is_integer_dtype(index):
        columns[:0] = ((str(name or "name"), index.get_level_values(at)) for at, name in enumerate(index.names))
    flat: dict[str, Any] = {}
    for name, cells in columns:
        cells = pandas.Series(cells).reset_index(drop=True).infer_objects()
        is_plain = cells.dtype.kind in "biufM"
        while name.lower() in map(str.lower, flat):
            name += "_"
        flat[name] = cells if is_plain else cells.astype(object).map(str, na_action="ignore").astype("string")
    return pandas.DataFrame(flat)


def main(connection: str, seed: str, output_limit: str) -> None:
    # A debugger takes a third of a second to load, and nothing could reach it.
    sys.modules["debugpy"] = None  # type: ignore[assignment]
    app = __import__("ipykernel.kernelapp").kernelapp.IPKernelApp.instance()
    options = ["--HistoryManager.enabled=False", "--InteractiveShell.xmode=Plain", "--InteractiveShell.cache_size=0"]
    app.initialize(["-f", connection, *options])
    Witness(app.shell, int(seed), int(output_limit)).install()
    app.start()


if __name__ == "__main__":
    main(*sys.argv[1:])
