"""Carrying out the steps that change the cells of one column."""

import re
from dataclasses import replace
from decimal import Decimal

from tallyclaw.cleaning.parsing import Parser, date_parser, examples_in, number_parser, parse, tally
from tallyclaw.cleaning.sheet import Field, Sheet
from tallyclaw.cleaning.steps import Blank, Case, CellStep, Convert, Fill, Replace, Trim, Units
from tallyclaw.cleaning.units import UNITS, measure_parser, named_with, scaled, unit_as_read, units_in
from tallyclaw.cleaning.wording import shown, some
from tallyclaw.quoting import quote_text
from tallyclaw.sources.values.number_plans import plan_of_numbered_days
from tallyclaw.sources.values.plans import Examples

_NUMBER = re.compile(r"[-+]?([0-9]+\.?[0-9]*|\.[0-9]+)(e[-+]?[0-9]{1,3})?")


def change_cells(sheet: Sheet, step: CellStep) -> None:
    field = sheet.field(step.column)
    match step:
        case Trim() if field.is_text:
            sheet.rewrite(field, trimmed(field.sql))
        case Case() if field.is_text:
            sheet.rewrite(field, _in_title_case(field.sql) if step.to == "title" else f"{step.to}({field.sql})")
        case Blank():
            sheet.translate(field, {cell: None for cell, _ in _as_held(sheet, field, dict.fromkeys(step.values, ""))})
        case Replace():
            _replace(sheet, field, step)
        case Convert():
            _convert(sheet, field, step)
        case Units():
            _to_one_unit(sheet, field, step)
        case Fill():
            _fill(sheet, field, step)


def trimmed(cell: str) -> str:
    """Line breaks inside a text stay, and so do the joiners that Persian and emoji need."""
    visible = rf"regexp_replace({cell}, '[\x{{200b}}\x{{2060}}\x{{feff}}\x{{ad}}]', '', 'g')"
    spaced = rf"regexp_replace({visible}, '[\t\p{{Zs}}]{{2,}}|[\t\x{{a0}}]', ' ', 'g')"
    tidy = rf"nullif(regexp_replace({spaced}, '^[\s\p{{Zs}}]+|[\s\p{{Zs}}]+$', '', 'g'), '')"
    # Most cells are plain words with single spaces, which one match can tell.
    return f"CASE WHEN regexp_full_match({cell}, '[!-~]+( [!-~]+)*') THEN {cell} ELSE {tidy} END"


def _in_title_case(cell: str) -> str:
    words = rf"regexp_extract_all({cell}, '[\pL\pM\pN]+([''’]s\b)?|[^\pL\pM\pN]+')"
    return f"array_to_string(list_transform({words}, lambda word: upper(word[1]) || lower(word[2:])), '')"


def _as_held(sheet: Sheet, field: Field, values: dict[str, str]) -> list[tuple[str, str]]:
    """The cells that are meant, as the column spells them: -999 is `-999.00` among prices."""
    if field.is_text:
        return [*values.items()]
    fitting = {old: new for old, new in values.items() if _fits(sheet, field, old)}
    return [(sheet.run(f"SELECT ?::{field.type}::VARCHAR", old)[0][0], new) for old, new in fitting.items()]


def _fits(sheet: Sheet, field: Field, value: str) -> bool:
    """Exactly: a cast alone would round 2.5 into a column of whole numbers."""
    if field.is_numeric and not _NUMBER.fullmatch(value):
        return False
    [(cast,)] = sheet.run(f"SELECT TRY_CAST(?::VARCHAR AS {field.type})::VARCHAR", value)
    return cast is not None and (not field.is_numeric or field.type == "DOUBLE" or Decimal(cast) == Decimal(value))


def _able_to_hold(sheet: Sheet, field: Field, value: str) -> Field:
    if _fits(sheet, field, value):
        return field
    if field.is_numeric and _NUMBER.fullmatch(value):
        sheet.run(f"ALTER TABLE cells ALTER {field.sql} TYPE DOUBLE")
        sheet.swap(field, wider := replace(field, type="DOUBLE"))
        return wider
    holds = "numbers" if field.is_numeric else "dates such as 2025-03-04" if field.is_temporal else field.type
    raise sheet.refusal(
        f'"{field.name}" holds {holds}, so that value cannot go in it. Convert the column to text first.'
    )


def _replace(sheet: Sheet, field: Field, step: Replace) -> None:
    for _, new in [] if field.is_text else _as_held(sheet, field, step.values):
        field = _able_to_hold(sheet, field, new)
    sheet.translate(field, dict(_as_held(sheet, field, step.values)))
    sheet.spellings[field.sql] = sheet.spellings.get(field.sql, set()) - {*step.values} | {*step.values.values()}


