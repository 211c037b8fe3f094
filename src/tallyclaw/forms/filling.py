"""One filled copy of a form for each row."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path

from tallyclaw.errors import TallyclawError
from tallyclaw.forms.fields import Field, Form, Value
from tallyclaw.forms.matching import Columns, Matches, matched
from tallyclaw.forms.phrases import words
from tallyclaw.forms.values import Misfit, fitted, joined
from tallyclaw.store.files import written_whole
from tallyclaw.threads import checkpoint
from tallyclaw.wording import listed


@dataclass(frozen=True)
class Fault:
    row: int
    field: Field
    cause: str


@dataclass(frozen=True)
class Filling:
    form: Form
    columns: Columns
    matches: Matches

    @property
    def row_count(self) -> int:
        return len(next(iter(self.columns.values())))

    @property
    def unused(self) -> list[str]:
        return [column for column in self.columns if column not in self.matches.used]

    @property
    def unfilled(self) -> list[Field]:
        filled = {leaf for field, columns in self.matches.columns.items() if columns for leaf in field.leaves}
        return [field for field in self.form.fields if filled.isdisjoint(field.leaves)]

    def values(self, row: int) -> dict[Field, Value]:
        """Rows count from 1."""
        return {
            field: joined([self.columns[column][row - 1] for column in columns])
            for field, columns in self.matches.columns.items()
            if columns
        }

    def stem(self, row: int, *, with_name: bool = True) -> str:
        """The form's name and the row's number, then whose it is. No other value belongs in a file's name."""
        names = (
            self.columns[column][row - 1].text
            for column in self.columns
            if with_name and column in self.matches.used and ("name" in words(column) or column.endswith("名"))
        )
        number = f"{row:0{len(str(self.row_count))}}"
        stem = f"{self.form.path.stem[:30]}-{number}-{next(filter(None, names), '')[:30]}"
        return re.sub(r"\W+", "-", stem).strip("-").lower()

    def write(self, target_for: Callable[[int], Path]) -> tuple[list[Path], list[Fault]]:
        paths, faults = [], []
        by_key = {leaf.key: field for field in self.matches.columns for leaf in field.leaves}
        for row in range(1, self.row_count + 1):
            checkpoint()
            values: dict[str, Value] = {}
            for field, value in self.values(row).items():
                try:
                    values |= fitted(field, value)
                except Misfit as misfit:
                    values |= fitted(field, Value(""))
                    faults.append(Fault(row, field, f"left empty, since {misfit}"))
            paths.append(target_for(row))
            with written_whole(paths[-1]) as draft:
                faults += [Fault(row, by_key[key], cause) for key, cause in self.form.write(values, draft).items()]
        return paths, faults


def planned(form: Form, columns: Columns, chosen: Mapping[str, str]) -> Filling:
    """`chosen` gives a field's column, where matching would not find it or would find another."""
    filling = Filling(form, columns, matched(form.fields, columns, chosen))
    if not filling.matches.used:
        cause = f"Nothing was filled, since no field of {form.path.name} is clearly for"
        fields = listed((f'"{field.title}"' for field in form.fields), 15)
        raise TallyclawError(
            f"{cause} {listed(columns, 12)}. Its fields are {fields}.", without_values=f"{cause} any column."
        )
    return filling
