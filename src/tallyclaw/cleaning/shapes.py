"""Carrying out the steps that add, drop or move rows and columns."""

from collections.abc import Sequence

from tallyclaw.cleaning.sheet import MAX_COLUMNS, Field, Sheet
from tallyclaw.cleaning.steps import (
    DropBlanks,
    DropColumns,
    Duplicates,
    Join,
    Long,
    Outliers,
    Rename,
    ShapeStep,
    Split,
    Wide,
)
from tallyclaw.cleaning.wording import shown, some
from tallyclaw.query.findings import FAR
from tallyclaw.quoting import quote_text
from tallyclaw.sources.reading import Names

MAX_LONG_ROWS = 50_000_000


def change_shape(sheet: Sheet, step: ShapeStep) -> None:
    match step:
        case Duplicates():
            _drop_duplicates(sheet, step)
        case DropBlanks():
            fields = _fields(sheet, step.columns) or sheet.fields
            test = "list_bool_or" if step.when == "any" else "list_bool_and"
            sheet.drop_rows(
                f"CASE WHEN {test}([{', '.join(f'{each.sql} IS NULL' for each in fields)}]) THEN 'blank' END"
            )
        case Outliers():
            _outliers(sheet, sheet.field(step.column), step)
        case DropColumns():
            for field in _fields(sheet, step.columns):
                sheet.drop_column(field)
        case Rename():
            sheet.rename(sheet.field(step.column), step.to)
        case Split():
            _split(sheet, sheet.field(step.column), step)
        case Join():
            _join(sheet, _fields(sheet, step.columns), step)
        case Long():
            _to_long(sheet, _fields(sheet, step.keep), step)
        case Wide():
            _to_wide(sheet, sheet.field(step.names), sheet.field(step.values))


def is_far(sheet: Sheet, field: Field) -> str:
    """SQL for whether a cell is an outlier, by the rule that `profile` has."""
    number = f"{field.sql}::DOUBLE"
    low, high = sheet.one(f"quantile_cont({number}, [0.25, 0.75]) FILTER (isfinite({number}))") or (0, 0)
    reach = FAR * (high - low)
    return f"({number} NOT BETWEEN {low - reach!r} AND {high + reach!r})" if 0 < reach < 1e300 else "false"


def names_of(fields: Sequence[Field]) -> str:
    return ", ".join(field.sql for field in fields)


def _fields(sheet: Sheet, names: Sequence[str]) -> list[Field]:
    return [*dict.fromkeys(map(sheet.field, names))]


def _drop_duplicates(sheet: Sheet, step: Duplicates) -> None:
    key = _fields(sheet, step.columns)
    alike = f"(PARTITION BY {names_of(key or sheet.fields)} ORDER BY place {'DESC' * (step.keep == 'last')})"
    # Two rows with no key are not known to be the same.
    has_key = " OR ".join(f"{field.sql} IS NOT NULL" for field in key) or "true"
    sheet.drop_rows(
        f"CASE WHEN row_number() OVER {alike} > 1 AND ({has_key}) THEN 'repeats row ' || first(origin) OVER {alike} END"
    )


def _outliers(sheet: Sheet, field: Field, step: Outliers) -> None:
    if not field.is_numeric and sheet.one(f"count({field.sql})"):
        raise sheet.refusal(f'"{field.name}" does not hold numbers, so it has no outliers. Convert it first.')
    far = is_far(sheet, field)
    if step.action == "drop":
        sheet.drop_rows(f"CASE WHEN {far} THEN {quote_text(f'an outlier in {field.name}')} END")
    else:
        flag = sheet.derive(f"{field.name}_outlier", f"coalesce({far}, false)", before=field.sql, logged=far)
        sheet.swap(field, field, flag)


