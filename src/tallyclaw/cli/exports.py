"""The files that `--out` and `--chart` ask for."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from tallyclaw.cli import screen
from tallyclaw.errors import SourceError, UsageError
from tallyclaw.evidence.results import Result
from tallyclaw.evidence.saving import check_result_path, save_result
from tallyclaw.sources.finding import Source, find_files

if TYPE_CHECKING:
    from tallyclaw.charts.chart import Chart
    from tallyclaw.outcome import Outcome


def refuse_a_source(path: Path, sources: Sequence[Source]) -> None:
    for source in sources if path.exists() else ():
        with suppress(SourceError):
            if any(path.samefile(file) for file in find_files(source)):
                raise UsageError(f"{path} is one of the sources, and those are never written. Choose another name.")


class Exports:
    def __init__(self, table: Path | None, chart: Path | None, sources: Sequence[Source]) -> None:
        """Refuses a path at once, before any work is spent."""
        self._table, self._chart = (path.expanduser() if path else None for path in (table, chart))
        if self._table:
            check_result_path(self._table)
            refuse_a_source(self._table, sources)
        if self._chart:
            from tallyclaw.charts.saving import check_chart_path

            check_chart_path(self._chart)
            refuse_a_source(self._chart, sources)

    def of_result(self, result: Result, drawn: "tuple[Chart, Result] | None" = None) -> list[Path]:
        if self._table:
            save_result(result, self._table)
        if self._chart:
            from tallyclaw.charts.choice import plan_chart
            from tallyclaw.charts.saving import save_chart
            from tallyclaw.evidence.lineage import typed_in_columns

            chart, charted = drawn or (plan_chart(result, typed_in=typed_in_columns(result, [result])), result)
            for warning in save_chart(chart, charted, self._chart):
                screen.warn(warning)
        return [path.absolute() for path in (self._table, self._chart) if path]

    def of_outcome(self, outcome: "Outcome") -> "Outcome":
        """A file that cannot be made must not cost the user the answer."""
        if not (self._table or self._chart) or not outcome.text:
            return outcome
        try:
            if not outcome.results:
                raise UsageError("The answer rests on no result, so no file was saved.")
            saved = self.of_result(outcome.results[-1], next(reversed(outcome.charts), None))
        except UsageError as error:
            screen.warn(str(error))
            return outcome
        return replace(outcome, files=(*outcome.files, *saved))
