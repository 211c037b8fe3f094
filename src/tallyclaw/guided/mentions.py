"""Which columns the words of a question name."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from tallyclaw.evidence.figures.words import Span, Token, fold, stem
from tallyclaw.guided import english
from tallyclaw.guided.fields import Field, Kind, snake, words_of_table
from tallyclaw.guided.likeness import EXACT, STANDS_FOR, places, span_of
from tallyclaw.guided.question import Question
from tallyclaw.query.tables import Table

Named = Sequence[tuple[Span, Table]]


_FAINTEST = 0.25
_BY_ANOTHER_NAME = 0.99


@dataclass(frozen=True)
class Mention(Span):
    fields: tuple[Field, ...]
    """The model chooses among them."""
    is_whole: bool = True
    """Every word of the name is there."""
    words: frozenset[Token] = frozenset()
    is_faint: bool = False
    """It is a word for the rows, such as "employees", that happens to be part of a name."""

    def of_kind(self, *kinds: Kind) -> list[Field]:
        return [field for field in self.fields if field.kind in kinds]


@dataclass(frozen=True)
class _Match:
    field: Field
    words: frozenset[Token]
    score: float
    is_whole: bool


def mentions_in(
    question: Question, fields: Sequence[Field], taken: Sequence[Span] = (), named: Named = ()
) -> list[Mention]:
    """In the question's order. Words inside `taken` are passed over."""
    matches = [
        match
        for field in fields
        for match in _matches(question, field, taken, [span for span, _ in named])
        if match.is_whole or (match.score >= _FAINTEST and any(_could_name(question, word) for word in match.words))
    ]
    return sorted(_best(matches, [table for _, table in named]), key=lambda mention: mention.start)


def _matches(question: Question, field: Field, taken: Sequence[Span], tables: Sequence[Span]) -> Iterator[_Match]:
    for place in [*places(question, field.words, taken, tables), *_as_written(question, field, taken)]:
        yield _Match(field, *place)
    for name in _other_names(field, is_among_tables=bool(field.table.label) or len(tables) > 1):
        found = places(question, name, taken, tables)
        yield from (
            _Match(field, words, score * _BY_ANOTHER_NAME, is_whole) for words, score, is_whole in found if is_whole
        )


def _other_names(field: Field, *, is_among_tables: bool) -> list[tuple[str, ...]]:
    """A table's name may be left out of a column's, or put before it. "Employees" are no `employee_count`."""
    of_table = words_of_table(field.table)
    unprefixed = field.words[1:] if field.words[1:] and _is_short_for(field.words[0], of_table) else field.words
    own = tuple(word for word in unprefixed if word not in of_table)
    qualified = [own, of_table + own, of_table[-1:] + own] if {*own} - english.OF_A_COUNT and is_among_tables else []
    of_rows = {*of_table[-1:], *(() if english.OF_A_COUNT & {*field.words[:1]} else english.ROW_NOUNS)}
    short = [name for name in field.short_names if name[1:] or name[0] not in of_rows]
    return [name for name in dict.fromkeys([*qualified, *short]) if name != field.words]


def _could_name(question: Question, word: Token) -> bool:
    """Whether the word alone is enough to name part of a column's name."""
    stands_for_one = word.word not in ("number", "kind", "unit") and any(
        stem(word.word) == each for each, _ in STANDS_FOR
    )
    is_plain_name = word.word in english.ROW_NOUNS - english.OF_ANY_TABLE or word.word in ("id", "amount")
    is_plain_name |= word.of(question.folded) == "year"
    # As in "How was it shipped?"
    is_plain_name |= word is question.words[-1] and question.folded.startswith(("how was", "how were"))
    return question.is_telling(word) or is_plain_name or (stands_for_one and word.word not in english.ORDINALS)


def _as_written(
    question: Question, field: Field, taken: Sequence[Span]
) -> Iterator[tuple[frozenset[Token], float, bool]]:
    """As "overtime" is `OverTime`. In "receipt no", the "no" is part of the name."""
    label = fold(field.label).strip()
    for found in re.finditer(rf"(?<!\w){re.escape(label)}(?!\w)", question.folded):
        words = frozenset(question.between(*found.span()))
        is_plain = len(words) <= len(field.words) and not question.is_quoted(Span(*found.span()))
        if len(words) > 1 and not is_plain and not any(span.overlaps(word) for span in taken for word in words):
            yield words, EXACT, True
    fused = fold(snake(field.label).replace("_", ""))
    for word in question.words:
        if fused in (word.word, word.of(question.folded)) and not any(span.holds(word) for span in taken):
            yield frozenset([word]), EXACT, True


def _best(matches: Sequence[_Match], named: Sequence[Table]) -> list[Mention]:
    """A match gives way to one that takes in its words and more, or that fits the same words much better."""
    by_words: dict[frozenset[Token], list[_Match]] = {}
    for match in matches:
        if not any(_outdoes(other, match) for other in matches):
            by_words.setdefault(match.words, []).append(match)
    mentions: list[Mention] = []
    for words, rivals in sorted(by_words.items(), key=lambda item: -max(match.score for match in item[1])):
        if any(words & mention.words for mention in mentions):
            continue
        rivals.sort(key=lambda match: (-match.score, not match.is_whole, -_spelled(match)))
        at_home = next((match for match in rivals if any(match.field.table is each for each in named)), rivals[0])
        close = [
            match
            for match in rivals
            if match.score >= rivals[0].score * 0.75 or (match is at_home and rivals[0].score < EXACT)
        ]
        fields = tuple(dict.fromkeys(match.field for match in close))
        words = words.union(*(each.words for each in matches if each.field == fields[0] and words < each.words))
        span = span_of(words)
        is_faint = not rivals[0].is_whole and all(is_of_rows(word, fields[0].table) for word in words)
        mentions.append(Mention(span.start, span.end, fields, rivals[0].is_whole, words, is_faint))
    return mentions


def _spelled(match: _Match) -> int:
    """ "Monthly" is nearer to `monthly_charges` than to `tenure_months`."""
    return sum(word.word in match.field.words for word in match.words)


def _is_short_for(word: str, name: tuple[str, ...]) -> bool:
    """As `stn` is for a station."""
    return bool(name) and 1 < len(word) <= 4 and re.match(".*".join(map(re.escape, word)), "".join(name)) is not None


def is_of_rows(word: Token, table: Table) -> bool:
    return word.word in english.ROW_NOUNS or word.word in words_of_table(table)


def _outdoes(other: _Match, match: _Match) -> bool:
    if not match.words < other.words:
        return False
    ordered = sorted(other.words, key=lambda word: word.start)
    is_tight = ordered[-1].end - ordered[0].start <= sum(word.end - word.start + 1 for word in ordered) + 8
    return is_tight and other.score > 0.6 if match.is_whole else other.score >= match.score
