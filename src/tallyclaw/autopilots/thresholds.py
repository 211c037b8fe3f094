"""The figures that a threshold means, and whether one has crossed it."""

from collections.abc import Callable, Sequence
from contextlib import suppress

from tallyclaw.autopilots.definition import OnThreshold
from tallyclaw.autopilots.figures import Figures, Series
from tallyclaw.autopilots.moves import counterpart
from tallyclaw.errors import UsageError
from tallyclaw.evidence.figures.words import spaced, words_of
from tallyclaw.replay.readings import ROWS_LOOKED_AT
from tallyclaw.wording import listed, quoted

Watched = tuple[Series, list[str]]
"""A measure, and some of its rows."""


def watched_by(threshold: OnThreshold, figures: Figures, earlier: Figures | None = None) -> Watched:
    """What it meant `earlier` is followed, though a model now calls it something else. Raises `UsageError`."""
    try:
        series, rows = _named(threshold.figure, figures) if threshold.figure.strip() else _the_only(figures)
    except UsageError:
        if not (earlier and (followed := _followed(threshold, figures, earlier))):
            raise
        series, rows = followed
    if series.is_cut and len(rows) != 1:
        raise UsageError(
            f"A threshold can watch {ROWS_LOOKED_AT:,} rows, each with a label of its own. "
            f"{quoted(series.name)} has more, or labels that repeat."
        )
    return series, rows


def is_beyond(threshold: OnThreshold, series: Series, row: str) -> bool:
    """To reach the value is not to pass it."""
    if row not in series.values:
        return False
    value = series.as_written(series.values[row])
    return value > threshold.value if threshold.direction == "above" else value < threshold.value


def crossings(threshold: OnThreshold, watched: Watched, earlier: Figures | None) -> list[str]:
    """The rows that are beyond it and were not, or were not there. The farthest comes first."""
    series, rows = watched
    old = counterpart(series, earlier) if earlier else None
    crossed = [
        row for row in rows if is_beyond(threshold, series, row) and not (old and is_beyond(threshold, old, row))
    ]
    return sorted(crossed, key=series.values.__getitem__, reverse=threshold.direction == "above")


def _followed(threshold: OnThreshold, figures: Figures, earlier: Figures) -> Watched | None:
    with suppress(UsageError):
        old, rows = watched_by(threshold, earlier)
        if (new := counterpart(old, figures)) and all(row in new.values for row in rows):
            return new, [*new.values] if len(rows) > 1 else rows
    return None


def _the_only(figures: Figures) -> Watched:
    every = [(each, row) for each in figures.series if each.kind == "cells" for row in each.values]
    in_the_text = [(each, row) for each in figures.series for row in dict.fromkeys(each.quoted) if row in each.values]
    for found in (every, in_the_text):
        if len(found) == 1:
            return found[0][0], [found[0][1]]
    raise UsageError(f"Say which figure the threshold is for. {_choices(figures)}")


def _named(typed: str, figures: Figures) -> Watched:
    """A measure's name alone means each of its rows."""
    wanted, name = _words(typed), quoted(typed)
    readings: Sequence[Callable[[Series, str], bool]] = (
        lambda series, row: typed.strip() == series.label(row),
        lambda series, row: typed.strip().casefold() == series.label(row).casefold(),
        lambda series, _: typed.strip().casefold() == series.name.casefold(),
        lambda series, row: wanted in (_words(series.name), _words(f"{series.name} {row}"), _words(row)),
        lambda series, row: series.kind == "cells" and wanted <= _words(series.label(row)),
        lambda series, row: wanted <= _words(series.label(row)),
        lambda series, row: series.kind == "cells" and wanted <= _words(series.label(row), *series.made_of),
    )
    for means in readings if wanted else readings[:3]:
        found = [(each, rows) for each in figures.series if (rows := [row for row in each.values if means(each, row)])]
        if len(found) > 1:
            labels = (quoted(each.label(rows[0]) if len(rows) == 1 else each.name) for each, rows in found)
            raise UsageError(f"{name} fits {listed(labels, 6)}. Say which of them the threshold is for.")
        if found:
            return found[0]
    # A list of what is out of stock may well be empty.
    if empty := [each for each in figures.series if each.keys and not each.values and wanted == _words(each.name)]:
        return empty[0], []
    raise UsageError(f"The answer has no figure {name}. {_choices(figures)}")


def _choices(figures: Figures) -> str:
    labels = [*figures.by_label()]
    return f"Its figures are {listed(map(quoted, labels), 8)}." if labels else "It has no figure at all."


def _words(*texts: str) -> frozenset[str]:
    return frozenset(words_of(spaced(" ".join(texts)))) - {"for", "of", "the"}
