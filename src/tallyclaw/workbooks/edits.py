"""What can be asked of a workbook. A model reads these as its tools' arguments."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, StrictBool, StrictFloat, StrictInt

Name = Annotated[str, Field(min_length=1, max_length=255)]
Plain = StrictBool | StrictInt | StrictFloat | str | None
ChartKind = Literal["auto", "bar", "stacked_bar", "line", "area", "scatter", "pie"]


def _without_titles(schema: dict[str, Any]) -> None:
    """They cost tokens, and tell a model nothing."""
    for each in (schema, *schema["properties"].values()):
        each.pop("title", None)
        each.pop("default", None)


class _Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True, json_schema_extra=_without_titles)


class SetCell(_Strict):
    """Text is never a formula. 2025-01-31 is a date. With neither value nor formula, it clears the cell."""

    do: Literal["set_cell"]
    sheet: str = ""
    cell: str
    value: Plain = None
    formula: str = ""
    number_format: str = ""


class AddColumn(_Strict):
    """Its formula names this row's cells by their headers: [Price] / SUM([Price]). One value fills every row."""

    do: Literal["add_column"]
    sheet: str = ""
    name: Name
    formula: str = ""
    values: list[Plain] = []
    after: str = ""
    before: str = ""
    number_format: str = ""


class RenameColumn(_Strict):
    do: Literal["rename_column"]
    sheet: str = ""
    column: str
    name: Name


class DeleteColumn(_Strict):
    do: Literal["delete_column"]
    sheet: str = ""
    column: str


class AddSheet(_Strict):
    """Empty, or with the rows of a result."""

    do: Literal["add_sheet"]
    name: Name
    result: str = ""


class RenameSheet(_Strict):
    do: Literal["rename_sheet"]
    sheet: str = ""
    name: Name


class DeleteSheet(_Strict):
    do: Literal["delete_sheet"]
    sheet: Name


class Measure(_Strict):
    function: Literal["sum", "average", "min", "max", "count"] = "sum"
    column: str = ""


class AddSummary(_Strict):
    """A new sheet of live formulas over `sheet`. `by` is a column, or month, quarter or year."""

    do: Literal["add_summary"]
    sheet: str = ""
    by: str
    measures: Annotated[list[Measure], Field(min_length=1, max_length=50)]
    name: str = ""
    chart: ChartKind | None = None


Edit = Annotated[
    SetCell | AddColumn | RenameColumn | DeleteColumn | AddSheet | RenameSheet | DeleteSheet | AddSummary,
    Field(discriminator="do"),
]


class NewSheet(_Strict):
    result: str
    name: str = ""
    formulas: dict[Name, str] = Field({}, description='More columns, as {"Margin": "[profit] / [revenue]"}')
    totals: list[str] | None = Field(None, description="The columns to sum. By default, those that add up.")
    formats: dict[str, str] = Field({}, description='By column, as {"Margin": "0.0%"}')
    chart: ChartKind | None = None
