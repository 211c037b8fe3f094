"""What a bound figure stands for in some results, whether those that it was written from or newer ones."""

from collections.abc import Mapping
from decimal import Decimal

from pydantic import BaseModel

from tallyclaw.evidence.cells import is_quantity, json_cell
from tallyclaw.evidence.figures.derived import worked_out
from tallyclaw.evidence.figures.figure import Binding, Figure
from tallyclaw.evidence.passages import Passage, as_label, as_number
from tallyclaw.evidence.results import Result

ROWS_LOOKED_AT = 10_000


class Reading(BaseModel, frozen=True, defer_build=True):
    value: Decimal
    measure: str
    row: str = ""
    """In words."""
    is_highest: bool = False
    is_lowest: bool = False
    is_another_row: bool = False
    """Its row is gone from a result of one row, and this is of the row that took its place."""

    @property
    def label(self) -> str:
        return self.measure + f" for {self.row}" * bool(self.row)


def label_columns(result: Result) -> list[int]:
    """A number counts if it comes before the measures, as a year does."""
    columns = result.columns
    return [
        at
        for at, column in enumerate(columns)
        if not column.is_numeric
        or (len(columns) > 1 and (not is_quantity(column.name) or (at == 0 < result.row_count - 1)))
    ]


def readings_of(passage: Passage, results: Mapping[str, Result]) -> tuple[Reading | None, ...]:
    """None for a figure that is bound to nothing, or whose cell is gone."""
    found = {each.start: _of_cell(each, results) for each in passage.figures}
    styles = {each.start: each.binding.format for each in passage.figures if each.binding}
    for figure in passage.figures:
        if (binding := figure.binding) and binding.formula:
            taken = [(each, styles[start]) for start in binding.operands if (each := found.get(start))]
            # A fraction that is written as a percentage takes part as one.
            values = [each.value.scaleb(max(style.shift, 0)) for each, style in taken]
            if len(taken) == len(binding.operands) > 1 and (value := _worked_out(binding.formula, values)) is not None:
                names = " and ".join(each.label for each, _ in taken)
                found[figure.start] = Reading(value=value, measure=f"{binding.formula} of {names}")
    return tuple(found[figure.start] for figure in passage.figures)


def _worked_out(formula: str, values: list[Decimal]) -> Decimal | None:
    """The check takes no ratio of equals for a figure, but new data may bring one about."""
    if values[0] == values[1] != 0 and formula in ("ratio", "share", "change"):
        return Decimal({"ratio": 1, "share": 100, "change": 0}[formula])
    return worked_out(formula, values)


def _of_cell(figure: Figure, results: Mapping[str, Result]) -> Reading | None:
    binding, result = figure.binding, results.get(figure.result_id or "")
    if binding is None or result is None or binding.formula:
        return None
    if binding.column is None:
        return Reading(value=Decimal(result.row_count), measure="rows")
    names, rows = [column.name for column in result.columns], result.rows(ROWS_LOOKED_AT)
    if not {binding.column, *(name for name, _ in binding.row_key)} <= {*names}:
        return None
    places = places_of(binding, names, rows)
    if not (places or (len(rows) == 1 and binding.row == 0)):
        return None
    row, at = rows[places[0] if places else 0], names.index(binding.column)
    if (value := as_number(row[at])) is None:
        return None
    others = [number for each in rows if (number := as_number(each[at])) is not None]
    keys = [names.index(name) for name, _ in binding.row_key] or label_columns(result) * (len(rows) > 1)
    return Reading(
        value=value,
        measure=binding.column,
        row=", ".join(as_label(row[each], names[each]) for each in keys[:3] if each != at),
        is_highest=value == max(others),
        is_lowest=value == min(others),
        is_another_row=not places,
    )


def places_of(binding: Binding, names: list[str], rows: list[tuple[object, ...]]) -> list[int]:
    """Among rows with the same labels, the one at its old place comes first."""
    place = binding.row or 0
    if not binding.row_key:
        return [place] * (-len(rows) <= place < len(rows))
    wanted = [(names.index(name), label) for name, label in binding.row_key]
    found = [at for at, row in enumerate(rows) if all(json_cell(row[each]) == label for each, label in wanted)]
    return sorted(found, key=lambda at: at != place)
