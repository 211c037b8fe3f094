"""The three files that a cleaning leaves: the table, the log of its changes, and the recipe."""

from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from tallyclaw.cleaning.cleaner import Cleaner
from tallyclaw.evidence.results import Result
from tallyclaw.evidence.saving import save_result
from tallyclaw.query.tables import Column
from tallyclaw.quoting import quote_name
from tallyclaw.store.files import written_whole

_LOG_COLUMNS = ("row", "column", "before", "after", "step", "note")
_READING = (
    "Rows are numbered from the first below the header, as they were read. Reading takes spaces off a cell's ends."
)
_MARKED = "Text that begins with =, +, - or @ has an apostrophe in front, so that no spreadsheet runs it."


@dataclass(frozen=True)
class Files:
    table: Path
    log: Path
    recipe: Path

    @classmethod
    def beside(cls, table: Path) -> Self:
        return cls(table, table.with_suffix(".log.csv"), table.with_suffix(".recipe.json"))

    @property
    def all(self) -> tuple[Path, ...]:
        return self.table, self.log, self.recipe


def cleaned(cleaner: Cleaner) -> Result:
    """Its file lasts as long as the cleaner."""
    sheet = cleaner.sheet
    named = ", ".join(f"{field.sql} AS {quote_name(field.name)}" for field in sheet.fields)
    path, rows = sheet.write(f"SELECT {named} FROM cells ORDER BY cells.place", "cleaned")
    return Result("", "The cleaned table", "", (), tuple(sheet.fields), rows, path)


def save(cleaner: Cleaner, table: Result, files: Files) -> list[str]:
    """None of the files replaces an older one until all are written. Returns what the format made necessary."""
    remarks = [_MARKED] * (files.table.suffix.lower() in (".csv", ".tsv") and _has_formula_starts(cleaner))
    with ExitStack() as stack:
        drafts = Files(*(stack.enter_context(written_whole(path)) for path in files.all))
        save_result(table, drafts.table)
        save_result(_log(cleaner, remarks), drafts.log)
        drafts.recipe.write_text(cleaner.recipe.text(), "utf-8")
    return remarks


def _has_formula_starts(cleaner: Cleaner) -> bool:
    tests = [f"bool_or({field.sql}[1] IN ('=', '+', '-', '@'))" for field in cleaner.sheet.fields if field.is_text]
    return bool(tests) and any(cleaner.sheet.one(f"[{', '.join(tests)}]"))


def _log(cleaner: Cleaner, remarks: list[str]) -> Result:
    """Each step has a line of its own with no row, and then its changes."""
    sheet, last = cleaner.sheet, len(cleaner.done) + 1
    labels = ["read", *(f"{at} {each.step.step}" for at, each in enumerate(cleaner.done, 1)), "write"]
    notes = [
        *((0, note) for note in (_READING, *sheet.table.all_notes, *cleaner.warnings)),
        *((at, note) for at, each in enumerate(cleaner.done, 1) for note in (str(each), *each.warnings)),
        *((last, remark) for remark in remarks),
    ]
    sheet.run(
        "CREATE OR REPLACE TABLE notes AS SELECT unnest(?) AS step, unnest(?) AS note",
        *map(list, zip(*notes, strict=True)),
    )
    sheet.run("CREATE OR REPLACE TABLE labels AS SELECT ? AS labels", labels)
    path, rows = sheet.write(
        f"""SELECT origin, name, before, after, (FROM labels)[step + 1] AS label, note
            FROM (SELECT *, rowid AS entry FROM log
                  UNION ALL BY NAME SELECT *, rowid - {len(notes)} AS entry FROM notes)
            ORDER BY step, origin NULLS FIRST, entry""",
        "log",
    )
    return Result("", "The log", "", (), tuple(Column(name, "VARCHAR") for name in _LOG_COLUMNS), rows, path)
