"""The commonest functions, computed as a spreadsheet does. Whatever is in doubt is `Unknown`, and never a guess."""

import math
import operator
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import date, timedelta
from decimal import ROUND_HALF_UP, Decimal
from functools import cached_property
from typing import Any

_DAY_ZERO = date(1899, 12, 30)
_FIRST_TRUE_DAY = 61
"""Excel counts a 29 February in 1900."""
_COMPARISONS: dict[str, Callable[[Any, Any], bool]] = {
    "<=": operator.le,
    ">=": operator.ge,
    "<>": operator.ne,
    "=": operator.eq,
    "<": operator.lt,
    ">": operator.gt,
}


class Unknown(Exception):
    """Only a spreadsheet can tell this value."""


class Fault(Exception):
    """A cell's error, such as #DIV/0!."""


Value = float | str | bool | Fault | None


@dataclass
class Cells:
    """The values of a range, row by row."""

    values: list[Value]
    width: int

    @cached_property
    def places(self) -> dict[tuple[type, Value], list[int]]:
        """So that a criterion is tried once for each distinct value."""
        found: dict[tuple[type, Value], list[int]] = {}
        for at, value in enumerate(self.values):
            found.setdefault((type(value), value), []).append(at)
        return found


Argument = Value | Cells


def single(argument: Argument) -> float | str | bool | None:
    if isinstance(argument, Cells):
        if len(argument.values) != 1:
            raise Unknown
        argument = argument.values[0]
    if isinstance(argument, Fault):
        raise Fault(str(argument))
    return argument


def number(argument: Argument) -> float:
    if not isinstance(value := single(argument), str):
        return float(value or 0)
    # Whether "1,5" or "3 May" is a number depends on the reader's locale.
    if re.search(r"\d", value) or value.lower() in ("true", "false"):
        raise Unknown
    raise Fault("#VALUE!")


def _text(argument: Argument) -> str:
    value = single(argument)
    if value is None or isinstance(value, str):
        return value or ""
    if isinstance(value, bool) or not value.is_integer() or abs(value) >= 1e15:
        raise Unknown
    return str(int(value))


def _numbers(*arguments: Argument) -> Iterator[float]:
    for argument in arguments:
        if not isinstance(argument, Cells):
            yield number(argument)
        else:
            if fault := next((each for each in argument.values if type(each) is Fault), None):
                raise Fault(str(fault))
            yield from [each for each in argument.values if type(each) is float]


def _shown(value: float) -> Decimal:
    return Decimal(f"{value:.15g}")


def _compare(sign: str, *sides: Argument) -> bool:
    left, right = map(single, sides)
    kind = type(right if left is None else left)
    left, right = (kind() if each is None else each for each in (left, right))
    if isinstance(left, float) and isinstance(right, float):
        return _COMPARISONS[sign](_shown(left), _shown(right))
    if sign not in ("=", "<>") or (type(left) is not type(right) and bool in (type(left), type(right))):
        raise Unknown
    return (type(left) is type(right) and str(left).lower() == str(right).lower()) == (sign == "=")


def as_number(text: str) -> float | None:
    return float(text) if re.fullmatch(r"\s*[-+]?(\d+\.?\d*|\.\d+)([Ee][-+]?\d+)?\s*", text) else None


def _meets(value: Value, criterion: float | str | bool | None) -> bool:
    if criterion is None or isinstance(criterion, bool) or isinstance(value, Fault):
        raise Unknown
    written = criterion if isinstance(criterion, str) else repr(criterion)
    sign = next((each for each in _COMPARISONS if written.startswith(each)), "")
    wanted = written.removeprefix(sign)
    bound = as_number(wanted)
    if bound is not None and isinstance(value, float):
        return _compare(sign or "=", value, bound)
    if sign not in ("", "=", "<>"):
        if bound is None:
            raise Unknown
        return False
    return _is_like(value, wanted, is_exact_blank=bool(sign)) == (sign != "<>")


def _is_like(value: Value, wanted: str, *, is_exact_blank: bool) -> bool:
    if not wanted:
        return value is None or (value == "" and not is_exact_blank)
    if not isinstance(value, str):
        # Text such as "1/2/2025" or "true" may be taken for the value that it spells.
        if value is not None and re.fullmatch(r"[\W\d]*\d[\W\d]*|true|false", wanted.lower()):
            raise Unknown
        return False
    if value != wanted and as_number(value) is not None and as_number(value) == as_number(wanted):
        raise Unknown
    if re.search(r"[*?]", re.sub(r"~[~*?]", "", wanted)):
        raise Unknown
    return value.lower() == re.sub(r"~([~*?])", r"\1", wanted).lower()


