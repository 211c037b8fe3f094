"""What the user can say about how a file is read, and what a reader asks when only the user can know."""

from dataclasses import dataclass
from typing import Literal

from tallyclaw.errors import UsageError
from tallyclaw.wording import capitalised

DecimalMark = Literal["point", "comma"]
DateOrder = Literal["dmy", "mdy", "ymd"]
TYPES = ("text", "number", "date")


@dataclass(frozen=True)
class ReadOptions:
    """Each overrides one guess. None leaves it to the reader."""

    encoding: str | None = None
    separator: str | None = None
    quote: str | None = None
    skip: int | None = None
    """Lines above the header."""
    header_rows: int | None = None
    skip_end: int | None = None
    """Rows below the data."""
    decimal: DecimalMark | None = None
    dates: DateOrder | None = None
    types: tuple[tuple[str, str], ...] = ()
    """Pairs of a column and one of `TYPES`."""
    keep_totals: bool = False
    stack: bool = True

    def __post_init__(self) -> None:
        if self.separator is not None and (len(self.separator) != 1 or self.separator in '\r\n"'):
            raise UsageError('A separator is one character, or the word "tab".')
        if self.quote is not None and len(self.quote) > 1:
            raise UsageError('A quote is one character, or "" for none.')
        if any(kind not in TYPES for _, kind in self.types):
            raise UsageError(f"A type is given as COLUMN=TYPE, where TYPE is one of {', '.join(TYPES)}.")

    @property
    def fixes_layout(self) -> bool:
        return (self.skip, self.header_rows, self.skip_end) != (None, None, None)


@dataclass(frozen=True)
class Doubt:
    """A column that can be read in two ways. It stays text until the user picks one."""

    column: str
    option: Literal["dates", "decimal"]
    question: str
    choices: tuple[tuple[str, str], ...]
    """Pairs of the option's value and what it would make of the example."""

    @property
    def advice(self) -> str:
        return "Choose " + " or ".join(f"--{self.option} {value} ({meaning})" for value, meaning in self.choices) + "."

    def __str__(self) -> str:
        return f"{capitalised(self.question)}, so the column stays text. {self.advice}"
