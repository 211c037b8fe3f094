"""A cleaning as `clean` runs and shows it."""

import re
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import typer

from tallyclaw.app import App
from tallyclaw.cleaning.cleaner import Cleaner, cleaning
from tallyclaw.cleaning.faults import Proposal
from tallyclaw.cleaning.recipe import Recipe, load_recipe, overrides_in
from tallyclaw.cleaning.saving import Files, cleaned, save
from tallyclaw.cleaning.steps import Fix
from tallyclaw.cleaning.wording import described, shown
from tallyclaw.cli import screen
from tallyclaw.cli.exports import refuse_a_source
from tallyclaw.cli.grids import show_result
from tallyclaw.cli.opening import can_ask, opened
from tallyclaw.errors import UsageError
from tallyclaw.evidence.results import Result
from tallyclaw.evidence.saving import check_result_path
from tallyclaw.query.catalog import Catalog
from tallyclaw.query.tables import Table
from tallyclaw.sources.finding import Source, table_name
from tallyclaw.sources.options import ReadOptions
from tallyclaw.wording import counted, listed

FIRST_ROWS = 5


def clean_source(
    app: App,
    typed: str,
    reading: ReadOptions,
    *,
    out: Path | None,
    recipe_file: Path | None,
    take: str | None,
    table: str | None,
    as_json: bool,
) -> None:
    recipe = load_recipe(recipe_file.expanduser()) if recipe_file else None
    source = app.library.source(typed, replace(recipe.reading, **overrides_in(reading)) if recipe else reading)
    files = _files(out.expanduser(), source) if out else None
    catalog = opened(app, [source])
    chosen = _one_table(catalog, table, recipe)
    with ExitStack() as stack:
        cleaner = screen.waiting(
            "Reading", stack.enter_context, cleaning(catalog, chosen, app.settings.home, source.options)
        )
        screen.waiting("Cleaning", lambda: cleaner.replay(recipe) if recipe else cleaner.take(Fix()))
        offered = screen.waiting("Looking for what is left", cleaner.suggestions)
        if take is None and files and offered and not (as_json or recipe) and can_ask():
            take = _asked(offered)
        if numbers := _numbers_in(take or "", len(offered)):
            screen.waiting("Cleaning", cleaner.accept, offered, numbers)
            if not recipe:
                screen.waiting("Cleaning", cleaner.take, Fix())
            offered = screen.waiting("Looking for what is left", cleaner.suggestions)
        result = screen.waiting("Cleaning", cleaned, cleaner)
        notes = [*chosen.all_notes, *(screen.waiting("Saving", save, cleaner, result, files) if files else ())]
        warnings = [*catalog.warnings, *cleaner.warnings, *(text for each in cleaner.done for text in each.warnings)]
        if recipe and (missed := [each for each in offered if each.step.step != "outliers"]):
            warnings += [f"The recipe does not cover this. {described(each.step)}." for each in missed]
        for note in notes:
            screen.note(note)
        for warning in warnings:
            screen.warn(warning)
        if as_json:
            screen.print_json(_as_json(cleaner, offered, files) | {"notes": notes, "warnings": warnings})
        else:
            _show(cleaner, result)
            _show_what_is_next(offered, files, has_taken=bool(numbers))


def _files(out: Path, source: Source) -> Files:
    check_result_path(out)
    files = Files.beside(out.absolute())
    for path in files.all:
        refuse_a_source(path, [source])
        if path.is_dir():
            raise UsageError(f"Cannot save {path}: that is a folder.")
    return files


def _one_table(catalog: Catalog, wanted: str | None, recipe: Recipe | None) -> Table:
    if wanted:
        return catalog.table(wanted if wanted.lower() in catalog.by_name else table_name(wanted))
    tables = catalog.tables
    for likely in (
        tables,
        [table for table in tables if recipe and table.label == recipe.table],
        [table for table in tables if recipe and {*recipe.columns} <= {column.name for column in table.columns}],
        [table for table in tables if table.alias],
    ):
        if len(likely) == 1:
            if len(tables) > 1:
                screen.warn(f"Only {likely[0].name} is cleaned and saved. --table names another table.")
            return likely[0]
    raise UsageError(f"Name one table with --table: {listed((table.name for table in tables), 20)}.")


def _numbers_in(take: str, offered: int) -> list[int]:
    if take.strip().lower() == "all":
        return [*range(1, offered + 1)]
    if not re.fullmatch(r"[,\s]*(?:[0-9]{1,6}(?:[,\s]+|$))*", take):
        raise UsageError('Suggestions are taken by their numbers, such as 1,3, or with "all".')
    return [*map(int, re.findall("[0-9]+", take))]


def _asked(offered: Sequence[Proposal]) -> str:
    for line in _numbered(offered):
        screen.err().print(screen.plain(line), soft_wrap=True)
    return str(typer.prompt('Take which? Numbers, "all", or Enter for none', "", show_default=False, err=True))


def _numbered(offered: Sequence[Proposal]) -> list[str]:
    return [f"{at}. {each}" for at, each in enumerate(offered, 1)]


def _as_json(cleaner: Cleaner, offered: Sequence[Proposal], files: Files | None) -> dict[str, Any]:
    return {
        "table": cleaner.sheet.table.name,
        "rows_before": cleaner.rows_read,
        "rows_after": cleaner.row_count,
        "steps": [
            {
                "step": each.step.model_dump(mode="json", exclude_none=True),
                "text": str(each),
                "cells_changed": each.cells,
                "rows_after": each.rows_after,
                "examples": [*map(asdict, each.examples)],
            }
            for each in cleaner.done
        ],
        "suggestions": [
            {
                "number": at,
                "step": each.step.model_dump(mode="json", exclude_none=True),
                "text": str(each),
            }
            for at, each in enumerate(offered, 1)
        ],
        "blanks": cleaner.blanks(),
        "files": [str(path) for path in (files.all if files else ())],
    }


def _say(text: str, style: str = "") -> None:
    screen.out().print(screen.plain(text, style), soft_wrap=True)


def _show(cleaner: Cleaner, result: Result) -> None:
    _say(f"{cleaner.sheet.table.name}: {counted(cleaner.rows_read, 'row')} before, {cleaner.row_count:,} after", "bold")
    for each in cleaner.done:
        _say(str(each))
        for change in each.examples:
            _say(f"    {change}", "dim")
    if not cleaner.done:
        _say("Nothing is safe to change unasked.")
    if blanks := cleaner.blanks():
        _say(f"Left blank: {listed((f'{count:,} in {shown(name)}' for name, count in blanks.items()), 8)}.")
    _say("")
    show_result(result, rows=FIRST_ROWS)


def _show_what_is_next(offered: Sequence[Proposal], files: Files | None, *, has_taken: bool) -> None:
    if offered:
        _say("\nSuggested, and not done", "bold")
        for line in _numbered(offered):
            _say(line)
        if not has_taken:
            screen.note(f"--take {'1 takes it' if len(offered) == 1 else '1,2 or --take all takes them'}.")
        elif files:
            screen.note(f"These are numbered anew: take them with --recipe {files.recipe.name} --take N.")
    for path in files.all if files else ():
        screen.note(f"Saved {path}")
    if not files:
        screen.note("Nothing was written. --out FILE saves the table, with a log and a recipe.")
