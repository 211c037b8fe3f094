"""How a cell is spelled, for people and in JSON."""

import json
import math
import re
from collections.abc import Iterable
from datetime import date, datetime, time
from decimal import ROUND_HALF_UP, Context, Decimal
from typing import Any

_NO_QUANTITY = re.compile(r"(^|[\W_])(id|year|yr|zip|code|postcode|key|jahr|année)s?($|[\W_])|年", re.IGNORECASE)
_ADDS_UP = re.compile(
    r"revenue|sales|amount|total|profit|cost|spend|quantity|units|fare|count|volume|umsatz|betrag|金额|销售额|收入|利润|数量|销量",
    re.IGNORECASE,
)
_IS_A_RATE = re.compile(
    r"discount|country|avg|mean|unit.?cost|(?<![a-z])(?:per|rate|pct)(?![a-z])|%|率|单价", re.IGNORECASE
)


def is_quantity(column: str) -> bool:
    """False for years, ids and codes, which are numbers but measure nothing."""
    return _NO_QUANTITY.search(re.sub(r"(?<=[a-z])(?=[A-Z])", "_", column)) is None


def adds_up(column: str) -> bool:
    """Whether its sum means something, as that of an age or a price does not."""
    return _ADDS_UP.search(column) is not None and _IS_A_RATE.search(column) is None


def show_number(value: float | Decimal, *, grouped: bool = True) -> str:
    """Two decimals, or three significant digits below one; none for a whole number."""
    if not math.isfinite(value):
        return str(value)
    # Fifteen digits is all that a float means; the rest is noise from summing.
    number = Decimal(f"{value:.15g}") if isinstance(value, float) else Decimal(value)
    places = 0 if number == number.to_integral_value() else max(2, 2 - number.adjusted())
    if places > 12 or number.adjusted() > 40:
        return f"{number:.2e}"
    rounded = number.quantize(Decimal(1).scaleb(-places), ROUND_HALF_UP, Context(prec=60))
    text = f"{rounded:,f}" if grouped else f"{rounded:f}"
    return text.rstrip("0") if places > 2 and not text.endswith(".000") else text


def show_cell(value: Any, column: str = "") -> str:
    if value is None:
        return ""
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, int | float | Decimal):
        return show_number(value, grouped=is_quantity(column))
    if isinstance(value, datetime) and value.time() == time.min:
        return value.date().isoformat()
    if isinstance(value, list | dict):
        return json.dumps(json_cell(value), ensure_ascii=False)
    return value.hex() if isinstance(value, bytes) else str(value)


def show_column(values: Iterable[Any], column: str, *, is_numeric: bool) -> list[str]:
    """Where some of its numbers have decimals, the whole ones get them too."""
    texts = [show_cell(value, column) for value in values]
    if is_numeric and any("." in text for text in texts):
        return [f"{text}.00" if text[-1:].isdigit() and not {".", "e"} & {*text} else text for text in texts]
    return texts


def json_cell(value: Any) -> Any:
    """Numbers stay numbers and dates become ISO text. JSON has no NaN or infinity, so they become null."""
    match value:
        case None | bool() | int() | str():
            return value
        case float():
            return value if math.isfinite(value) else None
        case Decimal():
            return int(value) if value.as_tuple().exponent == 0 else float(value)
        case date() | time():
            return value.isoformat()
        case list() | tuple():
            return [json_cell(item) for item in value]
        case dict():
            return {str(key): json_cell(item) for key, item in value.items()}
        case bytes():
            return value.hex()
        case _:
            return str(value)
