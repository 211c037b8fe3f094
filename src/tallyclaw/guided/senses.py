"""A word that fits a column's name may yet mean a table, a statistic or the rows."""

import re
from collections.abc import Sequence
from dataclasses import replace

from tallyclaw.evidence.figures.words import Span, words_of
from tallyclaw.guided import english
from tallyclaw.guided.fields import Field, Kind, snake, words_of_table
from tallyclaw.guided.mentions import Mention
from tallyclaw.guided.question import Question, ends_with
from tallyclaw.query.tables import Table

_BEFORE_A_TALLY = re.compile(r"\b(?:most|fewest|many|number of) $")
_MEASURING = [*english.STATISTICS.values(), english.HIGHEST, english.LOWEST]


def without_table_names(mentions: Sequence[Mention], named: Sequence[tuple[Span, Table]]) -> list[Mention]:
    """ "Singers" is the table, not its column `singer_id`."""
    kept = []
    for mention in mentions:
        table = next((table for span, table in named if span.holds(mention)), None)
        is_spelled = all(any(word.word in field.words for field in mention.fields) for word in mention.words)
        if table is None or (mention.is_whole and is_spelled and _has(table, mention)):
            kept.append(mention)
        elif amounts := [field for field in mention.of_kind(Kind.AMOUNT) if field.table is table and is_spelled]:
            kept.append(replace(mention, fields=tuple(amounts), is_faint=True))
    return kept


def as_meant(question: Question, mentions: Sequence[Mention]) -> list[Mention]:
    named = [each for each in mentions if not _is_only_a_cue(question, each, mentions)]
    named = [_flag_or_amount(question, each) for each in named if not _is_by_chance(question, each, named)]
    named = [_tally_or_level(question, each) for each in named]
    return [kept for each in named if (kept := _if_it_fits(question, each) if each.is_faint else each)]


def _is_by_chance(question: Question, mention: Mention, mentions: Sequence[Mention]) -> bool:
    text = mention.of(question.folded)
    before = [each for each in mentions if each.end + 1 == mention.start]
    after = [each for each in mentions if each.start == mention.end + 1]
    if english.EXTREME.fullmatch(text):
        # "The shortest approach" is no height.
        is_spelled = text in mention.fields[0].words
        return not is_spelled and any(each.of_kind(Kind.AMOUNT) and not each.is_faint for each in after)
    if text == "unit" and after:
        return True
    if {word.word for word in mention.words} == {"name"}:
        is_a_verb = mention.start == 0 and re.match(r"name (?:the|all|every\w*|an?)\b", question.folded)
        return bool(is_a_verb) or any(each.of_kind(Kind.TEXT) for each in before)
    only_qualifies = not mention.is_whole and all(word.word in english.QUALIFIERS for word in mention.words)
    return (only_qualifies and any(each.is_whole for each in before + after)) or _only_names_the_rows(question, mention)


def _if_it_fits(question: Question, mention: Mention) -> Mention | None:
    """None for a word for the rows that is part of a name by chance, as in "the average age of our employees"."""
    amounts = mention.of_kind(Kind.AMOUNT)
    if counts := [each for each in amounts if _counts_them(each, mention.of(question.folded))]:
        return replace(mention, fields=tuple(counts), is_faint=False)
    if amounts and _follows_a_statistic(question, mention, but_count=True):
        measures = [field for field in amounts if not {"count", "number"} & {*field.words}]
        return replace(mention, fields=tuple(measures)) if measures else None
    is_subject = english.BEFORE_A_SUBJECT.search(question.folded[: mention.start]) is not None
    labels, before = mention.of_kind(Kind.TEXT, Kind.CODE), question.before(mention, 4)
    if english.STATISTICS["COUNT"].search(before) or before.endswith(("most ", "fewest ")):
        # "How many products" is no count of product types.
        labels = [field for field in labels if field.words[-1] in ("id", "name", "code", "number")]
    return replace(mention, fields=tuple(labels)) if is_subject and labels else None


def _only_names_the_rows(question: Question, mention: Mention) -> bool:
    """As "players" does in "the hits of the players", in a table of players that has a column `player`."""
    field, before = mention.fields[0], question.folded[: mention.start]
    is_their_name = field.kind is Kind.TEXT and field.words[-1:] == words_of_table(field.table)[-1:]
    is_an_object = before.endswith(("the ", "all ", "of ")) and mention.of(question.folded).endswith("s")
    is_wanted = english.BEFORE_A_SUBJECT.search(before) or question.distance(Span(0, 0), mention) <= 1
    return is_their_name and is_an_object and len(mention.words) == 1 and not (is_wanted or mention.is_faint)


