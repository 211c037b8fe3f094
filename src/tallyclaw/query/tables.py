"""The names and shapes of tables."""

import re
from dataclasses import dataclass

_NUMERIC = re.compile(r"U?(TINY|SMALL|BIG|HUGE)?INT(EGER)?|FLOAT|DOUBLE|DECIMAL\(\d+, ?\d+\)")


def quote_name(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def quote_text(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


@dataclass(frozen=True)
class Column:
    name: str
    type: str
    """As DuckDB spells it."""

    @property
    def is_numeric(self) -> bool:
        return _NUMERIC.fullmatch(self.type) is not None

    @property
    def is_temporal(self) -> bool:
        return self.type.startswith(("DATE", "TIMESTAMP")) and not self.type.endswith("]")

    @property
    def is_text(self) -> bool:
        return self.type == "VARCHAR"
