"""A database driver's rows as Arrow."""

import json
from collections.abc import Sequence
from datetime import date, datetime, time
from decimal import Decimal
from typing import TYPE_CHECKING, Any

from tallyclaw.sources.reading import distinct_names

if TYPE_CHECKING:
    import pyarrow

_AS_THEY_ARE = (bool, float, str, bytes, date, datetime, time)
MOST_EXACT_PLACES = 10
"""A decimal with more is a quotient, whose digits go on for as long as the database cares to write them."""


def as_arrow(names: list[str], rows: Sequence[Sequence[Any]]) -> "pyarrow.Table":
    import pyarrow

    return pyarrow.table([_array(column) for column in zip(*rows, strict=True)], distinct_names(names))


def combined(names: list[str], parts: Sequence["pyarrow.Table"]) -> "pyarrow.Table":
    """Each batch had its types from its own cells."""
    import pyarrow

    columns = []
    for at in range(len(names)):
        types = {part[at].type for part in parts} - {pyarrow.null()}
        if len(types) <= 1:
            kind = types.pop() if types else pyarrow.string()
        elif all(map(pyarrow.types.is_decimal, types)):
            kind = pyarrow.decimal128(38, max(each.scale for each in types))
        else:
            is_numeric = all(str(each).startswith(("int", "double", "decimal")) for each in types)
            kind = pyarrow.float64() if is_numeric else pyarrow.string()
        columns.append(
            pyarrow.chunked_array([chunk for part in parts for chunk in part[at].cast(kind, safe=False).chunks], kind)
        )
    return pyarrow.table(columns, distinct_names(names))


def _array(cells: Sequence[Any]) -> "pyarrow.Array":
    import pyarrow

    values = [cell for cell in cells if cell is not None]
    kinds = set(map(type, values))
    if len(kinds) <= 1 and (kinds <= {*_AS_THEY_ARE} or (kinds == {int} and max(map(abs, values)) < 2**63)):
        return pyarrow.array(cells)
    if kinds <= {int, Decimal} and all(Decimal(value).is_finite() and abs(value) < 10**27 for value in values):
        places = max(0, *(-int(Decimal(value).as_tuple().exponent) for value in values))
        if places <= MOST_EXACT_PLACES:
            return pyarrow.array(cells, pyarrow.decimal128(38, places))
    if kinds <= {int, float, Decimal}:
        return pyarrow.array([None if cell is None else float(cell) for cell in cells], pyarrow.float64())
    return pyarrow.array([None if cell is None else _as_text(cell) for cell in cells], pyarrow.string())


def _as_text(cell: Any) -> str:
    return json.dumps(cell, ensure_ascii=False, default=str) if isinstance(cell, dict | list) else str(cell)
