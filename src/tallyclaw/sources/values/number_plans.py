"""A column of numbers: which decimal mark it has, and when it is no such column after all."""

import re
from dataclasses import replace

from tallyclaw.quoting import quote_text
from tallyclaw.sources.options import DecimalMark, Doubt
from tallyclaw.sources.values.numbers import Number, is_code, is_negative, number_sql, number_type
from tallyclaw.sources.values.plans import Examples, Habits, Plan
from tallyclaw.wording import listed, quoted

_MONEY = "price|amount|cost|total|revenue|sales|fee|tax|balance|salary|profit|betrag|preis|prix|montant|usd|eur|gbp"
_MARKS: tuple[DecimalMark, ...] = ("point", "comma")


def plan_of_numbers(column: Examples, habits: Habits, *, separator: str = "", is_forced: bool = False) -> Plan | None:
    numbers = column.numbers
    if not numbers or not (is_forced or len(numbers) + len(column.infinities) == len(set(column.texts))):
        return None
    if not is_forced and (objection := _objection(column)):
        return objection
    marks = [mark for mark in _MARKS if all(mark in number.readings for number in numbers.values())]
    if not marks and is_forced:
        marks = [habits.decimal or "point"]
    if not marks:
        one, other = (next(text for text in numbers if mark not in numbers[text].readings) for mark in _MARKS)
        return column.as_text(f"Kept {{}} as text: it mixes decimal marks ({quoted(one)} and {quoted(other)}).")
    example = next((text for text, number in numbers.items() if number.is_ambiguous), None)
    if len(marks) == 1:
        return replace(_plan(column, marks[0]), shows=Habits(decimal=None if column.decimal else marks[0]))
    if example is None:
        return _plan(column, "point") if is_forced else _with_dates_in_mind(column, _plan(column, "point"))
    if known := column.decimal or habits.decimal:
        return _plan(column, known)
    if separator == ";" or _looks_grouped_by_points(numbers):
        return _in_doubt(column, example)
    meaning = "a comma for thousands" if "," in example else "a decimal point"
    guess = f"Read {{}} with {meaning}, which is a guess; --decimal comma reads it the other way."
    plan = _plan(column, "point")
    return replace(plan, remarks=(guess, *(each for each in plan.remarks if "thousands" not in each)))


def _objection(column: Examples) -> Plan | None:
    numbers = column.numbers.values()
    is_whole = not any(number.readings.get("point", None) and number.readings["point"].places for number in numbers)
    if is_whole and any(map(is_code, column.texts)):
        return column.as_text()
    if column.is_named("phone|tel|telefon|mobile|fax|iban|account") and any(" " in text for text in column.texts):
        return column.as_text()
    # Under "(%)" or "(s.e.)", brackets around every figure are no minus.
    if (
        column.name.endswith(")")
        and all(text[0] + text[-1] == "()" for text in column.texts)
        and not column.is_named(_MONEY)
    ):
        return column.as_text()
    for noun, found in (
        ("currencies", {each.currency for each in numbers}),
        ("units", {each.unit for each in numbers}),
    ):
        if len(found - {""}) > 1:
            return column.as_text(f"Kept {{}} as text: it mixes {noun} ({listed(sorted(found - {''}))}).")
    return None


def _looks_grouped_by_points(numbers: dict[str, Number]) -> bool:
    """Whoever writes 2.000 for two would write 10.000 for ten, and not 10."""
    return any(re.search(r"\.[0-9][0-9]0\b", text) for text in numbers) and any("." not in text for text in numbers)


def _in_doubt(column: Examples, example: str) -> Plan:
    digits = re.sub(r"[^0-9.,]", "", example)
    as_thousands, as_fraction = re.sub(r"\D", "", digits), f"a little over {digits[:-4]}"
    point, comma = (as_fraction, as_thousands) if "." in digits else (as_thousands, as_fraction)
    question = (
        f'the {"point" if "." in digits else "comma"} in "{column.name}" could mark decimals or thousands ({example})'
    )
    doubt = Doubt(column.name, "decimal", question, (("point", point), ("comma", comma)))
    return column.in_doubt(doubt, _plan(column, "point").value, _plan(column, "comma").value)


def _plan(column: Examples, mark: DecimalMark) -> Plan:
    spelled = {text: number for text, number in column.numbers.items() if mark in number.readings}
    if not spelled:
        return column.as_text()
    numbers = list(spelled.values())
    kind = "DOUBLE" if column.infinities else number_type(numbers, mark, is_money=column.is_named(_MONEY))
    value = number_sql(column.tidied, numbers, mark, kind)
    if column.infinities:
        endless = ", ".join(map(quote_text, column.infinities))
        value = f"CASE WHEN {column.tidied} IN ({endless}) THEN {column.tidied}::DOUBLE ELSE {value} END"
    return column.typed(kind, value, _remarks(numbers, mark))


def _remarks(numbers: list[Number], mark: DecimalMark) -> list[str]:
    unit = next((each.currency or each.unit for each in numbers if each.currency or each.unit), "")
    percents = {each.is_percent for each in numbers}
    grouping = {each.readings[mark].grouping for each in numbers} & {",", "."}
    said = {
        "Read {} with a decimal comma.": mark == "comma" and any(each.readings[mark].places for each in numbers),
        f"Read {{}} with a {'comma' if mark == 'point' else 'point'} for thousands.": bool(grouping),
        f"Read {{}} as numbers, in {unit}.": bool(unit),
        "Read percents in {} as fractions: 12% is 0.12.": True in percents,
        "Only some cells of {} have a percent sign; the others are taken as they are.": len(percents) > 1,
        "Read brackets or a trailing minus in {} as negative.": any(
            is_negative("", each.after.replace(")", "(")) for each in numbers
        ),
    }
    return [remark for remark, holds in said.items() if holds]


def _with_dates_in_mind(column: Examples, plan: Plan) -> Plan:
    if not column.is_named("date|datum|fecha|日期") or column.is_named("to.date|per|key|id"):
        return plan
    spellings = (r"(19|20)\d\d(0[1-9]|1[0-2])(0[1-9]|[12]\d|3[01])", r"[2-5]\d{4}(\.\d+)?")
    is_dates = any(all(re.fullmatch(spelling, text) for text in column.texts) for spelling in spellings)
    return plan_of_numbered_days(column) if is_dates else plan


def plan_of_numbered_days(column: Examples) -> Plan:
    """20250304, or a spreadsheet's count of days since 1899."""
    cell = column.tidied
    if all(len(text) == 8 and text.isdigit() for text in column.numbers):
        value = f"CASE WHEN length({cell}) = 8 THEN try_strptime({cell}, '%Y%m%d')::DATE END"
        return column.typed("DATE", value, ["Read {} as dates: year, month and day."])
    kind = "DATE" if all(text.isdigit() for text in column.numbers) else "TIMESTAMP"
    days = f"TRY_CAST({cell} AS DOUBLE)"
    fits = f"{days} BETWEEN 61 AND 80000" + f" AND {days} % 1 = 0" * (kind == "DATE")
    value = f"CASE WHEN {fits} THEN (TIMESTAMP '1899-12-30' + to_seconds(round({days} * 86400)))::{kind} END"
    return column.typed(
        kind, value, ["Read the numbers in {} as a spreadsheet's dates; --type COLUMN=number does not."]
    )
