"""An answer as programs get it: from `tallyclaw.ask`, and as `--json`."""

from collections.abc import Callable
from dataclasses import dataclass, field
from decimal import Decimal
from pathlib import Path
from typing import Any

from tallyclaw.evidence import results
from tallyclaw.evidence.cells import json_cell
from tallyclaw.evidence.marks import marked
from tallyclaw.outcome import Outcome

MOST_ROWS = 1000


@dataclass(frozen=True)
class Figure:
    text: str
    """As it is written in the answer."""
    status: str
    """`verified`, `derived`, `computed`, `given` or `unverified`."""
    result_id: str | None


@dataclass(frozen=True)
class Result:
    id: str
    columns: list[str]
    rows: list[list[Any]]
    """The first 1,000. Decimals are floats here, and exact in `to_arrow`."""
    truncated: bool
    warnings: list[str]
    sql: str
    definitions: list[str]
    """Those of `metrics.yaml` that it uses."""
    _path: Path = field(repr=False, compare=False)

    def to_arrow(self) -> Any:
        """Every row, as a `pyarrow.Table`."""
        import pyarrow.parquet

        with pyarrow.parquet.ParquetFile(self._path) as file:
            return file.read()

    def to_dict(self) -> dict[str, Any]:
        fields = {name: value for name, value in vars(self).items() if not name.startswith("_")}
        return fields | {"rows": json_cell(self.rows)}


@dataclass(frozen=True)
class Answer:
    session_id: str
    run_id: str
    status: str
    """`completed`, or `waiting_approval` if the run waits for you; `answer` then says for what."""
    answer: str
    figures: list[Figure]
    results: list[Result]
    """The one that the answer rests on comes last."""
    files: list[Path]
    _marked: str = field(repr=False, compare=False)
    _html: Callable[[], str] = field(repr=False, compare=False)

    def __str__(self) -> str:
        return self._marked

    def to_dict(self) -> dict[str, Any]:
        fields = {name: value for name, value in vars(self).items() if not name.startswith("_")}
        return fields | {
            "figures": [dict(vars(figure)) for figure in self.figures],
            "results": [result.to_dict() for result in self.results],
            "files": [str(path) for path in self.files],
        }

    def _repr_html_(self) -> str:
        return self._html()


class _Html:
    """Draws an answer when it is wanted. `asdict` would spill a dataclass, and `pickle` refuses a closure."""

    def __init__(self, outcome: Outcome) -> None:
        self._outcome = outcome

    def __call__(self) -> str:
        from tallyclaw.exports import as_html

        return as_html(self._outcome)


def answer_from(outcome: Outcome) -> Answer:
    text = outcome.text or outcome.request
    return Answer(
        session_id=outcome.run.chat_id,
        run_id=outcome.run.id,
        status=str(outcome.run.status),
        answer=text,
        figures=[Figure(each.text, str(each.status), each.result_id) for each in outcome.figures],
        results=[result_from(each) for each in outcome.results],
        files=list(outcome.files),
        _marked=marked(text, outcome.figures),
        _html=_Html(outcome),
    )


def result_from(result: results.Result) -> Result:
    return Result(
        id=result.id,
        columns=[column.name for column in result.columns],
        rows=[
            [json_cell(cell) if isinstance(cell, Decimal) else cell for cell in row] for row in result.rows(MOST_ROWS)
        ],
        truncated=result.truncated or result.row_count > MOST_ROWS,
        warnings=list(result.warnings),
        sql=result.code,
        definitions=list(result.definitions),
        _path=result.path,
    )
