"""Which tables and columns a question is about, where there are too many to show a model."""

import math
import re
from collections import Counter
from collections.abc import Sequence

from tallyclaw.evidence.figures.words import spaced, stem, words_of
from tallyclaw.query.tables import Column, Table

_EMPTY_WORDS = "a an and are by did do does for from how in is it of on or per the to was what which who with"
_EMPTY = frozenset(map(stem, _EMPTY_WORDS.split()))
_UNSPACED = re.compile("[\u3040-\u9fff]+")


def stems_of(text: str) -> set[str]:
    """Chinese and Japanese have no spaces, so there each two characters count as a word."""
    pairs = {run[at : at + 2] for run in _UNSPACED.findall(text) for at in range(max(len(run) - 1, 1))}
    return ({stem(word) for word in words_of(spaced(_UNSPACED.sub(" ", text)))} | pairs) - _EMPTY


def relevant_tables(tables: Sequence[Table], question: str, most: int) -> list[Table]:
    """The best first, then those that they refer to. With no match at all, simply the first."""
    asked = stems_of(question)
    named = [stems_of(table.name) for table in tables]
    held = [_about(table) & asked for table in tables]
    weights = _weights([own | other for own, other in zip(named, held, strict=True)])
    scores = [
        3 * sum(weights[each] for each in own & asked) * len(own & asked) / max(len(own), 1)
        + sum(weights[each] for each in other)
        for own, other in zip(named, held, strict=True)
    ]
    ranked = sorted(range(len(tables)), key=lambda at: -scores[at])
    best = [tables[at] for at in ranked[:most] if scores[at] >= scores[ranked[0]] / 4]
    referred = {link.table for table in best[:5] for link in table.references} - {table.name for table in best}
    return [*best[:5], *(table for table in tables if table.name in referred), *best[5:]][:most]


def by_relevance(table: Table, columns: Sequence[Column], question: str) -> list[Column]:
    """The first few stay in front, since they usually say what a row is."""
    asked, notes = stems_of(question), dict(table.column_notes)
    stems = [stems_of(f"{column.name} {notes.get(column.name, '')}") for column in columns]
    weights = _weights(stems)
    scores = [math.inf if at < 3 else sum(weights[each] for each in own & asked) for at, own in enumerate(stems)]
    return [columns[at] for at in sorted(range(len(columns)), key=lambda at: -scores[at])]


def _about(table: Table) -> set[str]:
    return stems_of(
        " ".join([table.description, *(each.name for each in table.columns), *(note for _, note in table.column_notes)])
    )


def _weights(groups: Sequence[set[str]]) -> dict[str, float]:
    return {
        word: math.log(1 + len(groups) / count)
        for word, count in Counter(word for group in groups for word in group).items()
    }
