"""Measures in several units, such as "2 kg" and "500 g", as numbers in one."""

import re
from collections import Counter
from dataclasses import dataclass, replace

from tallyclaw.cleaning.parsing import Parser, examples_in, number_parser, tally
from tallyclaw.cleaning.sheet import Field, Sheet
from tallyclaw.quoting import quote_text
from tallyclaw.sources.options import DecimalMark
from tallyclaw.wording import quoted

# Tons, gallons and pints are left out, because each has more than one size.
_SIZES: dict[str, dict[str, float]] = {
    "mass": {
        "mg milligram": 0.001,
        "g gr gram gramme 克": 1,
        "kg kilo kilogram 公斤 千克": 1000,
        "t tonne 吨": 1e6,
        "oz ounce": 28.349523125,
        "lb pound": 453.59237,
    },
    "length": {
        "mm millimeter millimetre 毫米": 0.001,
        "cm centimeter centimetre 厘米": 0.01,
        "m meter metre 米": 1,
        "km kilometer kilometre 公里": 1000,
        "in inch inches": 0.0254,
        "ft foot feet": 0.3048,
        "yd yard": 0.9144,
        "mi mile": 1609.344,
    },
    "volume": {"ml milliliter millilitre 毫升": 1, "cl": 10, "dl": 100, "l ltr liter litre 升": 1000},
    "time": {
        "ms millisecond": 0.001,
        "s sec second 秒": 1,
        "min minute 分钟": 60,
        "h hr hour 小时": 3600,
        "d day 天": 86_400,
        "wk week": 604_800,
    },
    "energy": {"Wh": 1, "kWh": 1000, "MWh": 1e6},
}
MEASURE = re.compile(r"^\s*([-+−]?[0-9.,'’ ]*[0-9])\s*([^0-9\s.,]*)\.?\s*$")


@dataclass(frozen=True)
class Unit:
    symbol: str
    measures: str
    size: float


UNITS = {
    f"{word.lower()}{plural}": Unit(words.split()[0], measures, size)
    for plural in ("s", "")
    for measures, sizes in _SIZES.items()
    for words, size in sizes.items()
    for word in words.split()
    if not plural or len(word) > 1
}


def units_in(sheet: Sheet, field: Field) -> Counter[Unit | None]:
    """How many cells have each; None stands for a number with no unit. It adds `digits` and `unit` to `spelled`."""
    tally(sheet, field)
    found = Counter[Unit | None]()
    for word, cells in sheet.run(f"""
        CREATE OR REPLACE TABLE spelled AS
        SELECT cell, uses, nullif(parts.digits, '') AS digits, lower(parts.unit) AS unit
        FROM (SELECT *, regexp_extract(cell, {quote_text(MEASURE.pattern)}, ['digits', 'unit']) AS parts FROM spelled);
        SELECT nullif(unit, ''), sum(uses) FROM spelled WHERE digits IS NOT NULL
        GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT 1000
    """):
        if word is None or word in UNITS:
            found[UNITS.get(word)] += cells
    return found


def measure_parser(sheet: Sheet, field: Field, to: Unit, decimal: DecimalMark | None) -> Parser | None:
    """After `units_in`. A number with no unit is taken to be in the one wanted."""
    number = number_parser(examples_in(sheet, field.name, "digits"), decimal)
    sizes = {word: unit.size for word, unit in UNITS.items() if unit.measures == to.measures} | {"": to.size}
    cases = " ".join(f"WHEN {quote_text(word)} THEN {size}::DOUBLE" for word, size in sizes.items())
    size = f"CASE unit {cases} END"
    return number and replace(number, sql=scaled(number.sql, size, to))


def scaled(number: str, size: str, to: Unit) -> str:
    # Twelve digits, so that a float's noise does not show.
    return f"printf('%.12g', ({number})::DOUBLE * {size} / {to.size}::DOUBLE)::DOUBLE"


def unit_as_read(sheet: Sheet, field: Field) -> str | None:
    """A reader takes the unit off a column that has only one, and notes it."""
    notes = (re.search(r"Read (.+) as numbers, in (\S+)\.$", note) for note in sheet.table.notes)
    found = {note[2] for note in notes if note and quoted(field.name) in note[1]}
    return " and ".join(sorted(found)) or None


def named_with(column: str, unit: Unit) -> str:
    """A header that named another unit would now be wrong, so that gives way."""
    if (old := re.search(r"[\s_]*[_(\[](\w+)[)\]]?$", column)) and (named := UNITS.get(old[1].lower())):
        column = column[: old.start()] if named.measures == unit.measures else column
    return f"{column}_{unit.symbol}" if column.islower() and " " not in column else f"{column} ({unit.symbol})"
