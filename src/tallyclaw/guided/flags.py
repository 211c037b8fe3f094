"""The conditions that a question sets by flags and blanks."""

import re
from itertools import combinations

from tallyclaw.guided import english
from tallyclaw.guided.conditions import Condition, Test
from tallyclaw.guided.fields import Field, Kind, yes_and_no
from tallyclaw.guided.filters import add_condition, columns_in, take_negation
from tallyclaw.guided.lists import count_of_items, holds_lists
from tallyclaw.guided.mentions import Mention
from tallyclaw.guided.question import blanked, ends_with
from tallyclaw.guided.reading import Reading

_DESCRIBES_A_FLAG = re.compile(r"\W* (?:column|value|status|flag|field)")
_SETS_A_FLAG = re.compile(
    r"\b(as|among|from|who|that|with|without|by|are|is|were|have|has|had|do|did|not|non|many|of|more|rate)\W+(\w+\W+){0,2}$"
)


def add_blanks(reading: Reading) -> None:
    for pattern, operator in ((english.FILLED, "IS NOT"), (english.BLANK, "IS")):
        for cue in reading.cues(pattern):
            is_after_it = re.match(r" (?:for|in|from)\b", reading.question.folded[cue.end :]) and reading.before(cue, 0)
            if mention := is_after_it or reading.after(cue, 1) or reading.before(cue, 2):
                reading.cue_text = blanked(reading.cue_text, [cue], "§")
                is_subject = mention is reading.mentions[0] and reading.cue(english.DISTINCT)
                add_condition(
                    reading,
                    cue,
                    [Test(field, operator, "NULL") for field in mention.fields],
                    None if is_subject else mention,
                )
    for cue in reading.cues(
        re.compile(r"\b(no|without|(?:not|n't) (?:have|answer|give|state|specify)\w*)(?: an?| any)?\b")
    ):
        mention = reading.after(cue, 0, among=reading.free)
        if (
            mention
            and not reading.table_after(cue, 0)
            and not any(yes_and_no(f, reading.catalog) for f in mention.fields)
        ):
            reading.cue_text = blanked(reading.cue_text, [cue], "§")
            add_condition(reading, cue, [_is_lacking(reading, field) for field in mention.fields], mention)


def add_presence(reading: Reading) -> None:
    """ "Stations that have a caption", where some have none."""
    for mention in reading.free:
        fields = [each for each in mention.fields if each.is_as_stored and each.glance(reading.catalog).blanks]
        cue = re.search(r"\b(?:with|ha(?:ve|s|d|ving)) (?:an?|any|some) $", reading.cue_text[: mention.start])
        is_compared = re.match(r" (?:of|than|that|above|below)\b", reading.question.folded[mention.end :])
        if cue and fields and not is_compared:
            add_condition(reading, mention, [Test(field, "IS NOT", "NULL") for field in fields], mention)


def _is_lacking(reading: Reading, field: Field) -> Test:
    """ "No tip" is a tip of zero, where the column has no blanks."""
    if holds_lists(field, reading.catalog):
        return Test(count_of_items(field), "=", "0")
    if field.kind is Kind.AMOUNT and not field.glance(reading.catalog).blanks:
        return Test(field, "=", "0")
    return Test(field, "IS", "NULL")


def add_flags(reading: Reading) -> None:
    """ "Employees who work overtime" sets a condition. "By overtime" and "the overtime values" do not."""
    for first, second in combinations(reading.free, 2):
        is_compared = not english.YES_OR_NO.search(reading.question.folded) and first.fields == second.fields
        if is_compared and take_negation(reading, second, 0):
            reading.tied.append(second)
            return
    for mention in reading.free:
        flags = [(field, literals) for field in mention.fields if (literals := yes_and_no(field, reading.catalog))]
        is_surely_one = bool(flags) and (mention.is_whole or len(flags) == len(mention.fields))
        is_tested = columns_in(mention.fields) & columns_in([f for each in reading.conditions for f in each.fields])
        if is_surely_one and not is_tested and _narrows(reading, mention):
            is_negated = take_negation(reading, mention, 2)
            tests = tuple(Test(field, "=", literals[is_negated]) for field, literals in flags)
            reading.conditions.append(Condition(mention.start, mention.end, tests))
            reading.tied.append(mention)


def _narrows(reading: Reading, flag: Mention) -> bool:
    question = reading.question
    before = question.folded[: flag.start]
    if ends_with(english.GROUPED, before) and not before.endswith("ed by "):
        return False
    if any(question.distance(cue, flag) <= 3 for cue in reading.cues(english.SHARE)):
        return True
    if _DESCRIBES_A_FLAG.match(question.folded, flag.end):
        return False
    if before == "which " and flag.of_kind(Kind.AMOUNT) and reading.cue(english.EXTREME):
        return True
    nouns = [
        *reading.mentions,
        *dict(reading.named_tables),
        *(w for w in question.words if w.word in english.ROW_NOUNS),
    ]
    counts = english.YES_OR_NO.search(question.folded) or reading.cue(english.STATISTICS["COUNT"])
    is_set = _SETS_A_FLAG.search(before) or (counts and not (reading.cue(english.EVERY) or reading.cue(english.SAME)))
    return any(each.start == flag.end + 1 for each in nouns) or bool(is_set and not reading.cue(english.DISTINCT))
