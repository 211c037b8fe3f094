"""Arithmetic that the words announce, on figures that are already verified."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from itertools import combinations, permutations

from tallyclaw.evidence.figures import vocabulary
from tallyclaw.evidence.figures.figure import Binding
from tallyclaw.evidence.figures.matching import Quote
from tallyclaw.evidence.figures.numerals import Numeral
from tallyclaw.evidence.figures.prose import Prose
from tallyclaw.evidence.figures.subjects import Setting

MOST_OPERANDS = 10


@dataclass(frozen=True)
class Operand:
    numeral: Numeral
    quote: Quote

    @property
    def column(self) -> tuple[str, str | None]:
        return self.quote.sheet.result.id, self.quote.binding.column

    @property
    def row(self) -> tuple[str, int | None]:
        return self.quote.sheet.result.id, self.quote.binding.row


def derive(prose: Prose, figure: Numeral, figures: Sequence[Numeral], quotes: Mapping[Numeral, Quote]) -> Quote | None:
    operands = _operands(prose, figure, quotes)
    if len(operands) < 2:
        return None
    setting = operands[0].quote.sheet.setting(figure, figures)
    words = _announcement(setting)
    for formula, taken in _announced(figure, words, operands):
        # A careful writer works from the exact cells, a quick one from the figures as they are rounded.
        for values in ([each.quote.value for each in taken], [each.numeral.value for each in taken]):
            value = worked_out(formula, values)
            if value is not None and _is_written(figure, value, words) and _is_about(setting, words, formula, taken):
                starts = tuple(each.numeral.start for each in taken)
                return Quote(taken[0].quote.sheet, value, Binding(figure.format, formula=formula, operands=starts))
    return None


def _operands(prose: Prose, figure: Numeral, quotes: Mapping[Numeral, Quote]) -> list[Operand]:
    sentence = prose.sentence_of(figure)
    near = [each for each in quotes if 0 <= sentence.passage - prose.sentence_of(each).passage <= 1]
    near.sort(key=lambda each: abs(each.start - figure.start))
    return [Operand(each, quotes[each]) for each in near[:MOST_OPERANDS]]


def _announcement(setting: Setting) -> str:
    sentence, folded = setting.sentence, setting.prose.folded
    if sentence.header is not None:
        return " ".join(span.of(folded) for span in (sentence.row[0], sentence.header, sentence))
    earlier = setting.figures_between(0, setting.clause.start)
    start = setting.clause_of(earlier[-1]).end if earlier else sentence.start
    return folded[start : min(setting.clause.end + 5, sentence.end)]


def _announced(figure: Numeral, words: str, operands: Sequence[Operand]) -> Iterator[tuple[str, Sequence[Operand]]]:
    changes = figure.is_signed or any(
        each.search(words) for each in (vocabulary.MORE, vocabulary.LESS, vocabulary.DIFFERENCE)
    )
    for pair in permutations(operands, 2):
        first, second = pair
        is_alike = first.numeral.is_percent == second.numeral.is_percent and (
            first.column == second.column or first.row == second.row or first.column[0] != second.column[0]
        )
        if is_alike and changes and figure.unit != "times" and figure.is_percent == first.numeral.is_percent:
            yield "difference", pair
        if is_alike and figure.unit == "percent" and changes:
            yield "change", pair
        if figure.unit == "percent" and is_alike and (vocabulary.SHARE.search(words) or "(" in words):
            yield "share", pair
        if figure.unit == "times" or (not figure.is_percent and vocabulary.RATIO.search(words)):
            yield "ratio", pair
    if vocabulary.TOGETHER.search(words) and figure.unit != "times":
        alike = [each for each in operands if each.numeral.is_percent == figure.is_percent]
        for size in range(2, len(alike) + 1):
            for group in combinations(alike, size):
                cells = {(each.column, each.row) for each in group}
                if len(cells) == size and 1 in (
                    len({each.column for each in group}),
                    len({each.row for each in group}),
                ):
                    yield "sum", group


def worked_out(formula: str, values: Sequence[Decimal]) -> Decimal | None:
    first, second = values[:2]
    if formula == "sum":
        return sum(values, Decimal(0))
    if formula == "difference":
        return first - second
    if not second or first == second or (formula == "share" and first > second):
        return None
    return {"ratio": first / second, "share": first / second * 100, "change": (first - second) / abs(second) * 100}[
        formula
    ]


def _is_written(figure: Numeral, value: Decimal, words: str) -> bool:
    if figure.is_signed:
        return figure.stands_for(value)
    return figure.stands_for(abs(value)) and (value >= 0 or bool(vocabulary.LESS.search(words)))


def _is_about(setting: Setting, words: str, formula: str, taken: Sequence[Operand]) -> bool:
    """The rows and the column that the sentence names must be the operands', the right way round."""
    first, second, sheet = taken[0], taken[1], taken[0].quote.sheet
    setting = sheet.setting(setting.figure, setting.figures)
    if first.column == second.column:
        measure = next((each for each in sheet.measures.values() if each.name == first.column[1]), None)
        wording = sheet.wording(setting)
        if measure and any(wording.names_only(rival, measure) for rival in sheet.measures.values()):
            return False
    named = _rows_named(setting, first)
    rows = [each.row for each in taken]
    if formula == "sum":
        return not named or len(named) < 2 or set(named) == set(rows) or len(set(rows)) == 1
    if named and first.column == second.column and not set(rows) >= set(named[-2:]) and not set(named) >= set(rows):
        return False
    if formula not in ("difference", "change") or setting.figure.is_signed:
        return True
    rises, falls = bool(vocabulary.MORE.search(words)), bool(vocabulary.LESS.search(words))
    if rises == falls:
        return True
    return (first.quote.value > second.quote.value) == rises and _subject(setting, named, first, second) is not second


def _rows_named(setting: Setting, operand: Operand) -> list[tuple[str, int | None]]:
    sheet = operand.quote.sheet
    named = [
        (mention.start, rows[0])
        for dimension in sheet.dimensions
        for mention in dimension.mentions
        if setting.sentence.holds(mention)
        and len(rows := [row for row, key in enumerate(dimension.keys) if key in mention.keys]) == 1
    ]
    return [(sheet.result.id, row) for row in dict.fromkeys(row for _, row in sorted(named))]


def _subject(setting: Setting, named: Sequence[tuple[str, int | None]], *pair: Operand) -> Operand | None:
    """The operand that is said to be more, or less, than the other."""
    folded = setting.prose.folded
    for operand, other in (pair, pair[::-1]):
        before = folded[setting.prose.sentence_of(operand.numeral).start : operand.numeral.whole.start]
        if before.rstrip().endswith(("from", "von")):
            return other
    is_against = any(clause.compares and clause.start >= setting.clause.start for clause in setting.clauses)
    following = folded[setting.figure.whole.end :].lstrip()
    is_against |= any(direction.match(following) for direction in (vocabulary.MORE, vocabulary.LESS))
    if pair[0].row == pair[1].row or not named or not (is_against or len(named) == 1):
        return None
    return next((each for each in pair if each.row == named[0]), None)
