"""Column names as people would write them, and the units that they mention."""

import re
import unicodedata
from collections.abc import Sequence

from tallyclaw.wording import capitalised

_SPELLED_OUT = {
    "amt": "amount",
    "avg": "average",
    "cnt": "count",
    "dept": "department",
    "dow": "day of week",
    "id": "ID",
    "max": "maximum",
    "min": "minimum",
    "pct": "percent",
    "qty": "quantity",
    "yr": "year",
}
_SPELLED_OUT_FIRST = {"n": "number of", "num": "number of", "sum": "total"}
_UNITS = (
    {code.lower(): code for code in ("USD", "EUR", "GBP", "CHF", "JPY", "CNY", "KRW", "INR", "kWh", "MB", "GB")}
    | {unit: unit for unit in ("$", "€", "£", "¥", "kg", "km", "cm", "mm", "ms", "mph", "miles")}
    | {unit: unit for unit in ("seconds", "minutes", "hours", "days", "years")}
    | dict.fromkeys(("%", "pct", "percent", "percentage"), "%")
)
SUMMARY_WORDS = frozenset(
    {"average", "avg", "cnt", "count", "distinct", "max", "mean", "median", "min", "n", "num", "of", "per", "sum"}
    | {"total"}
)
# DuckDB names a column that has no alias after its expression.
_EXPRESSIONS = (
    (r"round\((.+?)(?:, \d+)?\)", r"\1"),
    (r"CAST\((.+) AS \w+\)", r"\1"),
    (r"count_star\(\)|count\(\*?\)", "count"),
    (r'count\(DISTINCT (?:\w+\.)?"?([\w ]+)"?\)', r"distinct \1"),
    (r'count\((?:\w+\.)?"?([\w ]+)"?\)', r"\1 count"),
    (r'"?(sum|avg|mean|median|min|max)"?\((?:\w+\.)?"?([\w ]+)"?\)', r"\1 \2"),
    (r"(?:\w+\.)*date_(?:trunc|part)\('(\w+)', .+\)|EXTRACT\('?(\w+)'? FROM .+\)", r"\1\2"),
    (r'"?(year|quarter|month|week|day|hour)"?\([^()]+\)', r"\1"),
    (r"strftime\(.+'%Y-%m'\)", "month"),
)
_REORDERING = frozenset("\u202a\u202b\u202c\u202d\u202e\u2066\u2067\u2068\u2069\ufffe\uffff")


def printable(text: str) -> str:
    """One line, with nothing that a terminal would obey or that XML forbids."""
    kept = (" " if unicodedata.category(c) in ("Cc", "Cs") or c in _REORDERING else c for c in text)
    return " ".join("".join(kept).split())


def words_of(column: str) -> list[str]:
    for pattern, replacement in _EXPRESSIONS:
        if match := re.fullmatch(pattern, column, re.IGNORECASE):
            column = match.expand(replacement)
    return re.sub(r"_|(?<=[a-z]{2})(?=[A-Z])", " ", printable(column)).split()


def unit_of(column: str) -> str | None:
    words = words_of(column)
    if unit := _trailing_unit(words):
        return unit
    return "%" if any(_UNITS.get(word.lower()) == "%" for word in words) else None


def name_of(column: str) -> str:
    """`avg_fare_usd` is "Average fare": its unit is shown apart."""
    words = words_of(column)
    if _trailing_unit(words):
        words.pop()
    spelled = [_SPELLED_OUT.get(word.lower(), word.lower() if word.istitle() else word) for word in words]
    if len(words) > 1 and words[1].lower() != "of":
        is_of_a_total = spelled[0] == "sum" and "total" in column.lower()
        spelled[0] = "sum of" if is_of_a_total else _SPELLED_OUT_FIRST.get(spelled[0], spelled[0])
    name = " ".join(spelled) or printable(column)
    return capitalised(name)


def with_unit(name: str, unit: str | None) -> str:
    return f"{name} ({unit})" if unit else name


def mid_sentence(name: str) -> str:
    return name if name[1:2].isupper() else name[:1].lower() + name[1:]


def listed(names: Sequence[str]) -> str:
    """As in a sentence: Revenue, cost and profit."""
    *leading, last = [names[0], *map(mid_sentence, names[1:])]
    return f"{', '.join(leading)} and {last}" if leading else last


def _trailing_unit(words: list[str]) -> str | None:
    # In `avg_hours` the unit is all that names the measure, so it stays in the name.
    if len(words) < 2 or words[-2].lower() in SUMMARY_WORDS:
        return None
    return _UNITS.get(words[-1].strip("()[]").lower())
