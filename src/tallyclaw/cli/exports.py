"""The files that `--out` and `--chart` ask for."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from tallyclaw.charts.chart import Chart
from tallyclaw.charts.choice import plan_chart
from tallyclaw.charts.saving import check_chart_path, save_chart
from tallyclaw.cli import screen
from tallyclaw.errors import SourceError, UsageError
from tallyclaw.evidence.lineage import typed_in_columns
from tallyclaw.evidence.results import Result
from tallyclaw.evidence.saving import check_result_path, save_result
from tallyclaw.outcome import Outcome
from tallyclaw.sources.finding import Source, find_files


def refuse_a_source(path: Path, sources: Sequence[Source]) -> None:
    for source in sources if path.exists() else ():
        with suppress(SourceError):
            if any(path.samefile(file) for file in find_files(source)):
                raise UsageError(f"{path} is one of the sources, and those are never written. Choose another name.")


class Exports:
    def __init__(self, table: Path | None, chart: Path | None, sources: Sequence[Source]) -> None:
        """Refuses a path at once, before any work is spent."""
        self._table, self._chart = (path.expanduser() if path else None for path in (table, chart))
        for path, check in ((self._table, check_result_path), (self._chart, check_chart_path)):
            if path:
                check(path)
                refuse_a_source(path, sources)

    def of_result(self, result: Result, drawn: tuple[Chart, Result] | None = None) -> list[Path]:
        if self._table:
            save_result(result, self._table)
        if self._chart:
            chart, charted = drawn or (plan_chart(result, typed_in=typed_in_columns(result, [result])), result)
            for warning in save_chart(chart, charted, self._chart):
                screen.warn(warning)
        return [path.absolute() for path in (self._table, self._chart) if path]

    def of_outcome(self, outcome: Outcome) -> Outcome:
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
