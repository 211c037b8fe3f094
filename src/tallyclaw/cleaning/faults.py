"""Finding what is wrong with a table. A step is safe only if no careful person would refuse it."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from tallyclaw.cleaning import steps
from tallyclaw.cleaning.cells import trimmed
from tallyclaw.cleaning.parsing import date_parser, examples_in, number_parser, parse, tally
from tallyclaw.cleaning.shapes import is_far, names_of
from tallyclaw.cleaning.sheet import Field, Sheet
from tallyclaw.cleaning.spellings import LONGEST_LABEL, holds_codes, merges_in
from tallyclaw.cleaning.steps import Fault, Step
from tallyclaw.cleaning.units import MEASURE, measure_parser, units_in
from tallyclaw.cleaning.wording import described, some
from tallyclaw.evidence.cells import is_quantity
from tallyclaw.query.findings import MOST_LABELS
from tallyclaw.sources.values.dates import spelled_moment
from tallyclaw.sources.values.kinds import is_placeholder
from tallyclaw.sources.values.numbers import is_code, spelled_number

MOST_APART = 5
"""Up to so many doubtful spellings of a column can be taken one by one."""
_NEVER_A_VALUE = re.compile(r"n/a|n\.a\.|null|#.*[a!?]|<na>|\\n|\(blank\)", re.IGNORECASE)
_GUESS = "A point would be taken to mark decimals, which is a guess."
_TRUTHS = {"yes": "Yes", "y": "Yes", "true": "Yes", "1": "Yes", "no": "No", "n": "No", "false": "No", "0": "No"}


@dataclass(frozen=True)
class Proposal:
    step: Step
    is_safe: bool = False
    caution: str = ""
    """What to know before taking it. It may quote cells."""

    def __str__(self) -> str:
        return f"{described(self.step)}. {self.caution}".strip()


Uses = dict[str, int]
"""A column's short texts, the commonest first, with how many cells have each."""
Finder = Callable[[Sheet, Field, Uses], Iterator[Proposal]]


def proposals(sheet: Sheet, fault: Fault | None = None, column: str | None = None) -> Iterator[Proposal]:
    """Each is found when it is asked for, so it sees what the caller has done about those before it."""
    only = sheet.field(column).sql if column else None
    finders = [finder for kind, finder in _OF_TEXT.items() if fault in (None, kind)]
    for key in [field.sql for field in sheet.fields if only in (None, field.sql)]:
        uses, counted_at = Uses(), None
        for finder in finders:
            if not (field := next(field for field in sheet.fields if field.sql == key)).is_text:
                break
            if counted_at != sheet.step:
                uses, counted_at = _uses(sheet, field), sheet.step
            yield from finder(sheet, field, uses)
    if not (fault or only):
        yield from _emptiness(sheet)
        yield from _duplicates(sheet)
    for field in [field for field in sheet.fields if fault in (None, "outliers") and only in (None, field.sql)]:
        yield from _outliers(sheet, field)


def _uses(sheet: Sheet, field: Field) -> Uses:
    sql = f"""
        SELECT {field.sql}, count(*) FROM cells WHERE length({field.sql}) <= {LONGEST_LABEL}
        GROUP BY 1 ORDER BY 2 DESC, length({field.sql}), 1 LIMIT {MOST_LABELS}
    """
    return Uses(sheet.run(sql))


def _spaces(sheet: Sheet, field: Field, _: Uses) -> Iterator[Proposal]:
    is_untidy = f"{field.sql} IS DISTINCT FROM {trimmed(field.sql)}"
    has_stray_spaces, has_lines = sheet.one(
        f"[bool_or({is_untidy}), bool_or({is_untidy} AND contains({field.sql}, chr(10)))]"
    )
    if has_stray_spaces:
        yield Proposal(steps.Trim(column=field.name), not has_lines, "Indented lines lose their indent." * has_lines)


def _placeholders(sheet: Sheet, field: Field, uses: Uses) -> Iterator[Proposal]:
    marks = sorted(text for text in uses if is_placeholder(text.strip()))
    if sure := [text for text in marks if _NEVER_A_VALUE.fullmatch(text.strip())]:
        yield Proposal(steps.Blank(column=field.name, values=tuple(sure)), is_safe=True)
    if others := [text for text in marks if text not in sure]:
        yield Proposal(steps.Blank(column=field.name, values=tuple(others)), caution="It may be a real answer.")


def _spellings(sheet: Sheet, field: Field, uses: Uses) -> Iterator[Proposal]:
    if len(uses) == MOST_LABELS:
        return
    merges = merges_in(field.name, uses, sheet.spellings.get(field.sql, ()))
    if merges.sure:
        yield Proposal(steps.Replace(column=field.name, values=merges.sure), is_safe=True)
    left = {merges.sure.get(text, text) for text in uses}
    if len(left) > 2 and all(text.lower() in _TRUTHS for text in left):
        values = {text: _TRUTHS[text.lower()] for text in sorted(left) if text not in _TRUTHS.values()}
        yield Proposal(steps.Replace(column=field.name, values=values))
        return
    groups = defaultdict[str, dict[str, str]](dict)
    for wrong, meant in merges.likely.items():
        groups[meant][wrong] = meant
    for values in groups.values() if len(groups) <= MOST_APART else [merges.likely]:
        yield Proposal(steps.Replace(column=field.name, values=values))


