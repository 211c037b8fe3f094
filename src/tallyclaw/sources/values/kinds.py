"""What one cell looks like."""

import re
from enum import Enum, auto
from functools import lru_cache

from tallyclaw.sources.values.dates import spelled_moment, time_format
from tallyclaw.sources.values.numbers import CURRENCY, spelled_number

_NO_VALUE = re.compile(
    rf"n\.?[/ ]?[ad]\.?|null|none|nil|nan|nat|missing|unknown|k\. ?a\.|\\n|\?+|\*+|:|…|\.{{1,3}}"
    rf"|(?:(?:{CURRENCY}) *)?[-–—_]{{1,3}}"
    r"|#(?:n/a|nv|div/0!|(?:value|ref|num|null|spill|calc|wert|bezug|zahl|error)!|name\?|#+)|<na>|\(blank\)",
    re.IGNORECASE,
)
WIDE_DIGITS, NARROW_DIGITS = "０１２３４５６７８９．，－％／：", "0123456789.,-%/:"
NARROWED = str.maketrans(WIDE_DIGITS, NARROW_DIGITS)


class Kind(Enum):
    EMPTY = auto()
    PLACEHOLDER = auto()
    NUMBER = auto()
    DATE = auto()
    TEXT = auto()

    @property
    def is_value(self) -> bool:
        return self in (Kind.NUMBER, Kind.DATE)


def is_placeholder(text: str) -> bool:
    """Among numbers or dates, it means "no value". Among words, `NA` is a word like any other."""
    return _NO_VALUE.fullmatch(text) is not None


def is_year(text: str) -> bool:
    return len(text) == 4 and text.isascii() and text.isdigit() and "1800" <= text <= "2199"


@lru_cache(maxsize=65_536)
def kind_of(cell: str) -> Kind:
    if not cell:
        return Kind.EMPTY
    text = cell.translate(NARROWED)
    if text.isdigit() or spelled_number(text):
        return Kind.NUMBER
    if is_placeholder(text):
        return Kind.PLACEHOLDER
    return Kind.DATE if spelled_moment(text) or time_format(text) else Kind.TEXT
