"""Cleaning one table: taking steps, and saying what each did and what is left."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

from tallyclaw.cleaning.cells import change_cells
from tallyclaw.cleaning.faults import Proposal, proposals
from tallyclaw.cleaning.recipe import VERSION, Recipe, as_proved
from tallyclaw.cleaning.shapes import change_shape
from tallyclaw.cleaning.sheet import Sheet
from tallyclaw.cleaning.steps import CellStep, Convert, Duplicates, Fix, Step, Units, Wish
from tallyclaw.cleaning.wording import described, shown, some
from tallyclaw.errors import UsageError
from tallyclaw.query.catalog import Catalog
from tallyclaw.query.tables import Table
from tallyclaw.sources.finding import table_name
from tallyclaw.sources.options import ReadOptions
from tallyclaw.store.files import private_folder, scratch_folder
from tallyclaw.wording import counted

EXAMPLES = 3


@dataclass(frozen=True)
class Change:
    row: int
    column: str | None
    """None for a row that was dropped."""
    before: str | None
    after: str | None
    note: str | None

    def __str__(self) -> str:
        cells = " -> ".join("blank" if cell is None else shown(cell) for cell in (self.before, self.after))
        return f"row {self.row}: {cells if self.column else f'dropped ({self.note})'}"


@dataclass(frozen=True)
class Done:
    step: Step
    cells: int
    rows_before: int
    rows_after: int
    changes_columns: bool
    examples: tuple[Change, ...]
    warnings: tuple[str, ...]

    @property
    def is_idle(self) -> bool:
        return not (self.cells or self.rows_before != self.rows_after or self.changes_columns)

    @property
    def must_be_said(self) -> bool:
        """It dropped or made up something, or has a warning."""
        return bool(self.warnings) or (not self.is_idle and self.step.step not in ("trim", "replace", "case", "blank"))

    def __str__(self) -> str:
        effects = [f"{counted(self.cells, 'cell')} {'flagged' if self.step.step == 'outliers' else 'changed'}"] * bool(
            self.cells
        )
        if self.step.step in ("long", "wide"):
            effects.append(f"{counted(self.rows_before, 'row')} became {self.rows_after:,}")
        elif dropped := self.rows_before - self.rows_after:
            effects.append(f"{counted(dropped, 'row')} dropped")
        return f"{described(self.step)}: {', '.join(effects) or ('nothing to do' if self.is_idle else 'done')}."


class Cleaner:
    def __init__(self, sheet: Sheet) -> None:
        self.sheet = sheet
        self.done: list[Done] = []
        self.warnings: list[str] = []
        """Those of no one step."""
        self.rows_read: int = sheet.one("count(*)")

    @property
    def steps(self) -> list[Step]:
        return [each.step for each in self.done]

    @property
    def recipe(self) -> Recipe:
        table, steps = self.sheet.table, tuple(self.steps)
        columns = tuple(column.name for column in table.columns)
        return Recipe(version=VERSION, table=table.label, reading=self.sheet.reading, columns=columns, steps=steps)

    @property
    def row_count(self) -> int:
        return self.done[-1].rows_after if self.done else self.rows_read

    def take(self, wish: Wish) -> None:
        if not isinstance(wish, Fix):
            self._apply(wish)
            return
        fault = None if wish.what == "safe" else wish.what
        for proposal in proposals(self.sheet, fault, wish.column):
            if fault or (proposal.is_safe and not self._is_typed_by_user(proposal.step)):
                self._apply(proposal.step)

    def replay(self, recipe: Recipe) -> None:
        """A column that a step needs must be there. Any other that has come or gone is only named."""
        had, has = (
            {table_name(name): name for name in names}
            for names in (recipe.columns, [field.name for field in self.sheet.fields])
        )
        if lost := [name for key, name in had.items() if key not in has]:
            self.warnings.append(f"The recipe was made for a table that also had {some(lost, 20)}.")
        if had and (new := [name for key, name in has.items() if key not in had]):
            self.warnings.append(f"The recipe was made for a table without {some(new, 20)}.")
        for step in recipe.steps:
            self._apply(step)

    def suggestions(self) -> list[Proposal]:
        return [each for each in proposals(self.sheet) if not self._is_typed_by_user(each.step)]

    def accept(self, offered: Sequence[Proposal], numbers: Collection[int]) -> None:
        if unknown := sorted(number for number in numbers if not 1 <= number <= len(offered)):
            raise UsageError(
                f"There is no suggestion {unknown[0]}: the table has {counted(len(offered), 'suggestion')}."
            )
        chosen = [offered[number - 1].step for number in sorted({*numbers})]
        # A change of unit renames its column, which the others know by its old name.
        for step in sorted(chosen, key=lambda step: isinstance(step, Units)):
            self._apply(step)
        # Rows that differed only by a typo now repeat each other.
        if Duplicates() in self.steps and self.sheet.distinct_rows() < self.row_count:
            self._apply(Duplicates())

    def blanks(self) -> dict[str, int]:
        """They stay blank unless a step fills them."""
        fields = self.sheet.fields
        counts = self.sheet.one(f"[{', '.join(f'count(*) - count({field.sql})' for field in fields)}]")
        return {field.name: count for field, count in zip(fields, counts, strict=True) if count}

    def doubts(self) -> list[str]:
        """The columns that are still text because only the user can say how to read them."""
        texts = {field.name for field in self.sheet.fields if field.is_text}
        return [
            f"{shown(doubt.column)} is still text, because "
            + (
                "its dates could be day-first or month-first."
                if doubt.option == "dates"
                else "its decimal mark is unclear."
            )
            for doubt in self.sheet.table.doubts
            if doubt.column in texts
        ]

    def _is_typed_by_user(self, step: Step) -> bool:
        typed = {name.lower() for name, _ in self.sheet.reading.types}
        typed |= {each.column.lower() for each in self.steps if isinstance(each, Convert)}
        return isinstance(step, Convert | Units) and step.column.lower() in typed

    def _apply(self, step: Step) -> None:
        sheet, rows, fields = self.sheet, self.row_count, self.sheet.fields
        sheet.step, sheet.warnings = len(self.done) + 1, []
        if isinstance(step, CellStep):
            change_cells(sheet, step)
        else:
            change_shape(sheet, step)
        own = f"FROM log WHERE step = {sheet.step} AND origin IS NOT NULL"
        [(cells,)] = sheet.run(f"SELECT count(name) {own}")
        examples = sheet.run(f"""
            SELECT min(origin), name, before, after, arg_min(note, origin)
            FROM (SELECT * {own} ORDER BY origin, rowid LIMIT 1000) GROUP BY ALL ORDER BY ALL LIMIT {EXAMPLES}
        """)
        changes = tuple(Change(*example) for example in examples)
        left = sheet.one("count(*)")
        self.done.append(Done(step, cells, rows, left, sheet.fields != fields, changes, tuple(sheet.warnings)))


@contextmanager
def cleaning(catalog: Catalog, table: Table, home: Path, reading: ReadOptions) -> Iterator[Cleaner]:
    with (
        scratch_folder(private_folder(home / "scratch")) as folder,
        closing(Sheet(catalog, table, as_proved(reading, table), folder)) as sheet,
    ):
        yield Cleaner(sheet)