def _split(sheet: Sheet, field: Field, step: Split) -> None:
    """The last column takes all that is left, so that nothing is lost."""
    cell, separator, count = f"{field.sql}::VARCHAR", quote_text(step.separator), len(step.into)
    pieces = f"string_split({cell}, {separator})"
    if step.separator == " ":
        pieces = rf"regexp_extract_all({cell}, '[^\s\p{{Zs}}]+')"
    for test, remark in (
        (">", f"have more parts than columns, and {shown(step.into[-1])} has the rest"),
        ("<", f"have too few parts, so {shown(step.into[-1])} is blank"),
    ):
        if odd := sheet.run(f"SELECT DISTINCT {cell} FROM cells WHERE len({pieces}) {test} {count} ORDER BY 1 LIMIT 4"):
            sheet.warnings.append(f"Some cells of {shown(field.name)} {remark}: {some([text for (text,) in odd])}.")
    values = [*(f"{pieces}[{at}]" for at in range(1, count)), f"array_to_string({pieces}[{count}:], {separator})"]
    named = zip(step.into, values, strict=True)
    sheet.swap(field, *(sheet.derive(name, f"nullif(trim({value}), '')", before=cell) for name, value in named))


def _join(sheet: Sheet, fields: Sequence[Field], step: Join) -> None:
    value = f"nullif(concat_ws({quote_text(step.separator)}, {names_of(fields)}), '')"
    joined = sheet.derive(step.into, value, before=f"json_array({names_of(fields)})")
    sheet.arrange([joined if each == fields[0] else each for each in sheet.fields if each not in fields[1:]])


def _to_long(sheet: Sheet, kept: Sequence[Field], step: Long) -> None:
    """A blank cell becomes a row too."""
    if not (moved := [field for field in sheet.fields if field not in kept]):
        raise sheet.refusal("Every column is to be kept, so none is left to turn into rows.")
    if (rows := sheet.one("count(*)") * len(moved)) > MAX_LONG_ROWS:
        raise sheet.refusal(f"That would make {rows:,} rows, and the most is {MAX_LONG_ROWS:,}.")
    counts = sheet.one(f"[{', '.join(f'count({field.sql})' for field in moved)}]")
    used = [field for field, count in zip(moved, counts, strict=True) if count] or moved
    is_uniform = len({field.type for field in used}) == 1 or all(field.is_numeric for field in used)
    kind = sheet.type_of(f"coalesce({names_of(used)})") if is_uniform else "VARCHAR"
    if not is_uniform:
        sheet.warnings.append(f"The columns that became rows have several types, so {shown(step.values)} is text.")
    names, values = sheet.new_field(step.names, "VARCHAR"), sheet.new_field(step.values, kind)
    selected = [
        f"(place - 1) * {len(moved)} + unnest(range(1, {len(moved) + 1})) AS place, origin",
        *(field.sql for field in kept),
        f"unnest([{', '.join(quote_text(field.name) for field in moved)}]) AS {names.sql}",
        f"unnest([{', '.join(f'{field.sql}::{kind}' for field in moved)}]) AS {values.sql}",
    ]
    sheet.reshape([*kept, names, values], f"SELECT {', '.join(selected)} FROM cells")


def _to_wide(sheet: Sheet, names: Field, values: Field) -> None:
    """It never adds up: two values for one cell are refused."""
    kept = [field for field in sheet.fields if field not in (names, values)]
    if sheet.run(f"SELECT 1 FROM cells GROUP BY {names_of([*kept, names])} HAVING count(*) > 1 LIMIT 1"):
        raise sheet.refusal(
            f'Some rows agree in "{names.name}" and in every column that stays, so two values of "{values.name}" '
            "would share a cell. Remove the duplicates, or add them up with a query."
        )
    label, taken = f"coalesce({names.sql}::VARCHAR, '')", Names()
    labels = sheet.run(f"SELECT {label} FROM cells GROUP BY 1 ORDER BY min(place) LIMIT {MAX_COLUMNS + 1}")
    if len(labels) > MAX_COLUMNS:
        raise sheet.refusal(f'"{names.name}" has more than {MAX_COLUMNS:,} values, which is too many for columns.')
    for field in kept:
        taken.claim(field.name)
    made = {text: sheet.new_field(taken.claim(text.strip() or "blank"), values.type) for (text,) in labels}
    cells = [
        f"any_value({values.sql}) FILTER ({label} = {quote_text(text)}) AS {new.sql}" for text, new in made.items()
    ]
    selected = ["min(place) AS place", "min(origin) AS origin", *(field.sql for field in kept), *cells]
    sheet.names_are_values = True
    sheet.reshape([*kept, *made.values()], f"SELECT {', '.join(selected)} FROM cells GROUP BY ALL")
