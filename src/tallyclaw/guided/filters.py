"""What any condition takes from the words around it: its column, and a negation."""

from dataclasses import replace

from tallyclaw.evidence.figures.words import Span
from tallyclaw.guided import english
from tallyclaw.guided.conditions import Condition, Test
from tallyclaw.guided.fields import Field
from tallyclaw.guided.mentions import Mention
from tallyclaw.guided.question import blanked
from tallyclaw.guided.reading import Reading


def with_context(reading: Reading, condition: Condition) -> Condition:
    """Narrowed to the column that is named beside it, and negated if the words before it say so."""
    question = reading.question
    beside = [each for each in reading.mentions if columns_in(each.fields) & columns_in(condition.fields)]
    if nearest := min(beside, key=lambda mention: question.distance(mention, condition), default=None):
        tests = tuple(test for test in condition.tests if columns_in([test.field]) & columns_in(nearest.fields))
        is_near = question.distance(nearest, condition) <= 3
        if is_near and not _is_asked_for(reading, nearest):
            reading.tied.append(nearest)
        condition = replace(condition, tests=tests) if is_near or nearest.is_whole else condition
    return condition.negated() if take_negation(reading, condition, 3) else condition


def columns_in(fields: list[Field] | tuple[Field, ...]) -> set[tuple[str, str]]:
    return {(field.table.name, field.column.name) for field in fields}


def _is_asked_for(reading: Reading, mention: Mention) -> bool:
    return reading.question.before(mention, 1).strip() in ("by", "per", "each") and mention.start > max(
        (condition.start for condition in reading.conditions), default=0
    )


def take_negation(reading: Reading, span: Span, within: int) -> bool:
    """A negation counts once, for the nearest thing after it."""
    for negation in reversed(reading.cues(english.NEGATION)):
        gap = reading.cue_text[negation.end : span.start]
        others = [*reading.conditions, *(place for place, _ in reading.named_tables[1:])]
        is_blocked = "," in gap or any(negation.end <= each.start < span.start for each in others)
        if negation.end <= span.start and not is_blocked and reading.question.distance(negation, span) <= within:
            reading.cue_text = blanked(reading.cue_text, [negation], "§")
            return True
    return False


def add_condition(reading: Reading, span: Span, tests: list[Test], about: Mention | None) -> None:
    condition = Condition(span.start, span.end, tuple(tests))
    reading.conditions.append(condition.negated() if take_negation(reading, condition, 2) else condition)
    reading.tied += [about] if about else []
