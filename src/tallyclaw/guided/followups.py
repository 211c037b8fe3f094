"""A follow-up, such as "And in Queens?", rewritten as a question that stands alone."""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import TypeVar

from tallyclaw.evidence.figures.words import Span, fold
from tallyclaw.guided import english
from tallyclaw.guided.clauses import Clauses
from tallyclaw.guided.fields import Kind
from tallyclaw.guided.linking import read
from tallyclaw.guided.mentions import Mention
from tallyclaw.guided.reading import CannotAnswer, Reading
from tallyclaw.query.catalog import Catalog

_OPENER = re.compile(
    r"(?:(?:and|but|now|then|ok|okay|so|what about|how about|same(?: thing| question)?|do the same|what if|"
    r"(?:break|split|show|group) (?:it|that|this|them)(?: down| up)?)\b[\s,]*)+"
)
_FRAGMENT = re.compile(r"(?:only|just|by|per|for|in|on|with|without|excluding|except|from)\b")
_REFERS_BACK = re.compile(r"\b(?:of|among|for) (?:those|these|them)\b|\b(?:those|these) [a-z]+s\b|\b(?:for|in) that\b")
_LONGEST_CHAIN = 8

S = TypeVar("S", bound=Span)


def standalone(questions: Sequence[str], catalog: Catalog) -> str:
    """The last question, with what it leaves to the earlier ones."""
    earlier = [each for each in questions[:-1] if not is_about_last_result(each)][-_LONGEST_CHAIN:]
    last = questions[-1]
    folded = fold(last.strip())
    opener = _OPENER.match(folded)
    if not earlier or not (opener or _REFERS_BACK.search(folded) or _FRAGMENT.match(folded)):
        return last
    rest = last.strip()[opener.end() if opener else 0 :].rstrip("?.! ")
    with suppress(CannotAnswer):
        before = read(standalone(earlier, catalog), catalog)
        if refers := _REFERS_BACK.search(fold(rest)):
            return _with_conditions_of(before, rest, Span(*refers.span()))
        return _edited(before, rest, catalog) or last
    return last


def is_about_last_result(question: str) -> bool:
    """ "Chart that", or "save it as a workbook"."""
    folded = fold(question)
    is_an_action = english.CHART.search(folded) or english.SAVE.search(folded)
    return (
        bool(is_an_action and re.search(r"\b(it|that|this|them|the result|the answer)\b(?! [a-z]+ by)", folded))
        and len(folded.split()) <= 10
    )


def _with_conditions_of(before: Reading, question: str, pronoun: Span) -> str:
    spans = [*before.conditions, *before.tied]
    if not before.conditions:
        return f"{question}?"
    start, end = min(span.start for span in spans), max(span.end for span in spans)
    start -= len(before.question.before(Span(start, end), 1)) * bool(
        english.NEGATION.match(before.question.before(Span(start, end), 1))
    )
    return f"{question[: pronoun.start]}with {before.question.text[start:end]}{question[pronoun.end :]}?"


def _edited(before: Reading, fragment: str, catalog: Catalog) -> str | None:
    """Each part of the fragment takes the place of its like in the earlier question. What has none is added."""
    text = before.question.text.rstrip("?.! ")
    try:
        new = read(fragment, catalog, beside=before.tables)
    except CannotAnswer:
        return f"{text} {fragment}?"
    old_parts, new_parts = Clauses(before), Clauses(new)
    if (new_parts.statistics or new_parts.superlatives) and re.match(r"(what|which|how|who)\b", fold(fragment)):
        return None
    edits = [
        *_swaps(
            old_parts.statistics or old_parts.superlatives[:1] * (not before.cue(english.ASKS_WHICH)),
            new_parts.statistics,
        ),
        *_swaps(old_parts.superlatives or old_parts.statistics, new_parts.superlatives),
        *_swaps(before.conditions, new.conditions, lambda old, each: bool({*old.fields} & {*each.fields})),
        *_swaps(before.free, new.free, lambda old, each: _is_like(old_parts, old, new_parts, each)),
    ]
    if before.numbers.limit_at and new.numbers.limit_at:
        edits.append((before.numbers.limit_at, new.numbers.limit_at))
    for old, each in sorted(edits, key=lambda edit: -edit[0].start):
        text = text[: old.start] + each.of(new.question.text) + text[old.end :]
    is_used_up = all(any(span == each for _, each in edits) for span in [*new.conditions, *new.free]) and edits
    is_negated = english.NEGATION.search(new.question.folded)
    if is_used_up and not is_negated and not new.passed_over:
        return f"{text}?"
    base = before.question.text.rstrip("?.! ") if is_negated or not edits else text
    return f"{base}, {fragment}?"


def _is_like(old_parts: Clauses, old: Mention, new_parts: Clauses, new: Mention) -> bool:
    if new in new_parts.groups():
        return old in old_parts.groups() or (bool(old_parts.superlatives) and not old.of_kind(Kind.AMOUNT))
    return bool(old.of_kind(Kind.AMOUNT)) == bool(new.of_kind(Kind.AMOUNT))


def _swaps(
    old: Sequence[S], new: Sequence[S], fits: Callable[[S, S], bool] = lambda _old, _new: True
) -> list[tuple[Span, Span]]:
    left, swaps = list(old), list[tuple[Span, Span]]()
    for each in new:
        if (like := next((candidate for candidate in left if fits(candidate, each)), None)) is not None:
            left.remove(like)
            swaps.append((like, each))
    return swaps
