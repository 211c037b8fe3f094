"""The short names that a model writes for a reading's fields."""

import re
from collections import Counter

from sqlglot.dialects.duckdb import DuckDB

from tallyclaw.guided.fields import Field, snake
from tallyclaw.guided.reading import Reading
from tallyclaw.query.tables import Table

_KEYWORDS = {word.lower() for word in DuckDB.Tokenizer.KEYWORDS} - {"date", "time", "text", "year", "first", "next"}


class Names:
    def __init__(self, reading: Reading) -> None:
        self.tables: dict[str, Table] = {}
        self.table = self.of_table(reading.tables[0])
        self.fields: dict[str, Field] = {}
        self._uses = Counter(snake(column.name) for table in reading.tables for column in table.columns)

    def of_table(self, table: Table) -> str:
        name = _plain(snake(table.label or table.name))
        while self.tables.setdefault(name, table) is not table:
            name += "_"
        return name

    def of(self, field: Field) -> str:
        if known := next((name for name, each in self.fields.items() if each == field), None):
            return known
        name = snake(field.label)
        name = _plain(f"{snake(field.table.label or field.table.name)}_{name}" if self._uses[name] > 1 else name)
        while name in self.fields:
            name += "_"
        self.fields[name] = field
        return name


def _plain(name: str) -> str:
    name = name[:60]
    return name if re.fullmatch(r"[^\W\d]\w*", name) and name not in _KEYWORDS else f"the_{name}"
