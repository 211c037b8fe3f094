"""A result as a model sees it, at each privacy level."""

from tallyclaw.data.aggregates import FEWEST_ROWS, shareable_rows
from tallyclaw.data.grid import MOST_ROWS, grid
from tallyclaw.evidence.results import Result
from tallyclaw.models.messages import Text
from tallyclaw.query.routing import Router
from tallyclaw.settings import Privacy
from tallyclaw.wording import counted

_COLUMNS_NAMED = 40


def preview(result: Result, router: Router, privacy: Privacy, room: int) -> Text:
    names = [column.name for column in result.columns]
    cited = [f"It uses the team's definition, which you should cite: {each}" for each in result.definitions]
    warnings, cautions = (
        "".join(f"\n{line}" for line in [*(f"WARNING: {text}" for text in texts), *cited])
        for texts in (result.warnings, result.cautions)
    )
    full = f"{_heading(result)}\n{grid(names, result.rows(MOST_ROWS), result.row_count, room)}{warnings}"
    blind = (
        f"{_heading(result)} {_columns(result)}\nThe privacy setting hides its values: write placeholders.{cautions}"
    )
    rows = shareable_rows(result, router, MOST_ROWS) if privacy is Privacy.AGGREGATES else None
    if rows is None:
        return Text.cells(full, blind)
    note = f"Only counts, sums and averages over {FEWEST_ROWS} rows or more show. Write placeholders for the rest."
    partly = "\n".join([_heading(result), grid(names, rows, result.row_count, room), note]) + cautions
    return Text(full=full, under_aggregates=partly, under_schema=blind)


def brief(result: Result) -> Text:
    return Text.plain(f"{_heading(result)} Query it by name to see it again.")


def named_in(preview: Text) -> str:
    return preview.full.partition(":")[0]


def _heading(result: Result) -> str:
    return f"{result.name}: {counted(result.row_count, 'row')}{' (cut)' * result.truncated}."


def _columns(result: Result) -> str:
    if result.names_are_values:
        return f"Its {len(result.columns)} columns are named after values, so their names are hidden."
    listed = ", ".join(f"{column.name} {column.type.partition('(')[0]}" for column in result.columns[:_COLUMNS_NAMED])
    more = len(result.columns) - _COLUMNS_NAMED
    return f"Columns: {listed}" + (f" and {more} more (PARTIAL)." if more > 0 else ".")
