"""Listing, filling and collecting forms from a terminal."""

from collections.abc import Sequence
from itertools import count
from pathlib import Path

from tallyclaw.app import App
from tallyclaw.cli import screen
from tallyclaw.cli.exports import Exports
from tallyclaw.cli.grids import show_result, show_rows
from tallyclaw.cli.opening import opened
from tallyclaw.errors import UsageError
from tallyclaw.evidence.results import Computation
from tallyclaw.forms import accounts
from tallyclaw.forms.collecting import collected
from tallyclaw.forms.fields import SUFFIXES
from tallyclaw.forms.filling import planned
from tallyclaw.forms.opening import open_form
from tallyclaw.forms.rows import columns_of_table, table_for
from tallyclaw.query.tables import Column
from tallyclaw.sources.finding import Source, find_files, parse_source
from tallyclaw.store.files import explained_write
from tallyclaw.wording import counted


def show_fields(path: Path, *, as_json: bool) -> None:
    fields = screen.waiting("Reading the form", open_form, path).fields
    if as_json:
        listed = [
            {
                "name": field.name,
                "labels": field.labels,
                "kind": field.kind,
                "options": [option.label for option in field.options if field.kind == "choice"],
                "max_length": field.longest,
                "value": field.preset,
            }
            for field in fields
        ]
        screen.print_json({"fields": listed})
        return
    rows = [
        (field.name, accounts.label(field), accounts.takes(field) + f'; now "{field.preset}"' * bool(field.preset))
        for field in fields
    ]
    show_rows([Column(name, "VARCHAR") for name in ("field", "label", "takes")], rows, len(rows), wraps_last=True)


def fill_forms(
    app: App,
    path: Path,
    sources: Sequence[Source],
    name: str | None,
    pairs: Sequence[str],
    folder: Path,
    *,
    as_json: bool,
) -> None:
    if odd := [pair for pair in pairs if "=" not in pair]:
        raise UsageError(f'--map takes FIELD=COLUMN, and "{odd[0]}" has no "=".')
    if folder.exists() and not folder.is_dir():
        raise UsageError(f"--out takes a folder, and {folder} is a file.")
    form = screen.waiting("Reading the form", open_form, path)
    # Not `opened`, which asks whether 03/04 is in March: the form gets a date as it is written.
    catalog = screen.waiting("Reading the rows", app.catalog, sources)
    table = catalog.table(name) if name else table_for(form, catalog)
    columns = screen.waiting("Reading the rows", columns_of_table, table, catalog, app.library, sources)
    filling = planned(form, columns, {field: column for field, _, column in (pair.rpartition("=") for pair in pairs)})
    for warning in (*catalog.warnings, *form.warnings):
        screen.warn(warning)
    for line in (*accounts.rows_left_out(table), *accounts.mapping(filling), *accounts.blanks(filling)):
        screen.note(line.replace("`", '"'))
    if filling.matches.doubts:
        screen.note("--map FIELD=COLUMN settles that.")

    def target_for(row: int) -> Path:
        paths = (folder / f"{filling.stem(row)}{f'-{number}' * (number > 1)}{path.suffix}" for number in count(1))
        return next(each.absolute() for each in paths if not each.exists())

    with explained_write(folder):
        folder.mkdir(parents=True, exist_ok=True)
    files, faults = screen.waiting(f"Filling {counted(filling.row_count, 'form')}", filling.write, target_for)
    for line in accounts.misfits(faults, most=None):
        screen.warn(line)
    screen.note(f"Saved {counted(len(files), 'form')} in {folder}")
    if as_json:
        screen.print_json({"files": [*map(str, files)]})


def collect_forms(app: App, typed: Sequence[str], blank: Path | None, out: Path | None, *, as_json: bool) -> None:
    from tallyclaw.answers import result_from

    sources = [parse_source(each) for each in typed]
    exports = Exports(out, None, [*sources, *([parse_source(blank)] if blank else [])])
    paths = [path for source in sources for path in find_files(source)]
    forms = [path for path in dict.fromkeys(paths) if path.suffix.lower() in (*SUFFIXES, ".zip")] or paths
    found = screen.waiting("Reading the forms", lambda: collected(forms, open_form(blank) if blank else None))
    how = Computation("", (), (), tuple(found.notes))
    result = app.evidence(opened(app, [])).add_computed(found.table, how)
    for note in found.notes:
        screen.warn(note)
    for path in exports.of_result(result):
        screen.note(f"Saved {path}")
    if as_json:
        screen.print_json(result_from(result).to_dict())
    else:
        show_result(result, rows=40 if screen.out().is_terminal else 1000)
