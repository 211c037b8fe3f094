"""Which tables the words of a question name."""

from collections.abc import Iterator, Sequence

from tallyclaw.evidence.figures.words import Span, Token
from tallyclaw.guided import english
from tallyclaw.guided.fields import telling_words, words_of_table
from tallyclaw.guided.likeness import EXACT, SYNONYM, places, span_of
from tallyclaw.guided.question import Question
from tallyclaw.query.tables import Table


def table_mentions(question: Question, tables: Sequence[Table]) -> list[tuple[Span, Table]]:
    """In the question's order. Of names that overlap, the longest wins."""
    found = [
        (span, table)
        for table in sorted(tables, key=lambda table: len(table.label or table.name))
        for span in [*_in_full(question, table, tables), *_by_last_word(question, table, tables)]
    ]
    kept: list[tuple[Span, Table]] = []
    for span, table in sorted(found, key=lambda pair: pair[0].start - pair[0].end):
        if not any(other.overlaps(span) for other, _ in kept):
            kept.append((Span(span.start, span.end), table))
    return sorted(kept, key=lambda pair: pair[0].start)


def _in_full(question: Question, table: Table, tables: Sequence[Table]) -> Iterator[Span]:
    for words, score, is_whole in places(question, words_of_table(table)):
        span, first = span_of(words), min(words, key=lambda word: word.start).word
        is_unbroken = all(word in words or word.word == "of" for word in question.between(span.start, span.end))
        is_a_synonym = score == SYNONYM and len(tables) > 1 and first != "title" and not _is_a_column(first, tables)
        if is_whole and is_unbroken and (score == EXACT or is_a_synonym):
            yield span


def _by_last_word(question: Question, table: Table, tables: Sequence[Table]) -> list[Token]:
    """The "players" of `chess_players`, if it could be nothing else."""
    last = words_of_table(table)[-1:]
    is_its_own = sum(words_of_table(each)[-1:] == last for each in tables) == 1
    found = [word for word in question.words if _is_that_noun(word.word, last, tables)]
    is_a_noun = bool(found) and len(last[0]) > 2 and last[0].isalpha() and last[0] not in english.OF_ANY_TABLE
    return found if is_a_noun and is_its_own and not _is_a_column(last[0], tables) else []


def _is_that_noun(word: str, last: tuple[str, ...], tables: Sequence[Table]) -> bool:
    is_a_synonym = len(tables) == 1 and any({word, *last} <= {*things.split()} for things in english.SAME_THINGS)
    return word not in english.QUALIFIERS and ((word,) == last or (is_a_synonym and not _is_a_column(word, tables)))


def _is_a_column(word: str, tables: Sequence[Table]) -> bool:
    return any(telling_words(column.name) == (word,) for table in tables for column in table.columns)
