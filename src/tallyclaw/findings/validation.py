"""Puts a claim through the checks that a sceptic would make. Each one runs on the rows, or says why it could not."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from tallyclaw.evidence.cells import show_cell
from tallyclaw.evidence.freshness import with_inputs
from tallyclaw.evidence.passages import Passage, as_label, as_number
from tallyclaw.evidence.record import Evidence
from tallyclaw.evidence.results import Result
from tallyclaw.findings.estimates import ALPHA, Estimate, Numbers, difference_of, mean_of, pooled, slope_of
from tallyclaw.findings.ledger import Check
from tallyclaw.findings.samples import NotPlain, Sample, sample_of
from tallyclaw.findings.tables import duplicates_in, leaks_into
from tallyclaw.query.findings import FAR
from tallyclaw.threads import checkpoint
from tallyclaw.wording import counted

ENOUGH_ROWS = 30
_ON_THE_ROWS = "second route", "sample size", "interval", "segments", "outliers", "many comparisons"


def validate(claim: Passage, evidence: Evidence, *, target: str | None = None, tried: int = 1) -> list[Check]:
    """`tried` counts the claims that the chat has tested, this one included."""
    known = {each.id: each for each in evidence.results()}
    cited = [figure for figure in claim.figures if figure.binding and figure.binding.column]
    result = known[(cited[0].result_id if cited else None) or claim.result_ids[-1]]
    bindings = [each.binding for each in cited if each.binding and each.result_id == result.id]
    try:
        sample = sample_of(result, bindings[0].column if bindings else None, evidence)
        checks = [*_on_the_rows(result, sample, [each.row or 0 for each in bindings], tried)]
    except NotPlain as reason:
        checks = [_not_run(_ON_THE_ROWS, str(reason))]
    inputs = with_inputs(claim.result_ids, known)
    checks += (Check(name="query", verdict="warning", detail=text) for each in inputs for text in each.warnings)
    names = dict.fromkeys(read.name for each in inputs for read in each.reads if read.kind == "source")
    tables = [*map(evidence.catalog.table, names)]
    checks += (duplicates_in(table, evidence.catalog) for table in tables)
    having = [each for each in tables if target and each.find_column(target)]
    return checks + [leaks_into(target, table, evidence.catalog) for table in having or tables[:1] if target]


@dataclass(frozen=True)
class _Question:
    """What the claim comes down to: one number that can be estimated on any part of the rows."""

    words: str
    rows: Numbers
    """Which of the sample's it is about."""
    on: Callable[[Numbers], Estimate | None]
    fewest: int
    choices: int = 0
    """How many such comparisons there were to pick from. None for a plain mean."""


def _on_the_rows(result: Result, sample: Sample, cited: Sequence[int], tried: int) -> Iterator[Check]:
    values: Numbers = sample.rows["measure"].to_numpy(zero_copy_only=False)
    groups, labels = _groups(sample.rows, [f"key {at}" for at in range(len(sample.keys))])
    shown = {tuple(_key(row[at]) for at in sample.keys): row[sample.column] for row in result.rows(2000)}
    yield _second_route(sample, values, groups, labels, shown)
    if sample.statistic in ("count", "sum"):
        yield _not_run(_ON_THE_ROWS[1:], f"a {sample.statistic} of all rows is no estimate")
        return
    named = [labels.index(key) for at in dict.fromkeys(cited) if (key := [*shown][at]) in labels]
    question = _question(sample, values, groups, labels, named)
    is_enough = question.fewest >= ENOUGH_ROWS
    size = f"The smallest group that it rests on has {question.fewest:,} rows."
    yield Check(name="sample size", verdict="passed" if is_enough else "warning", detail=size)
    if (whole := question.on(question.rows)) is None:
        yield _not_run(_ON_THE_ROWS[2:], "there are too few rows")
        return
    yield _interval(question, whole)
    yield _without_outliers(question, whole, values)
    if question.choices:
        yield _in_segments(question, whole, sample)
        corrected = min(whole.p * (count := question.choices * tried), 1)
        detail = f"Corrected for {counted(count, 'comparison')} (Bonferroni), {_p(corrected)}."
        yield Check(name="many comparisons", verdict="passed" if corrected < ALPHA else "warning", detail=detail)


def _not_run(names: Sequence[str], reason: str) -> Check:
    return Check(name=", ".join(names), verdict="not_run", detail=f"Not run: {reason}.")


def _key(cell: Any) -> Any:
    return float(number) if not isinstance(cell, str) and (number := as_number(cell)) is not None else cell


def _groups(rows: Any, names: Sequence[str]) -> tuple[Numbers, list[tuple[Any, ...]]]:
    """A number for each row's group, and each group's labels."""
    numbers = np.zeros(len(rows), np.int64)
    for name in names:
        coded = rows[name].combine_chunks().dictionary_encode(null_encoding="encode")
        numbers = np.unique(numbers * len(coded.dictionary) + coded.indices.to_numpy(), return_inverse=True)[1]
    firsts = rows.select(names).take(np.unique(numbers, return_index=True)[1]).to_pylist() if names else [{}]
    return numbers.astype(float), [tuple(map(_key, row.values())) for row in firsts]


