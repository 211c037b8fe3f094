"""Arrow data as rows of plain Python values."""

from collections.abc import Iterator
from typing import Any

Row = tuple[Any, ...]


def rows_of(data: Any) -> Iterator[Row]:
    """`data` is a table or a batch."""
    return zip(*map(_values, data.columns), strict=True)


def _values(column: Any) -> list[Any]:
    import pyarrow

    if pyarrow.types.is_timestamp(column.type) and column.type.unit == "ns":
        column = column.cast(pyarrow.timestamp("us", column.type.tz), safe=False)
    try:
        return list(column.to_pylist())
    except (OverflowError, ValueError):
        return [_value(cell) for cell in column]


def _value(cell: Any) -> Any:
    """Python has no date for infinity, nor for any year outside 1 to 9999."""
    try:
        return cell.as_py()
    except (OverflowError, ValueError):
        return "out of range"
