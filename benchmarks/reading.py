"""What the benchmarks of reading share: a file's tables as `read --all --keep-totals` gives them, and F1."""

import re
import tempfile
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from datetime import datetime
from pathlib import Path

from tallyclaw.app import App
from tallyclaw.errors import SourceError
from tallyclaw.evidence.cells import json_cell
from tallyclaw.quoting import quote_name
from tallyclaw.settings import load_settings
from tallyclaw.sources.finding import parse_source
from tallyclaw.sources.options import ReadOptions

BLANKS = ("-", "na", "n/a")
_DATES = ("%Y-%m-%dT%H:%M:%S", "%Y-%m-%d", "%d/%m/%Y", "%d/%m/%y", "%d-%b-%y", "%d %B %Y", "%d.%m.%Y")


@contextmanager
def fresh_app() -> Iterator[App]:
    with tempfile.TemporaryDirectory() as home, App(load_settings(home=home)) as app:
        yield app


def tables_in(app: App, path: Path) -> list[list[list[object]]]:
    """Each with its header first. A file that is refused has none."""
    try:
        catalog = app.catalog([replace(parse_source(path), options=ReadOptions(keep_totals=True))])
    except SourceError:
        return []
    return [
        [[column.name for column in table.columns], *json_cell(catalog.engine.rows(f"FROM {quote_name(table.name)}"))]
        for table in catalog.tables
        if not table.is_text
    ]


def normalised(cell: object, blanks: tuple[str, ...] = BLANKS) -> str:
    """One spelling for each number, percent and date. It shares no code with the readers."""
    text = " ".join(str("" if cell is None else cell).split())
    if text.lower() in blanks:
        return ""
    bare = re.sub(r"[£$€]|(?<=\d),(?=\d{3}\b)", "", text)
    if re.fullmatch(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)? ?%?", bare):
        return f"{float(bare.rstrip(' %')) / (100 if '%' in bare else 1) + 0.0:.9g}"
    for form in _DATES if text[:1].isdigit() else ():
        with suppress(ValueError):
            return datetime.strptime(text, form).isoformat()
    return text.lower()


def f1(found: Counter, truth: Counter) -> float:
    return 2 * (found & truth).total() / (found.total() + truth.total()) if found or truth else 1.0
