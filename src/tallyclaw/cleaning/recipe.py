"""A recipe as a file: how the table was read, its columns, and the steps."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter, ValidationError

from tallyclaw.cleaning.steps import Step, Strict, Wish
from tallyclaw.errors import UsageError
from tallyclaw.query.tables import Table
from tallyclaw.sources.options import ReadOptions

VERSION = 1
LARGEST = 20_000_000
_PROVED: dict[str, dict[str, Any]] = {
    " day first.": {"dates": "dmy"},
    " month first.": {"dates": "mdy"},
    " with a decimal comma.": {"decimal": "comma"},
}


class Recipe(Strict):
    version: int
    table: str = ""
    """Its name inside a file that has several."""
    reading: ReadOptions = ReadOptions()
    columns: tuple[str, ...] = ()
    steps: tuple[Step, ...]

    def text(self) -> str:
        stored = self.model_dump(mode="json", exclude_none=True)
        stored["reading"] = overrides_in(self.reading)
        return json.dumps(stored, ensure_ascii=False, indent=2) + "\n"


def as_proved(reading: ReadOptions, table: Table) -> ReadOptions:
    """With what this file proved of its dates and numbers, since next month's may prove nothing."""
    proved = [habit for ending, habit in _PROVED.items() if any(note.endswith(ending) for note in table.notes)]
    habits = {
        key: value for habit in proved for key, value in habit.items() if sum(key in each for each in proved) == 1
    }
    return ReadOptions(**habits | overrides_in(reading))


def overrides_in(reading: ReadOptions) -> dict[str, Any]:
    return {key: value for key, value in vars(reading).items() if value != getattr(ReadOptions, key)}


def load_recipe(path: Path) -> Recipe:
    try:
        if path.stat().st_size > LARGEST:
            raise UsageError(f"{path.name} is no cleaning recipe: it is larger than {LARGEST // 10**6} MB.")
        stored = json.loads(path.read_bytes())
    except OSError as error:
        raise UsageError(f"Cannot read the recipe {path}: {error.strerror}.") from error
    except (ValueError, RecursionError) as error:
        raise UsageError(f"{path.name} is no cleaning recipe: it is not JSON ({error}).") from error
    if isinstance(stored, dict) and isinstance(version := stored.get("version"), int) and version > VERSION:
        raise UsageError(f"{path.name} was written by a newer Tallyclaw. Upgrade to use it.")
    try:
        return Recipe.model_validate(stored)
    except ValidationError as error:
        raise UsageError(f"{path.name} is no cleaning recipe: {_first_fault(error)}.") from error


def wishes_in(given: Sequence[object]) -> list[Wish]:
    try:
        return TypeAdapter(list[Wish]).validate_python(given)
    except ValidationError as error:
        raise UsageError(f"A step is wrong: {_first_fault(error)}.") from error


def _first_fault(error: ValidationError) -> str:
    fault = error.errors()[0]
    place = " ".join(str(part + 1 if isinstance(part, int) else part) for part in fault["loc"])
    return f"{place}: {fault['msg']}".removeprefix(": ")