def _counts_them(field: Field, plural: str) -> bool:
    """As `annual_passengers` does, but not `passenger_class`, nor any column in a table of passengers."""
    names = snake(field.table.label or field.table.name)
    return plural.endswith("s") and snake(field.label).endswith(plural) and plural[:-1] not in names


def _flag_or_amount(question: Question, mention: Mention) -> Mention:
    """ "Retweets" are `retweet_count`, and "a retweet" is `is_retweet`."""
    flags = tuple(field for field in mention.fields if snake(field.label).startswith(("is_", "has_")))
    others = tuple(field for field in mention.fields if field not in flags)
    is_one = question.folded[: mention.start].endswith((" a ", " an ", " is ", " are ", " not ", " were "))
    return replace(mention, fields=flags if is_one else others) if flags and others else mention


def _tally_or_level(question: Question, mention: Mention) -> Mention:
    """The "most ratings" are `ratings_count`, and the "best rated" `average_rating`. "Units" are no `unit_price`."""
    tallies = tuple(each for each in mention.fields if each.words[-1:] in (("count",), ("quantity",)))
    levels = tuple(each for each in mention.of_kind(Kind.AMOUNT) if each not in tallies)
    before = question.before(mention, 2)
    if tallies and levels and (mention.of(question.folded) == "units" or _BEFORE_A_TALLY.search(before)):
        return replace(mention, fields=tallies, is_faint=False)
    return replace(mention, fields=levels) if tallies and levels and english.BY_MERIT.search(before) else mention


def _has(table: Table, mention: Mention) -> bool:
    return any(field.table is table for field in mention.fields)


def _follows_a_statistic(question: Question, mention: Mention, *, but_count: bool = False) -> bool:
    before = question.folded[: mention.start].rstrip(" '\"")
    for filler in (" the", " of", " all"):
        before = before.removesuffix(filler)
    if but_count and before.endswith((" number", " many", " most", " fewest", " least")):
        return False
    return any(ends_with(pattern, before.removesuffix(" number")) for pattern in _MEASURING)


def _is_only_a_cue(question: Question, mention: Mention, mentions: Sequence[Mention]) -> bool:
    """In "the total fare", "total" is no column; in "the average total" it is."""
    is_cue = any(
        pattern.fullmatch(mention.of(question.folded)) for pattern in _MEASURING if pattern not in _MEASURING[-2:]
    )
    if not is_cue or question.is_quoted(mention):
        return False
    after = question.folded[mention.end :]
    amounts = [each for each in mentions if each is not mention and each.of_kind(Kind.AMOUNT)]
    precedes_amount = any(
        each.start > mention.start and after[: each.start - mention.end].strip() in ("", "of", "of the", "of all")
        for each in amounts
    )
    is_afterthought = question.before(mention, 1).strip() in ("in", "on")
    return precedes_amount or is_afterthought or after.startswith((" number", " count"))


def words_of_its_name(question: Question, mention: Mention) -> list[Span]:
    """These are no cues: the "best" of `best_finish` is no superlative. The "total" of `total_pay` may still be one."""
    if english.STATISTICS["SUM"].match(mention.of(question.folded)):
        is_outranked = _follows_a_statistic(question, mention) or english.STATISTICS["AVG"].search(question.folded)
        is_ranked = len(mention.words) > 1 and mention.is_whole and question.folded[: mention.start].endswith(" by ")
        return list(mention.words) if is_outranked or is_ranked or mention.of(question.folded) == "totals" else []
    if english.STATISTICS["COUNT"].match(question.folded, mention.start):
        return list(mention.words) if _follows_a_statistic(question, mention) or mention.is_whole else []
    spelled: list[Span] = [
        word for word in mention.words if any(word.word in each.words + words_of(each.label) for each in mention.fields)
    ]
    if mention.is_whole and len(mention.words) > 1:
        spelled += [word for word in mention.words if word.end == mention.end]
    counters = ("number", "count", "total", "frequency") if mention.of_kind(Kind.AMOUNT) else ("number",)
    numbers = [word for word in question.words if word.word in counters and word.start == mention.end + 1]
    if mention.of_kind(Kind.AMOUNT) and (
        of := re.search(
            r"\b(?:values\b.*|distinct |unique |different )(numbers? of )$", question.folded[: mention.start]
        )
    ):
        spelled.append(Span(*of.span(1)))
    is_extreme = english.HIGHEST.fullmatch(mention.of(question.folded)) or english.LOWEST.fullmatch(
        mention.of(question.folded)
    )
    return [] if is_extreme and not mention.is_whole else [*spelled, *numbers * (not is_extreme)]