def _convert(sheet: Sheet, field: Field, step: Convert) -> None:
    if {"number": field.is_numeric, "date": field.is_temporal, "text": field.is_text}[step.to]:
        return
    if step.to == "text":
        sheet.retype(field, f"{field.sql}::VARCHAR")
        return
    tally(sheet, field)
    examples = examples_in(sheet, field.name)
    if step.to == "number":
        if len(marks := {each.currency or each.unit for each in examples.numbers.values()} - {""}) > 1:
            raise sheet.refusal(f'"{field.name}" mixes units or currencies, so bare numbers would not compare.')
        sheet.warnings += [f"The numbers in {shown(field.name)} are in {shown(mark)}." for mark in marks]
        _read_with(sheet, field, number_parser(examples, step.decimal or sheet.reading.decimal), "a number")
    elif (
        parser := date_parser(examples, step.dates or sheet.reading.dates) or _day_numbers(examples, field)
    ) and parser.is_guess:
        raise sheet.refusal(f'The dates in "{field.name}" could be day-first (dmy) or month-first (mdy). Say which.')
    else:
        _read_with(sheet, field, parser, "a date")


def _day_numbers(examples: Examples, field: Field) -> Parser | None:
    if not field.is_numeric:
        return None
    plan = plan_of_numbered_days(examples)
    return Parser(plan.value, plan.shows)


def _read_with(sheet: Sheet, field: Field, parser: Parser | None, noun: str) -> Field:
    if not (cells := sheet.one(f"count({field.sql})")):
        return field
    lost, examples = parse(sheet, parser) if parser else (cells, [])
    if not parser or lost == cells:
        raise sheet.refusal(f'No cell of "{field.name}" is {noun}.')
    if lost:
        sheet.warnings.append(f"In {shown(field.name)}, what is not {noun} is now blank: {some(examples)}.")
    if parser.is_guess:
        sheet.warnings.append(f"In {shown(field.name)}, a point is taken to mark decimals and a comma thousands.")
    return sheet.retype(field, "value", f"LEFT JOIN parsed ON {field.sql}::VARCHAR = cell")


def _to_one_unit(sheet: Sheet, field: Field, step: Units) -> None:
    if not (to := UNITS.get(step.to.lower())):
        known = ", ".join(dict.fromkeys(unit.symbol for unit in UNITS.values()))
        raise sheet.refusal(f'There is no unit "{step.to}". The units are {known}.')
    bare = f"Numbers with no unit in {shown(field.name)} are taken to be in {to.symbol}."
    if field.is_text:
        sheet.warnings += [bare] * (None in units_in(sheet, field))
        parser = measure_parser(sheet, field, to, step.decimal or sheet.reading.decimal)
        field = _read_with(sheet, field, parser, f"a measure of {to.measures}")
    else:
        last_word = re.findall(r"(?<=[_(\[])[^\W_]+(?=[)\]]?$)", field.name.lower())
        written = unit_as_read(sheet, field) or next((word for word in last_word if word in UNITS), None)
        unit = UNITS.get(written.lower()) if written else to
        if not field.is_numeric or not unit or unit.measures != to.measures:
            raise sheet.refusal(
                f'"{field.name}" is not in one unit of {to.measures}, so it cannot be put in {to.symbol}.'
            )
        sheet.warnings += [bare] * (not written)
        field = sheet.retype(field, scaled(field.sql, str(unit.size), to)) if unit != to else field
    if (name := named_with(field.name, to)) != field.name:
        sheet.rename(field, name)


def _fill(sheet: Sheet, field: Field, step: Fill) -> None:
    if (step.value is None) == (step.using is None):
        raise sheet.refusal('A fill takes either "value" or "using".')
    if step.using == "previous":
        sheet.rewrite(field, f"last_value({field.sql} IGNORE NULLS) OVER (ORDER BY place)")
        return
    value = step.value
    if step.using == "commonest":
        found = sheet.run(f"""
            SELECT {field.sql}::VARCHAR FROM cells WHERE {field.sql} IS NOT NULL
            GROUP BY {field.sql} ORDER BY count(*) DESC, {field.sql} LIMIT 1
        """)
        value = found[0][0] if found else None
    elif step.using:
        if not field.is_numeric:
            raise sheet.refusal(f'"{field.name}" does not hold numbers, so it has no {step.using}.')
        middle = f"{step.using}({field.sql}::DOUBLE) FILTER (isfinite({field.sql}::DOUBLE))"
        rounded = f"{middle}::{field.type}" if field.type.startswith("DECIMAL") else f"printf('%.10g', {middle})"
        value = sheet.one(f"({rounded})::VARCHAR")
    if value is not None and sheet.one(f"count(*) > count({field.sql})"):
        field = _able_to_hold(sheet, field, value)
        sheet.rewrite(field, f"coalesce({field.sql}, {quote_text(value)}::{field.type})")
