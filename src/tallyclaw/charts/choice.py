"""Choosing a chart from the shape of a result."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import combinations

from tallyclaw.charts.chart import Chart, Kind
from tallyclaw.charts.fields import Field, Role, find_column, identify_rows, read_field, refusal
from tallyclaw.charts.filling import fill, fills_little_of_grid
from tallyclaw.charts.limits import MAX_BARS, MAX_CATEGORIES, MAX_SERIES
from tallyclaw.charts.wording import listed, mid_sentence, name_of
from tallyclaw.errors import UsageError
from tallyclaw.evidence.results import Result

_ROWS_LOOKED_AT = 10_000
_MEASURES_BY_DEFAULT = 3
_WIDEST_SUMMARY = 7


def plan_chart(
    result: Result,
    *,
    kind: Kind | str | None = None,
    x: str | None = None,
    y: str | Sequence[str] | None = None,
    series: str | None = None,
    title: str | None = None,
    unit: str | None = None,
    typed_in: frozenset[str] = frozenset(),
) -> Chart:
    """A chart that can be drawn, with whatever is not given chosen from the result; else a `UsageError`."""
    if kind and kind not in list(Kind):
        raise UsageError(f"There is no kind of chart called {kind!r}. The kinds are: {', '.join(Kind)}.")
    if not result.row_count:
        raise refusal(result, "There are no rows to draw")
    fields = _read_fields(result)

    def named(name: str) -> Field:
        return fields[find_column(result, name).name]

    names = ([y] if isinstance(y, str) else y) if y else ()
    draft = _Draft(
        list(fields.values()),
        kind=Kind(kind) if kind else None,
        x=named(x) if x else None,
        y=[named(name) for name in names],
        series=named(series) if series else None,
    )
    chart = draft.complete(result.id)
    drawn = {chart.x, *chart.y, chart.series}
    chart = replace(chart, title=title or _title(chart), unit=unit or None, typed_in=not typed_in.isdisjoint(drawn))
    fill(chart, result)
    return chart


def suggest_chart(result: Result, *, typed_in: frozenset[str] = frozenset()) -> Chart | None:
    """A chart for a comparison or a trend. None for a single row, a plain list or raw rows."""
    if not 1 < result.row_count <= _ROWS_LOOKED_AT or len(result.columns) > _WIDEST_SUMMARY or _is_whole_rows(result):
        return None
    with suppress(UsageError):
        chart = plan_chart(result, typed_in=typed_in)
        return chart if _helps(chart, result) else None
    return None


def _read_fields(result: Result) -> dict[str, Field]:
    return {column.name: read_field(result, column.name, _ROWS_LOOKED_AT) for column in result.columns}


def _is_whole_rows(result: Result) -> bool:
    names = {column.name for column in result.columns}
    sources = [{column.name for column in read.columns} for read in result.reads if read.kind == "source"]
    return any(len(source) > 3 and source <= names for source in sources)


def _helps(chart: Chart, result: Result) -> bool:
    if chart.kind in (Kind.SCATTER, Kind.HISTOGRAM):
        return False
    fields = _read_fields(result)
    x, measure = fields[chart.x or ""], fields[chart.y[0]]
    if len(set(measure.present)) < 2:
        return False
    keys = [field for field in fields.values() if field.role is not Role.MEASURE and field.distinct > 1]
    if measure.is_sorted and result.row_count > 2:
        return len(keys) <= 3
    # Unranked rows that carry an id, or more labels than the chart shows, are records and not a summary.
    if x.role is Role.IDENTIFIER or len(keys) > 2:
        return False
    return chart.kind is Kind.LINE or x.is_time or x.distinct <= MAX_CATEGORIES


def _title(chart: Chart) -> str:
    keys = [mid_sentence(name_of(name)) for name in (chart.x, chart.series) if name is not None]
    if chart.kind is Kind.HISTOGRAM and keys:
        return f"Distribution of {keys[0]}"
    measures = listed([name_of(name) for name in chart.y]) if chart.y else ""
    if chart.kind is Kind.SCATTER and keys:
        return f"{measures} against {' by '.join(keys)}"
    return f"{measures} by {listed(keys)}" if keys else measures


class _Draft:
    """A chart with gaps, which `complete` fills from the columns that have no part yet."""

    def __init__(
        self, fields: list[Field], *, kind: Kind | None, x: Field | None, y: list[Field], series: Field | None
    ) -> None:
        self.fields, self.kind, self.x, self.y, self.series = fields, kind, x, y, series
        # Horizontal bars tempt a caller to put the measure on x.
        if x and x.column.is_numeric and len(y) == 1 and not y[0].column.is_numeric:
            self.x, self.y = y[0], [x]

    def complete(self, result_id: str) -> Chart:
        kind = self.kind
        if kind is None and (kind := self._kind_for_raw_numbers()) is None:
            self._choose_keys()
            self._choose_measures()
            kind = self._kind_for_summary()
        elif kind is Kind.HISTOGRAM:
            if self.x is None:
                self.x = self.y.pop(0) if self.y else next(iter(self._free_measures()), None)
        elif kind is Kind.SCATTER:
            self._choose_for_scatter()
        else:
            self._choose_keys()
            self._choose_measures()
        x, series = (field.name if field else None for field in (self.x, self.series))
        return Chart(result_id, kind, x, tuple(dict.fromkeys(field.name for field in self.y)), series)

    def _free(self) -> list[Field]:
        taken = {field.name for field in (self.x, *self.y, self.series) if field}
        return [field for field in self.fields if field.name not in taken]

    def _free_measures(self) -> list[Field]:
        return [field for field in self._free() if field.role is Role.MEASURE]

    def _free_keys(self) -> list[Field]:
        """Time first, then names before ids."""
        keys = [field for field in self._free() if field.role is not Role.MEASURE]
        varying = [field for field in keys if field.distinct > 1]
        return sorted(varying or keys, key=lambda field: (not field.is_time, field.role is Role.IDENTIFIER))

    def _kind_for_raw_numbers(self) -> Kind | None:
        """None if there is something to compare by: a label, a time, or a number that the rows are grouped by."""
        rows = len(self.fields[0].values)
        x = self.x or next(iter(self._free_keys() or self._free_measures()), None)
        keys = self._free_keys()
        is_ungrouped = len(keys) == 1 and not (self.x or self.series or identify_rows(keys[0])) and rows > MAX_BARS
        if is_ungrouped and sum(field.distinct > MAX_BARS for field in self.y + self._free_measures()) > 1:
            return Kind.SCATTER
        if rows == 1 or x is None or x.role is not Role.MEASURE:
            return None
        if len(self.fields) == 1:
            return Kind.HISTOGRAM
        if x.is_whole and x.distinct <= MAX_BARS and (self.series or identify_rows(x) or self._free_keys()):
            return None
        return Kind.SCATTER

    def _choose_for_scatter(self) -> None:
        if self.x is None:
            measures = self._free_measures()
            times = [field for field in self._free() if field.is_time]
            self.x = next(iter(measures if self.y or len(measures) > 1 else times + measures), None)
        self.y = self.y or self._free_measures()[:1]
        labels = [field for field in self._free() if field.role is Role.LABEL]
        if self.series is None and len(labels) == 1:
            names_points = identify_rows(labels[0]) and labels[0].distinct <= MAX_CATEGORIES
            self.series = labels[0] if names_points or 1 < labels[0].distinct <= MAX_SERIES else None

    def _choose_keys(self) -> None:
        if self.x is None:
            self._choose_x()
        if self.x is None or self.series or self.kind is Kind.PIE:
            return
        if self.kind is Kind.HEATMAP or not identify_rows(self.x):
            self.series = next((key for key in self._free_keys() if identify_rows(self.x, key)), None)

    def _choose_x(self) -> None:
        keys, measures = self._free_keys(), self._free_measures()
        given = [self.series] if self.series else []
        if len(self.fields[0].values) == 1 and len(self.y or measures) > 1:
            return
        # A number can be what the rows are grouped by, as in a count for each rating.
        numbers = measures[:1] if self.y else measures[:-1][:1]
        for candidates in (keys, keys + [number for number in numbers if number.is_whole or not keys]):
            # In a ranking the name matters, not the date that comes with it.
            ranked = any(measure.is_sorted for measure in self.y or measures)
            singles = [key for key in candidates if identify_rows(key, *given)]
            if singles and (given or self.kind is not Kind.HEATMAP):
                names = [key for key in singles if key.role is Role.LABEL and ranked and not singles[0].is_sorted]
                self.x = (names or singles)[0]
                return
            pair = next((pair for pair in combinations(candidates, 2) if identify_rows(*pair)), None)
            if pair and not given and self.kind is not Kind.PIE:
                self.x, self.series = _across_and_within(*pair)
                return
        self.x = next(iter(keys + numbers), None)

    def _choose_measures(self) -> None:
        if self.y:
            return
        measures = [field for field in self._free_measures() if field.present] or self._free_measures()
        if self.x is None:
            self.y = measures[:MAX_SERIES]
            return
        # The measure that the rows are ranked by is what the query is about.
        ranked = [field for field in measures if field.is_sorted and field.distinct > 1 and not self.x.is_time]
        if ranked:
            measures = [field for field in measures if field is ranked[0] or field.can_share_axis_with(ranked[0])]
            measures = measures if len(measures) <= _MEASURES_BY_DEFAULT else ranked
        if self.series or self.kind in (Kind.PIE, Kind.HEATMAP):
            self.y = (ranked or measures)[:1]
        elif all(field.can_share_axis_with(measures[0]) for field in measures):
            self.y = measures[:MAX_SERIES]
        else:
            self.y = measures[:_MEASURES_BY_DEFAULT]

    def _kind_for_summary(self) -> Kind:
        x, series = self.x, self.series
        if x is None or not self.y or not x.present:
            return Kind.BAR
        is_ranking = x.is_time and not x.is_sorted and self.y[0].is_sorted and self.y[0].distinct > 1
        if is_ranking or (series and not x.is_time and fills_little_of_grid(x, series)):
            return Kind.BAR
        is_trend = x.is_time and x.distinct > 3
        if series and len(self.y) == 1 and x.distinct <= MAX_CATEGORIES:
            crowded = series.distinct > MAX_SERIES or (not is_trend and x.distinct * series.distinct > MAX_BARS)
            if crowded:
                return Kind.HEATMAP
        return Kind.LINE if is_trend else Kind.BAR


def _across_and_within(first: Field, second: Field) -> tuple[Field, Field]:
    """Which of two keys runs along x, and which gets the colours."""
    if first.is_time and not second.is_time:
        return first, second
    if first.is_time or second.distinct > MAX_SERIES // 2:
        swap = second.distinct > first.distinct and not (not first.is_time and fills_little_of_grid(first, second))
        return (second, first) if swap else (first, second)
    return first, second