def _mostly(uses: Uses, looks_right: Callable[[str], object]) -> bool:
    """A glance at some of the texts, which spares most columns a pass over all of them."""
    texts = [text for text in [*uses][:: len(uses) // 200 + 1] if not is_placeholder(text.strip())]
    return sum(uses[text] for text in texts if looks_right(text.strip())) * 2 > sum(uses[text] for text in texts)


def _units(sheet: Sheet, field: Field, uses: Uses) -> Iterator[Proposal]:
    if holds_codes(field.name) or not _mostly(uses, MEASURE.match) or all(map(str.isdigit, uses)):
        return
    found = units_in(sheet, field)
    units = [unit for unit, _ in found.most_common() if unit]
    if not units or len({unit.measures for unit in units}) > 1 or found[None] > found.total() * 0.8:
        return
    if parser := measure_parser(sheet, field, units[0], sheet.reading.decimal):
        lost, examples = parse(sheet, parser)
        cautions = {
            _would_blank(examples): lost,
            f"Numbers with no unit would be taken as {units[0].symbol}.": found[None],
            _GUESS: parser.is_guess,
            # As in the flats 2D and 3D, or the sizes 32L and 34L.
            "The letters may be no unit.": len(units) == 1 and len(units[0].symbol) == 1,
        }
        step = steps.Units(column=field.name, to=units[0].symbol, decimal=parser.habits.decimal)
        if lost < found.total():
            yield _unless(step, cautions)


def _numbers(sheet: Sheet, field: Field, uses: Uses) -> Iterator[Proposal]:
    if holds_codes(field.name) or not is_quantity(field.name) or not _mostly(uses, spelled_number):
        return
    tally(sheet, field)
    column = examples_in(sheet, field.name)
    marks = {each.currency for each in column.numbers.values()} - {""}
    if len(marks) > 1 or any(map(is_code, column.texts)) or any(each.unit for each in column.numbers.values()):
        return
    if parser := number_parser(column, sheet.reading.decimal):
        lost, examples = parse(sheet, parser)
        step = steps.Convert(column=field.name, to="number", decimal=parser.habits.decimal)
        # Digits that a file or the user has typed as text may be text on purpose.
        is_plain = all(text.isdigit() for text in column.texts)
        are_ids = sum(text.isalnum() and not text.isalpha() for text in examples) > MOST_APART
        if not are_ids and not _is_in_doubt(sheet, field):
            yield _unless(step, {_would_blank(examples): lost, _GUESS: parser.is_guess, "They may be codes.": is_plain})


def _dates(sheet: Sheet, field: Field, uses: Uses) -> Iterator[Proposal]:
    if holds_codes(field.name) or not _mostly(uses, spelled_moment):
        return
    tally(sheet, field)
    if (parser := date_parser(examples_in(sheet, field.name), sheet.reading.dates)) and not parser.is_guess:
        lost, examples = parse(sheet, parser)
        yield _unless(
            steps.Convert(column=field.name, to="date", dates=parser.habits.dates), {_would_blank(examples): lost}
        )


def _is_in_doubt(sheet: Sheet, field: Field) -> bool:
    return any(doubt.column == field.name for doubt in sheet.table.doubts)


def _would_blank(examples: Sequence[str]) -> str:
    return f"{some(examples)} would become blank."


def _unless(step: Step, cautions: Mapping[str, object]) -> Proposal:
    held = [caution for caution, holds in cautions.items() if holds]
    return Proposal(step, not held, " ".join(held))


def _emptiness(sheet: Sheet) -> Iterator[Proposal]:
    if sheet.one(f"bool_or(list_bool_and([{', '.join(f'{field.sql} IS NULL' for field in sheet.fields)}]))"):
        yield Proposal(steps.DropBlanks(when="all"), is_safe=len(sheet.fields) > 1)
    counts = sheet.one(f"[{', '.join(f'count({field.sql})' for field in sheet.fields)}]")
    if any(counts) and (empty := [field.name for field, count in zip(sheet.fields, counts, strict=True) if not count]):
        yield Proposal(steps.DropColumns(columns=tuple(empty)), caution="No cell there has a value.")


def _duplicates(sheet: Sheet) -> Iterator[Proposal]:
    """Rows can agree by chance, as two sales of one coffee do, unless some column nearly tells them all apart."""
    distinct = sheet.distinct_rows()
    if distinct < sheet.one("count(*)"):
        is_telling = len(sheet.fields) > 1 and any(
            sheet.one(f"count(DISTINCT {field.sql})") * 2 > distinct for field in sheet.fields
        )
        is_chance = not is_telling or distinct * 2 < sheet.one("count(*)")
        yield _unless(steps.Duplicates(), {"No column tells rows apart, so they may agree by chance.": is_chance})
    key = sheet.fields[0]
    if holds_codes(key.name) and len(sheet.fields) > 1:
        [(keys, keyed)] = sheet.run(f"""
            SELECT count(DISTINCT {key.sql}), count({key.sql})
            FROM (SELECT DISTINCT {names_of(sheet.fields)} FROM cells)
        """)
        if keyed * 0.8 <= keys < keyed:
            yield Proposal(steps.Duplicates(columns=(key.name,)), caution="Such rows differ in other columns.")


def _outliers(sheet: Sheet, field: Field) -> Iterator[Proposal]:
    is_flagged = any(each.name == f"{field.name}_outlier" for each in sheet.fields)
    if not field.is_numeric or is_flagged or holds_codes(field.name) or not is_quantity(field.name):
        return
    far = sheet.run(f"""
        SELECT {field.sql}::VARCHAR FROM cells WHERE {is_far(sheet, field)}
        GROUP BY {field.sql} ORDER BY abs({field.sql}::DOUBLE) DESC, 1 LIMIT 4
    """)
    if far:
        yield Proposal(
            steps.Outliers(column=field.name), caution=f"Far from the rest: {some(text for (text,) in far)}."
        )


_OF_TEXT: dict[Fault, Finder] = {
    "spaces": _spaces,
    "blanks": _placeholders,
    "units": _units,
    "numbers": _numbers,
    "dates": _dates,
    "spellings": _spellings,
}
