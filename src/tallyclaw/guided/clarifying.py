"""Where code sees that a word of a question fits two columns or values equally, and what the user's choice does."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from tallyclaw.evidence.figures.words import fold
from tallyclaw.guided.conditions import Condition, Test
from tallyclaw.guided.fields import Field, telling_words
from tallyclaw.guided.likeness import likeness
from tallyclaw.guided.mentions import Mention
from tallyclaw.guided.reading import Reading
from tallyclaw.query.catalog import Catalog
from tallyclaw.quoting import quote_name, quote_text

MOST_OPTIONS = 4
ALL = "all of them"
_SAYS_WHICH = re.compile(r"\b(?:from|to|into|both|either)\s+(?:the\s+)?$")


@dataclass(frozen=True)
class Fork:
    words: str
    options: tuple[str, ...]
    fields: tuple[Field, ...] = ()
    """One for each option, if they are columns."""
    condition: Condition | None = None
    """If they are values."""

    @property
    def core(self) -> str:
        """Without the word, so that one choice settles every word that fits the same columns."""
        return f"Do you mean {', '.join(self.options[:-1])} or {self.options[-1]}?"

    @property
    def question(self) -> str:
        return f'"{self.words}" fits more than one {"value" if self.condition else "column"}. {self.core}'

    def option_in(self, answer: str) -> str | None:
        """The one that it names, whole or in part."""
        words = telling_words(answer)
        fitting = [
            option
            for option in self.options
            if words and all(any(likeness(word, part) for part in telling_words(option)) for word in words)
        ]
        return answer if answer in self.options else fitting[0] if len(fitting) == 1 else None

    def chosen_in(self, choices: Sequence[tuple[str, str]]) -> str | None:
        options = (self.option_in(answer) for question, answer in reversed(choices) if question.endswith(self.core))
        return next(filter(None, options), None)

    def settle(self, reading: Reading, option: str) -> None:
        if self.condition and option != ALL:
            test = Test(self.condition.tests[0].field, "=", quote_text(option))
            chosen = replace(self.condition, tests=(test,))
            reading.conditions = [chosen if each == self.condition else each for each in reading.conditions]
        elif self.fields:
            self._keep_only(self.fields[self.options.index(option)], reading)

    def _keep_only(self, field: Field, reading: Reading) -> None:
        def narrowed(mention: Mention) -> Mention:
            return replace(mention, fields=(field,)) if {*self.fields} <= {*mention.fields} else mention

        reading.mentions, reading.tied = [*map(narrowed, reading.mentions)], [*map(narrowed, reading.tied)]
        reading.thresholds = [replace(each, of=each.of and narrowed(each.of)) for each in reading.thresholds]
        reading.conditions = [
            replace(each, tests=tuple(test for test in each.tests if test.field == field))
            if {*self.fields} == {*each.fields}
            else each
            for each in reading.conditions
        ]


def forks_in(reading: Reading, offered: Sequence[Field]) -> list[Fork]:
    """`offered` are the fields that some query could use. A word that code passed over may be what tells them apart."""
    forks = [] if reading.passed_over else [*_of_columns(reading, offered), *_of_values(reading)]
    return [*{fork.core: fork for fork in forks if 2 <= len(fork.options) <= MOST_OPTIONS}.values()]


def _of_columns(reading: Reading, offered: Sequence[Field]) -> Iterator[Fork]:
    question = reading.question
    named = {field for each in reading.mentions if len(each.fields) == 1 for field in each.fields}
    spans: list[Mention | Condition] = [*reading.conditions, *(m for m in reading.mentions if not m.is_whole)]
    for span in spans:
        fields = sorted({*span.fields} & {*offered}, key=lambda field: field.label)
        # Across tables, they are mostly the two ends of a join.
        are_rivals = len({field.table.name for field in fields}) == 1 < len(fields) and all(f.is_column for f in fields)
        is_told = named & {*fields} or _SAYS_WHICH.search(question.folded[: span.start])
        is_of_all = question.folded[span.end :].startswith(" column")
        if are_rivals and not is_of_all and not is_told and _fits_each(span, fields, reading.catalog):
            yield Fork(span.of(question.text), tuple(field.label for field in fields), tuple(fields))


def _fits_each(span: Mention | Condition, fields: Sequence[Field], catalog: Catalog) -> bool:
    """A word is in each name as it stands. A condition is the same for each column, and picks other rows."""
    if isinstance(span, Mention):
        return not span.is_faint and all(word.word in field.words for word in span.words for field in fields)
    if len({(test.operator, test.operand) for test in span.tests}) > 1 or not span.tests[0].operand:
        return False
    tests = [f"coalesce({quote_name(f.label)} {span.tests[0].operator} {span.tests[0].operand}, false)" for f in fields]
    differs = " OR ".join(f"{tests[0]} <> {other}" for other in tests[1:])
    return bool(catalog.router.all_rows(f"SELECT 1 FROM {quote_name(fields[0].table.name)} WHERE {differs} LIMIT 1"))


def _of_values(reading: Reading) -> Iterator[Fork]:
    for condition in (each for each in reading.conditions if [test.operator for test in each.tests] == ["ILIKE"]):
        test, words = condition.tests[0], condition.of(reading.question.text)
        profile = test.field.glance(reading.catalog)
        values = sorted(value for value, _ in profile.common if fold(words) in fold(value))
        is_part = test.operand == quote_text(f"%{words}%") and "contain" not in reading.question.folded
        if is_part and len(values) > 1 and profile.distinct <= len(profile.common):
            yield Fork(words, (*values, ALL), condition=condition)
