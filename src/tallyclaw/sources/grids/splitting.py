"""Where one table of a grid ends and the next begins, across and down."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby

from tallyclaw.sources.grids.grid import Grid, Profile, Row, rows_from
from tallyclaw.sources.grids.totals import names_a_total

LOOKED_BACK = 200


def side_by_side(grid: Grid) -> list[Grid]:
    """An empty column parts two tables only if they differ in height, or repeat a header. Else it is a spacer."""
    wide = [row for row in grid.rows if row.filled > 1]
    used = sorted({column for row in wide[:LOOKED_BACK] + wide[-LOOKED_BACK:] for column in row.columns})
    strips = [[column for _, column in run] for _, run in groupby(enumerate(used), lambda each: each[1] - each[0])]
    for at in range(1, len(strips)):
        edge = strips[at][0]
        gap = edge - strips[at - 1][-1] - 1
        if (min(len(strips[at - 1]), len(strips[at])) < 2 and gap < 3) or any(row.at(edge - 1) for row in wide):
            continue
        left, right = _part(grid, 0, edge), _part(grid, edge, None)
        if _stand_apart(left.rows, right.rows if gap > 2 else _part(grid, edge, strips[at][-1] + 1).rows, gap):
            return [left, *side_by_side(right)]
    return [grid]


def _part(grid: Grid, start: int, end: int | None) -> Grid:
    def numbered(row: Row) -> list[tuple[int, list[str]]]:
        return [(0, [])] * row.follows_gap + [(row.number, [""] * start + row.cells[start:end])]

    return replace(grid, rows=rows_from(each for row in grid.rows for each in numbered(row)), separator="")


def _stand_apart(left: Sequence[Row], right: Sequence[Row], gap: int) -> bool:
    sides = [
        [row for row in side if row.filled > 1 and not any(map(names_a_total, row.cells))] for side in (left, right)
    ]
    if min(map(len, sides)) < 2:
        return False
    profiles = [Profile(side) for side in sides]
    has_headers = all(side[0].is_wordy or profile.heads(side[0]) for side, profile in zip(sides, profiles, strict=True))
    ends = [(side[0].number, side[-1].number) for side in sides]
    if gap > 1 and 2 * len(sides[1]) < len(sides[0]):
        return profiles[1].heads(sides[1][0])
    is_unbroken = all(side[-1].number - side[0].number < 1.25 * len(side) for side in sides)
    has_own_labels = len(profiles[1].typed) < len(profiles[1].used)
    return has_headers and (
        sides[0][0].text == sides[1][0].text or (ends[0] != ends[1] and is_unbroken and has_own_labels)
    )


def one_under_another(rows: Sequence[Row]) -> list[list[Row]]:
    """Each part starts with its titles, if it has any."""
    parts: list[list[Row]] = [[]]
    wide: list[Row] = []
    for at, row in enumerate(rows):
        if row.filled > 1:
            if wide and (row.follows_gap or rows[at - 1].filled == 1) and _begins_anew(wide, rows, at):
                titles = _titles_at_end_of(parts[-1], row)
                parts.append(titles)
                wide = []
            wide.append(row)
        parts[-1].append(row)
    return parts


def _begins_anew(wide: Sequence[Row], rows: Sequence[Row], at: int) -> bool:
    row, following = rows[at], rows[at + 1 : at + 8]
    if not row.is_wordy or len(wide) < 2 or not following or any(map(names_a_total, row.cells[:1])):
        return False
    before = Profile(wide[-LOOKED_BACK:])
    is_parted = row.follows_gap or any(each.follows_gap for each in rows[max(at - 3, 1) : at] if each.filled == 1)
    if before.typed and any(map(before.is_data, wide[-5:])):
        return before.heads(row) and (is_parted or before.fit(row)[1] > 1 or row.cells == wide[0].cells)
    # Rows of words alone may be the first of a stacked header, which the next row shows.
    if not is_parted or len(wide) < 3 or all(each.follows_gap for each in wide[1:]):
        return False
    after = Profile([row, *following])
    return (
        row.cells == wide[0].cells
        or bool(after.typed and (rows[at - 1].filled == 1 or (after.heads(row) and _are_full(wide, before))))
        or (not after.typed and len(after.used) == row.filled and after.used[-1] != before.used[-1])
    )


def _are_full(rows: Sequence[Row], profile: Profile) -> bool:
    return sum(row.filled == len(profile.used) for row in rows[-3:]) == 3


def _titles_at_end_of(part: list[Row], header: Row) -> list[Row]:
    """Takes them off it. Lone cells that cling to the table above, with a gap after them, are its notes."""
    start = len(part)
    while part[start - 1].filled == 1:
        start -= 1
    lone = range(start, len(part))
    start = next((at for at in lone if part[at].follows_gap), len(part) if header.follows_gap else start)
    titles = part[start:]
    del part[start:]
    return titles
