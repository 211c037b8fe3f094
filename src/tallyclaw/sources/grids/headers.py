"""Which rows are a table's header, and the names that they give."""

import re
from collections import Counter
from collections.abc import Sequence

from tallyclaw.sources.grids.grid import Merge, Profile, Row
from tallyclaw.sources.values.kinds import Kind, kind_of
from tallyclaw.sources.values.numbers import CURRENCY, UNIT

DEEPEST_HEADER = 8
LONGEST_PREAMBLE = 200
_UNIT = re.compile(
    rf"[(\[].*[)\]]|(in )?({CURRENCY}|{UNIT}|%|#|no\.?|units?|count|'?000s?|s|t|K)( ?(m|k|bn|'?000s?))?", re.I
)
_KEY = re.compile(r"^#.|[:：]$")


def find_header(rows: Sequence[Row], profile: Profile, merges: Sequence[Merge]) -> tuple[int, int]:
    """Where it starts and ends. Both are the first row of data, if there is no header."""
    zone, anchor = _anchor(rows[:LONGEST_PREAMBLE], profile)
    if anchor is None:
        return zone, zone
    start, end = anchor, anchor + 1
    while end < zone and end - start < DEEPEST_HEADER and _goes_on(rows[start:end], rows[end], profile, merges):
        end += 1
    while start and end - start < DEEPEST_HEADER and _groups(rows[start - 1], rows[start:end], profile, merges):
        start -= 1
    return start, end


def _anchor(rows: Sequence[Row], profile: Profile) -> tuple[int, int | None]:
    """How many rows come before the data, and the one of them that is most like a header."""
    if len(profile.used) == 1:
        return _anchor_of_one_column(rows)
    wide = [at for at, row in enumerate(rows) if row.filled > 1] or [0]
    if not profile.typed:
        full = (at for at in wide if rows[at].filled >= 0.7 * profile.typical and not _is_fact(rows[at]))
        anchor = next(full, wide[0])
        return min(anchor + 2, len(rows) - 1), anchor
    data = [at for at, row in enumerate(rows) if profile.is_data(row)]
    # "Account, 12345" above the header looks like data too, but is narrower.
    full = (at for at in data if not _is_fact(rows[at]) and rows[at].filled > min(2, profile.typical - 1))
    zone = next(full, data[0] if data else len(rows))
    heads = [
        at
        for at, row in enumerate(rows[:zone])
        if profile.heads(row) and not _is_fact(row) and (row.filled > 1 or row.columns[0] > profile.used[0])
    ]
    if heads:
        anchor = max(heads, key=lambda at: (rows[at].filled, -at))
        return next((at for at in data if at > anchor), zone), anchor
    # A header may name only the columns of text.
    first = next((at for at in wide if not _is_fact(rows[at])), wide[0])
    is_header = first < zone and rows[first].is_wordy and Kind.PLACEHOLDER not in map(kind_of, rows[first].cells)
    return (zone, first) if is_header else (min(first, zone), None)


def _anchor_of_one_column(rows: Sequence[Row]) -> tuple[int, int | None]:
    kinds = [kind_of(row.text) for row in rows]
    if kinds[0].is_value:
        return 0, None
    if sum(kind.is_value for kind in kinds) > len(rows) / 2:
        words = next(at for at, kind in enumerate(kinds) if kind is not Kind.TEXT)
        return 0, max(words - 1, 0)
    return 0, next((at for at, row in enumerate(rows[:4]) if at and row.follows_gap and len(rows) > 2 * at), 0)


def _is_fact(row: Row) -> bool:
    """Such as `Report date:, 4 March`."""
    keys = [_KEY.search(cell) is not None for cell in row.cells if cell] if row.filled <= 2 else []
    return keys in ([True], [True, False])


def _goes_on(header: Sequence[Row], row: Row, profile: Profile, merges: Sequence[Merge]) -> bool:
    first = profile.used[0]
    if row.columns == [first] and header[-1].at(first):
        return False
    if any(merge.top <= header[-1].number < row.number <= merge.bottom for merge in merges):
        return True
    names = _used_names(header, profile, merges)
    unnamed = {column for column, name in names.items() if not name}
    if not profile.typed:
        return bool(unnamed - {first}) and unnamed <= {*row.columns} and not row.at(first)
    counts = Counter(names.values())
    shared = {column for column, name in names.items() if name and counts[name] > 1}
    if not profile.heads(row):
        # The columns of labels are often named lowest.
        is_wanted = bool(shared & {*row.columns} or (len(header) > 1 and unnamed & {*row.columns}))
        return is_wanted and not row.follows_gap and not {*row.columns} & {*profile.typed}
    if not row.is_wordy and first in profile.typed and kind_of(row.at(first)).is_value:
        return False
    cells = [cell for column in profile.typed if (cell := row.at(column))]
    return bool((unnamed | shared) & {*row.columns}) or len({*cells}) > 1 or _are_units(cells)


def _groups(row: Row, header: Sequence[Row], profile: Profile, merges: Sequence[Merge]) -> bool:
    """Whether the row above a header belongs to it, as 2025 does over Q1 and Q2, or is a title."""
    own = [merge for merge in merges if merge.top == row.number]
    if any(merge.bottom >= header[0].number for merge in own):
        return True
    is_indented = row.columns[0] > profile.used[0]
    is_wanted = len({*_used_names(header, profile, merges).values()} - {""}) < len(profile.used)
    if _is_fact(row):
        return False
    if row.filled > 1:
        return is_indented or (is_wanted and not header[0].follows_gap)
    is_centred_title = len(row.text) > (20 if header[0].follows_gap else 40)
    spans = bool(own) or (not header[0].follows_gap and (is_wanted or row.columns[0] < profile.used[-1]))
    return is_indented and spans and not is_centred_title


def _are_units(cells: Sequence[str]) -> bool:
    units = [cell for cell in cells if kind_of(cell) not in (Kind.EMPTY, Kind.PLACEHOLDER)]
    return bool(units) and all(map(_UNIT.fullmatch, units))


def units_row(header: Sequence[Row]) -> Row | None:
    """A row such as `, kg, $` under names that are whole without it."""
    if len(header) != 2 or not _are_units(header[1].cells):
        return None
    names = [header[0].at(column) for column in {*header[0].columns, *header[1].columns}]
    return header[1] if len({*names} - {""}) == len(names) else None


def _used_names(header: Sequence[Row], profile: Profile, merges: Sequence[Merge]) -> dict[int, str]:
    names = names_from(header, merges)
    return {column: names[column] if column < len(names) else "" for column in profile.used}


def names_from(header: Sequence[Row], merges: Sequence[Merge]) -> list[str]:
    """A name for each column: its cells from the top down, where a group's name counts for all of its columns."""
    width = max((len(row.cells) for row in header), default=0)
    parts: list[list[str]] = [[] for _ in range(width)]
    starts: set[int] = set()
    numbers = {row.number for row in header}
    spans = [
        merge for merge in merges if merge.top in numbers and (merge.right > merge.left or merge.bottom == merge.top)
    ]
    for at, row in enumerate(header):
        below = {column for lower in header[at + 1 :] for column in lower.columns}
        ends = {merge.left: merge.right for merge in spans if merge.top == row.number}
        starts |= {*row.columns}
        for column in row.columns:
            last = min(ends.get(column, column), width - 1)
            # With no merges to go by, a group reaches up to the next.
            while not ends and last in below and last + 1 in below and last + 1 not in starts:
                last += 1
            for covered in range(column, last + 1):
                parts[covered].append(" ".join(row.cells[column].split()))
    return [" ".join(dict.fromkeys(each)) for each in parts]
