"""Whose column a word means, where several tables have one of that name."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

from tallyclaw.evidence.figures.words import Span
from tallyclaw.guided import english
from tallyclaw.guided.conditions import Condition
from tallyclaw.guided.mentions import Mention, Named
from tallyclaw.guided.question import Question
from tallyclaw.query.tables import Table

_MOST_RIVALS = 6
_OPENS_A_CLAUSE = re.compile(r"\b(?:who|whose|that|which|with|where|ha(?:ve|s|d)|number|many|by|than)\b")


def with_owners(question: Question, mentions: Sequence[Mention], named: Named) -> list[Mention]:
    """In "the ids and names of the museums", both are the museum's."""
    owned: list[Mention] = []
    for mention in _before_an_absence(question, mentions, named):
        is_qualified = any(mention.holds(span) for span, _ in named)
        owners = () if is_qualified else _owners(question, mention, owned, named)
        choices = (tuple(field for field in mention.fields if field.table is owner) for owner in owners)
        owned.append(replace(mention, fields=next(filter(None, choices), mention.fields)[:_MOST_RIVALS]))
    return owned


def standing_alone(named: Named, mentions: Sequence[Mention]) -> Named:
    """The "template" of "template id" only says which id."""
    return [
        (span, table)
        for span, table in named
        if not any(each.holds(span) and not span.holds(each) and each.is_whole for each in mentions)
    ]


def fewest_tables(named: Named, mentions: Sequence[Mention], values: Sequence[Condition]) -> list[Table]:
    """Those that are named, and as few more as hold every column and value. The first is the first to come up."""
    alone = standing_alone(named, mentions)
    chosen = list({table.name: table for _, table in alone}.values())
    needed: list[Mention | Condition] = [*(mention for mention in mentions if mention.is_whole), *values]
    needs = [[field.table for field in each.fields] for each in needed]
    hints = [[field.table for field in mention.fields] for mention in mentions if not mention.is_whole]
    for wanted in (needs, hints):
        while unmet := [options for options in wanted if not any(table in chosen for table in options)]:
            backing = [*unmet, *unmet, *hints, [table for _, table in named]]
            votes = Counter(name for options in backing for name in {table.name for table in options})
            chosen.append(max((table for options in unmet for table in options), key=lambda table: votes[table.name]))

    def first_place(table: Table) -> int:
        own = [each for each in mentions if {f.table.name for f in each.fields if f.table in chosen} == {table.name}]
        spans: list[Span] = [*own, *(span for span, each in alone if each is table)]
        return min((span.start for span in spans), default=max(each.end for each in needed) if needed else 0)

    return sorted(chosen, key=first_place)


def _owners(question: Question, mention: Mention, earlier: Sequence[Mention], named: Named) -> Iterator[Table]:
    """The likeliest first."""
    for span, table in named:
        gap = question.folded[mention.end : span.start]
        if re.search(r"\b(?:of|for|in)\b", gap) and not _OPENS_A_CLAUSE.search(gap):
            yield table
    if earlier and question.folded[earlier[-1].end : mention.start].strip(" ,") in ("", "and", "and the"):
        yield from (table for span, table in named if earlier[-1].holds(span))
        yield from (field.table for field in earlier[-1].fields[:1])
    before = [(span, table) for span, table in named if span.end <= mention.start]
    yield from (table for span, table in before[-1:] if question.distance(span, mention) <= 1)
    yield from (field.table for each in earlier for field in each.fields if field in mention.fields)
    yield from (table for _, table in named)


def _before_an_absence(question: Question, mentions: Sequence[Mention], named: Named) -> Iterator[Mention]:
    """ "The template ids that no document uses" are not the documents'."""
    negation = english.NEGATION.search(question.folded)
    absent = [table for span, table in named if negation and span.start > negation.start()][:1]
    for mention in mentions:
        fields = tuple(field for field in mention.fields if field.table not in absent)
        yield replace(mention, fields=fields) if fields and negation and mention.end < negation.start() else mention