def _where(cells: Argument, *pairs: Argument) -> Cells:
    if not isinstance(cells, Cells) or not pairs:
        raise Unknown
    chosen = []
    for among, criterion in zip(pairs[::2], map(single, pairs[1::2]), strict=True):
        if not isinstance(among, Cells) or (len(among.values), among.width) != (len(cells.values), cells.width):
            raise Unknown
        chosen.append({at for (_, value), places in among.places.items() if _meets(value, criterion) for at in places})
    return Cells([cells.values[at] for at in sorted(set.intersection(*chosen))], 1)


def _sum(*arguments: Argument) -> float:
    return math.fsum(_numbers(*arguments))


def _average(*arguments: Argument) -> float:
    found = [*_numbers(*arguments)]
    return math.fsum(found) / len(found)


def _round(value: Argument, places: Argument) -> float:
    return float(_shown(number(value)).quantize(Decimal(1).scaleb(-int(number(places))), ROUND_HALF_UP))


def _power(base: Argument, exponent: Argument) -> float:
    if number(base) <= 0 and (number(exponent) <= 0 or not number(exponent).is_integer()):
        raise Unknown
    return math.pow(number(base), number(exponent))


def _day(serial: Argument) -> date:
    if number(serial) < _FIRST_TRUE_DAY:
        raise Unknown
    return _DAY_ZERO + timedelta(int(number(serial)))


def _months_later(serial: Argument, months: Argument) -> int:
    """A day that the later month lacks is a `ValueError`, and so unknown."""
    day = _day(serial)
    year, month = divmod(day.year * 12 + day.month - 1 + int(number(months)), 12)
    return (day.replace(year, month + 1) - _DAY_ZERO).days


def _truths(*arguments: Argument) -> list[bool]:
    if not all(isinstance(single(each), bool | float) for each in arguments):
        raise Unknown
    return [bool(single(each)) for each in arguments]


def _look_up(wanted: Argument, table: Cells, column: Argument, is_sorted: Argument) -> Value:
    key, place = single(wanted), int(number(column))
    if number(is_sorted) or key is None or re.search(r"[*?~]", str(key)) or not 1 <= place <= table.width:
        raise Unknown
    for at in range(0, len(table.values), table.width):
        if type(table.values[at]) is type(key) and _compare("=", table.values[at], key):
            return table.values[at + place - 1]
    raise Fault("#N/A")


def _comparison(sign: str) -> Callable[..., bool]:
    return lambda left, right: _compare(sign, left, right)


FUNCTIONS: dict[str, Callable[..., Any]] = {
    **{sign: _comparison(sign) for sign in _COMPARISONS},
    "+": lambda left, right: number(left) + number(right),
    "-": lambda left, right: number(left) - number(right),
    "*": lambda left, right: number(left) * number(right),
    "/": lambda left, right: number(left) / number(right),
    "^": _power,
    "negative": lambda value: -number(value),
    **dict.fromkeys(("&", "CONCAT", "CONCATENATE"), lambda *parts: "".join(map(_text, parts))),
    "ABS": lambda value: abs(number(value)),
    "AND": lambda *tests: all(_truths(*tests)),
    "AVERAGE": _average,
    "AVERAGEIF": lambda among, criterion, cells=None: _average(_where(cells or among, among, criterion)),
    "AVERAGEIFS": lambda *arguments: _average(_where(*arguments)),
    "COUNT": lambda *ranges: sum(isinstance(value, float) for each in ranges for value in each.values),
    "COUNTA": lambda *ranges: sum(value is not None for each in ranges for value in each.values),
    **dict.fromkeys(("COUNTIF", "COUNTIFS"), lambda *pairs: len(_where(pairs[0], *pairs).values)),
    "DAY": lambda serial: _day(serial).day,
    "EDATE": _months_later,
    "FALSE": lambda: False,
    "MAX": lambda *arguments: max(_numbers(*arguments), default=0),
    "MAXIFS": lambda *arguments: max(_numbers(_where(*arguments)), default=0),
    "MIN": lambda *arguments: min(_numbers(*arguments), default=0),
    "MINIFS": lambda *arguments: min(_numbers(_where(*arguments)), default=0),
    "MONTH": lambda serial: _day(serial).month,
    "NOT": lambda test: not _truths(test)[0],
    "OR": lambda *tests: any(_truths(*tests)),
    "ROUND": _round,
    "ROWS": lambda cells: len(cells.values) // cells.width,
    "SUM": _sum,
    "SUMIF": lambda among, criterion, cells=None: _sum(_where(cells or among, among, criterion)),
    "SUMIFS": lambda *arguments: _sum(_where(*arguments)),
    "TRIM": lambda text: re.sub(" +", " ", _text(text)).strip(" "),
    "TRUE": lambda: True,
    "VLOOKUP": _look_up,
    "YEAR": lambda serial: _day(serial).year,
}
OF_DAYS = {"DAY", "EDATE", "MONTH", "YEAR"}