def _second_route(sample: Sample, values: Numbers, groups: Numbers, labels: list[Any], shown: dict[Any, Any]) -> Check:
    """NumPy over the rows, where the result came from the database's own grouping."""
    along = sample.rows["along"].to_numpy(zero_copy_only=False) if sample.statistic == "correlation" else values
    places = {label: at for at, label in enumerate(labels)}
    for key, cell in [*shown.items()][:50]:
        checkpoint()
        own = (groups == places.get(key, -1)) & ~np.isnan(values) & ~np.isnan(along)
        if cell is None or not math.isfinite(cell):
            continue
        if sample.statistic == "correlation":
            again = slope.effect if (slope := slope_of(values[own], along[own])) else float(cell)
        else:
            route: Any = {"mean": np.mean, "median": np.median}.get(sample.statistic, math.fsum)
            again = float(route(values[own])) if own.any() else 0
        # The median of decimals is cut to their places.
        slack = 0.5 * 10.0**-sample.places if sample.places is not None else 0.01 * (sample.statistic == "median")
        if not math.isclose(again, cell, rel_tol=1e-6, abs_tol=slack + 1e-9):
            detail = f"Worked out again from the rows, {show_cell(cell)} comes to {show_cell(again)}."
            return Check(name="second route", verdict="blocker", detail=detail)
    return Check(name="second route", verdict="passed", detail="Worked out again from the rows, it comes to the same.")


def _question(sample: Sample, values: Numbers, groups: Numbers, labels: list[Any], named: list[int]) -> _Question:
    known = np.isfinite(values)
    if sample.statistic == "correlation":
        along = sample.rows["along"].to_numpy(zero_copy_only=False)
        rows = known & np.isfinite(along) & (groups == (named or [0])[0])
        return _Question(
            "The slope", rows, lambda part: slope_of(values[part], along[part]), int(rows.sum()), len(labels)
        )
    if len(labels) < 2:
        return _Question("The mean", known, lambda part: mean_of(values[part]), int(known.sum()))
    counts = np.bincount(groups[known].astype(int), minlength=len(labels))
    means = np.bincount(groups[known].astype(int), values[known], len(labels)) / np.where(counts, counts, np.nan)
    first, *second = named[:2] or (int(np.nanargmax(means)), int(np.nanargmin(means))) if counts.any() else (0, 1)
    rows, is_first = known & (np.isin(groups, [first, *second]) | (not second)), groups == first
    one, other = (
        " / ".join(as_label(cell, "") for cell in labels[at]) if at >= 0 else "the rest"
        for at in (first, *second, -1)[:2]
    )
    return _Question(
        f"The mean of {one} less that of {other}",
        rows,
        lambda part: difference_of(values[part], is_first[part].astype(float)),
        int(min((rows & is_first).sum(), (rows & ~is_first).sum())),
        math.comb(len(labels), 2),
    )


def _interval(question: _Question, whole: Estimate) -> Check:
    low, high = map(show_cell, whole.interval)
    detail = f"{question.words} is {show_cell(whole.value)}, with a 95% interval of {low} to {high}."
    if not question.choices:
        return Check(name="interval", verdict="passed", detail=detail)
    effect = f"{'r' if question.words == 'The slope' else 'd'} = {whole.effect:.2f}"
    is_clear = whole.p < ALPHA and abs(whole.effect) >= 0.1
    remark = "" if is_clear else " That could be chance." if whole.p >= ALPHA else " That is too small to matter much."
    return Check(
        name="interval", verdict="passed" if is_clear else "warning", detail=f"{detail} Effect size: {effect}.{remark}"
    )


def _without_outliers(question: _Question, whole: Estimate, values: Numbers) -> Check:
    low, high = np.percentile(values[question.rows], [25, 75])
    is_usual = np.abs(values - (low + high) / 2) <= (FAR + 0.5) * (high - low) if high > low else question.rows
    dropped, trimmed = int((question.rows & ~is_usual).sum()), question.on(question.rows & is_usual)
    if not (dropped and trimmed):
        return Check(name="outliers", verdict="passed", detail="It has no outliers.")
    holds = abs(trimmed.value - whole.value) <= abs(whole.value) * (0.5 if question.choices else 0.2)
    detail = f"Without {dropped:,} outlying rows, {show_cell(whole.value)} becomes {show_cell(trimmed.value)}."
    return Check(name="outliers", verdict="passed" if holds else "warning", detail=detail)


def _in_segments(question: _Question, whole: Estimate, sample: Sample) -> Check:
    if not sample.splits:
        return Check(name="segments", verdict="not_run", detail="Not run: no other column has few enough values.")
    exceptions: list[str] = []
    for number, name in enumerate(sample.splits):
        checkpoint()
        segments, labels = _groups(sample.rows, [f"split {number}"])
        parts = {
            label: each for at, (label,) in enumerate(labels) if (each := question.on(question.rows & (segments == at)))
        }
        if len(parts) < 2:
            continue
        against = {label: each for label, each in parts.items() if each.value * whole.value < 0}
        within, bar = pooled([*parts.values()]), ALPHA / len(sample.splits)
        is_everywhere = len(against) == len(parts) and whole.p < ALPHA and abs(within.value) > within.error / 2
        if within.value * whole.value < 0 and (within.p < bar or is_everywhere):
            overall, inside = show_cell(whole.value), show_cell(within.value)
            detail = f"It reverses within {name} (Simpson's paradox). "
            detail += f"{question.words} is {overall}, but {inside} like for like."
            return Check(
                name="segments",
                verdict="blocker" if whole.p < ALPHA or len(against) == len(parts) else "warning",
                detail=detail,
            )
        exceptions += (
            f"{name} is {as_label(label, name)}" for label, each in against.items() if each.p < bar / len(parts)
        )
    if exceptions:
        return Check(
            name="segments", verdict="warning", detail=f"It is the other way round where {' or '.join(exceptions[:4])}."
        )
    return Check(name="segments", verdict="passed", detail=f"It does not reverse within {', '.join(sample.splits)}.")


def _p(value: float) -> str:
    return "p < 0.001" if value < 0.001 else f"p = {value:.3f}"
