"""A suite is JSON Lines: `{id, question, sources, type, answer}`, with sources relative to the file."""

import random
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ConfigDict, ValidationError

from tallyclaw.errors import UsageError
from tallyclaw.sources.finding import Source, parse_source


class Case(BaseModel):
    model_config = ConfigDict(frozen=True, coerce_numbers_to_str=True)

    id: str = ""
    question: str
    sources: tuple[str, ...]
    type: str = "table"
    answer: Any

    def sources_beside(self, suite: Path) -> list[Source]:
        return [parse_source(each, relative_to=suite.parent) for each in self.sources]


def load_suite(path: Path, *, sample: int | None = None, seed: int = 0) -> list[Case]:
    try:
        lines = path.read_text(encoding="utf-8-sig").splitlines()
    except (OSError, UnicodeDecodeError) as error:
        raise UsageError(f"Cannot read {path}: {getattr(error, 'strerror', 'it is not UTF-8 text')}.") from error
    cases = [_case(path, number, line) for number, line in enumerate(lines, 1) if line.strip()]
    if not cases:
        raise UsageError(f"{path} holds no questions.")
    return random.Random(seed).sample(cases, min(sample, len(cases))) if sample else cases


def _case(path: Path, number: int, line: str) -> Case:
    try:
        case = Case.model_validate_json(line)
    except ValidationError as error:
        first = error.errors()[0]
        raise UsageError(f"{path}, line {number}: {'.'.join(map(str, first['loc']))} {first['msg']}.") from error
    return case if case.id else case.model_copy(update={"id": str(number)})
