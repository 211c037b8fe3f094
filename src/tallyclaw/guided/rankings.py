"""Queries for "which has the most", "the top five" and "the second lowest"."""

import re
from dataclasses import dataclass

from tallyclaw.evidence.figures.vocabulary import FILLER
from tallyclaw.evidence.figures.words import Span
from tallyclaw.guided import english
from tallyclaw.guided.clauses import ROWS, Clauses, Cue
from tallyclaw.guided.fields import ORDERED, Field, Kind, columns_of, field_named
from tallyclaw.guided.lists import holds_lists
from tallyclaw.guided.mentions import Mention, is_of_rows
from tallyclaw.guided.patterns import NOTHING, Pattern, either, in_turn, one_of, separated
from tallyclaw.guided.reading import Reading
from tallyclaw.query.tables import Table

_MOST_SHOWN = 3
_OF_GROUPS = ("most", "least", "best", "worst", "top", "fewest")
_OF_THE_ONE = re.compile(r"\b(?:of|for) the (?!most|least)[\w§ -]+ (?:with|who|that|which)\b|\bof the (?:\w+ )?$")
_NOUN_AFTER = re.compile(r" (?:§+ )?(?:expensive|[a-z]+ed|[a-z]+en|§+) ([a-z]+)(?<!s)\b")
_NOUN_BEFORE = re.compile(r"\bthe (?:\w+ )?([a-z]+) (?:with|that has|who has|having) the $")
_ASKS_HOW_LONG = re.compile(r"\b(?:how|length|number of)\b")


@dataclass(frozen=True)
class Key:
    """What rows or groups are ordered by."""

    of_rows: tuple[Field, ...] = ()
    of_groups: Pattern = NOTHING
    mention: Mention | None = None
    subject: Mention | None = None
    """What is ranked, where the key's own words say so, as in "the most common colour"."""


def ranking(clauses: Clauses, subject: list[Field] | None = None) -> Pattern:
    reading = clauses.reading
    cue = _deciding_cue(clauses)
    if any(
        each.endswith("est") and reading.question.text.startswith(each, cue.end + 1) for each in reading.passed_over
    ):
        return NOTHING
    key = _key(clauses, cue)
    shown = [subject] if subject else _shown(clauses, cue, key)
    tail = _limit(clauses, cue, has_subject=bool(shown))
    outer = [each for each in clauses.statistics if _is_of_the_top(clauses, each, cue, key)]
    if outer:
        items = separated((clauses.measure(each)[0] for each in outer), ", ")
        return clauses.select(items, _order_rows(clauses, cue, key), tail)
    distinct = "DISTINCT " * (reading.cue(english.DISTINCT) is not None and not reading.cue(english.REPEATS))
    if not shown or (distinct and shown == [[*key.of_rows]]):
        if not distinct and _is_of_a_thing(reading, cue, key) and clauses.naming():
            return clauses.select(clauses.any_field(clauses.naming()), _order_rows(clauses, cue, key), tail)
        if tail == " LIMIT 1" and not reading.numbers.closest_to:
            extremes = {"DESC": "MAX({})", "ASC": "MIN({})"}
            return clauses.select(
                one_of(clauses.any_field([each], extremes[_direction(reading, cue, each)]) for each in key.of_rows)
            )
        return one_of(
            clauses.select(distinct + clauses.names.of(field), _order_rows(clauses, cue, Key((field,))), tail)
            for field in key.of_rows
        )
    by_row = clauses.select(separated(map(clauses.any_field, shown), ", "), _order_rows(clauses, cue, key), tail)
    direction = _direction(reading, cue, key.mention.fields[0] if key.mention and clauses.statistics else None)
    # A second column makes finer groups, so it must be asked for.
    others = shown[1:] if len(reading.tables) > 1 or " and " in reading.cue_text else []
    by_group = one_of(
        clauses.select(
            separated([clauses.names.of(field), *map(clauses.any_field, others)], ", "),
            f" GROUP BY {clauses.names.of(field)} ORDER BY ",
            key.of_groups,
            f" {direction}",
            tail,
        )
        for field in shown[0]
        if (_sorts_into_groups(clauses, field, key) if key.of_rows else not _is_one_row_each(clauses, field))
    )
    is_of_groups = by_group != NOTHING and cue.of(reading.cue_text) in _OF_GROUPS
    only_sorts = reading.numbers.wants_all and not reading.cue(english.GROUPED) and not is_of_groups
    if key.of_rows and (only_sorts or _is_of_one_row(reading, cue)):
        return by_row
    return by_group if is_of_groups else either(by_row, by_group)


def _is_of_a_thing(reading: Reading, cue: Cue, key: Key) -> bool:
    """As in "the cheapest flat" and "the most voted release", which want its name beside the figure."""
    if key.mention is None or key.mention.start > cue.end + 1 or len(reading.tables) > 1:
        return False
    is_an_adjective = key.mention.of(reading.question.folded).endswith(("est", "ed", "expensive"))
    noun = reading.question.between(key.mention.end, len(reading.cue_text))[:1]
    return is_an_adjective and any(each.word not in FILLER for each in noun) and not reading.cue_text.startswith("how")


def _is_of_one_row(reading: Reading, cue: Cue) -> bool:
    """As in "the largest single order", and "the role of the employee with the best pay"."""
    return (
        any(word.word in ("single", "individual") for word in reading.question.words)
        or (len(reading.tables) == 1 and reading.table_after(cue, bool(reading.numbers.limit)) is not None)
        or _OF_THE_ONE.search(reading.cue_text[: cue.start]) is not None
        or (len(reading.tables) == 1 and _ranks_the_rows(reading, cue))
    )


def _ranks_the_rows(reading: Reading, cue: Cue) -> bool:
    """As in "the most expensive house" and "the people with the most votes", where no column has that noun."""
    found = [_NOUN_AFTER.match(reading.cue_text, cue.end), _NOUN_BEFORE.search(reading.cue_text, 0, cue.start)]
    nouns = [word for each in found if each for word in reading.question.between(*each.span(1))]
    return any(
        (is_of_rows(noun, reading.tables[0]) or any(span.holds(noun) for span, _ in reading.named_tables))
        and not any(each.overlaps(noun) for each in reading.mentions)
        for noun in nouns
    )


def _deciding_cue(clauses: Clauses) -> Cue:
    """In "the top five cheapest" it is the second."""
    if not clauses.superlatives:
        closest = clauses.reading.cues(english.CLOSEST)[0]
        return Cue(closest.start, closest.end, "MIN")
    text = clauses.reading.cue_text
    return next((cue for cue in clauses.superlatives if cue.of(text) not in ("top", "bottom")), clauses.superlatives[0])


def _key(clauses: Clauses, cue: Cue) -> Key:
    reading = clauses.reading
    word = cue.of(reading.cue_text)
    if common := next(
        (each for each in reading.cues(english.COMMON) if reading.question.distance(cue, each) <= 1), None
    ):
        return Key(of_groups=ROWS, subject=reading.after(common, 1, among=reading.free))
    if reading.cue(english.SHARE) and reading.conditions:
        return Key(of_groups=in_turn("SHARE(", clauses.all_of([reading.conditions.pop()]), ")"))
    own = _own_mention(reading, cue)
    if key := _by_statistic(clauses, cue, own):
        return key
    if (sold := clauses.units_sold()) != NOTHING and word in _OF_GROUPS and not _is_of_one_row(reading, cue):
        return Key(of_groups=sold, mention=next((each for each in reading.free if each.of_kind(Kind.AMOUNT)), None))
    counts = word in ("most", "least", "fewest", "more", "fewer") or bool(
        re.compile(r" (?:amount|no) of").match(reading.question.folded, cue.end)
    )
    following = own or reading.after(cue, 2, Kind.AMOUNT, among=reading.free)
    if following is None and not counts:
        following = reading.after(cue, 0, *ORDERED, among=[each for each in reading.free if not each.is_faint])
    if counts and clauses.counts_rows(cue) and not (following and reading.question.distance(cue, following) == 0):
        counted = reading.after(
            cue, 0, among=[each for each in reading.free[1:] if each.is_whole and each.fields != reading.free[0].fields]
        )
        return Key(of_groups=clauses.count(cue)[0] if counted else ROWS, mention=counted)
    if mention := following or _any_amount(clauses, cue):
        return _by_amount(clauses, mention)
    if word in ("latest", "newest", "earliest", "oldest") or reading.cue_text[cue.end :].startswith(" recent"):
        years = [each for each in columns_of(reading.tables[0]) if each.kind is Kind.CODE and "year" in each.words]
        return Key(tuple(clauses.times() or years))
    if not counts and (implied := clauses.implied_amount(cue)):
        return _by_amount(clauses, implied)
    has_object = reading.after(cue, 1) in reading.free[1:] or any(
        each in reading.question.text[cue.end :] for each in reading.passed_over
    )
    return Key(of_groups=ROWS) if english.BY_SIZE.fullmatch(word) and not has_object else Key()


def _own_mention(reading: Reading, cue: Cue) -> Mention | None:
    """The column that "oldest" or "cheapest" implies, unless one is named beside it, as in "cheapest to rent"."""
    span = Span(cue.start, cue.end + len(" expensive") * reading.question.folded.startswith(" expensive", cue.end))
    own = next((each for each in reading.mentions if each.overlaps(span) and each.of_kind(*ORDERED)), None)
    if own is None or own.is_whole or len(own.words) > 1:
        return own
    others = [
        each for each in reading.free[1:] if each.of_kind(Kind.AMOUNT) and not english.RANKS & {*each.fields[0].words}
    ]
    return next((each for each in others if each is not own and reading.question.distance(span, each) <= 1), own)


def _by_statistic(clauses: Clauses, cue: Cue, own: Mention | None) -> Key | None:
    """As in "the highest average tip", or "oldest on average"."""
    for statistic in clauses.statistics:
        is_afterthought = clauses.reading.question.before(statistic, 1).strip() in ("on", "in")
        if own and is_afterthought:
            return Key(of_groups=clauses.any_field(own.fields, f"{statistic.function}({{}})"), mention=own)
        is_its_subject = clauses.reading.question.distance(statistic, cue) <= 2 and not clauses.reading.cue_text[
            cue.end :
        ].strip("?. ")
        if (
            statistic.start > cue.start
            or is_afterthought
            or is_its_subject
            or (clauses.reading.numbers.wants_all and not own)
        ):
            measure, mention = clauses.measure(statistic)
            if mention and statistic.function == "COUNT" and mention.of_kind(Kind.AMOUNT):
                return _by_amount(clauses, mention)
            return Key(of_groups=measure, mention=mention)
    return None


def _any_amount(clauses: Clauses, cue: Cue) -> Mention | None:
    reading = clauses.reading
    amounts = [each for each in reading.free if each.of_kind(Kind.AMOUNT)]
    if reading.table_after(cue, 0) and cue.of(reading.cue_text) in ("busiest", "quietest"):
        return None
    following = [each for each in amounts if each.start > cue.start]
    return next(iter(following), None) or next(reversed(amounts), None)


def _by_amount(clauses: Clauses, mention: Mention) -> Key:
    amounts = mention.of_kind(Kind.AMOUNT)
    of_groups = either(clauses.any_field(amounts, "SUM({})"), clauses.any_field(amounts, "AVG({})"))
    if any(field.is_quotient for field in amounts):
        of_groups = one_of(_quotient_of_sums(clauses, field) for field in amounts)
    return Key(tuple(amounts or mention.of_kind(*ORDERED)), of_groups, mention)


def _quotient_of_sums(clauses: Clauses, field: Field) -> str:
    parts = (Field(column.name, Kind.AMOUNT, ((table, column),)) for table, column in field.sources)
    return field.template.partition("{")[0] + " / ".join(f"SUM({clauses.names.of(part)})" for part in parts)


def _sorts_into_groups(clauses: Clauses, field: Field, key: Key) -> bool:
    is_across_tables = any(each.table is not field.table for each in key.of_rows)
    return field.kind is not Kind.AMOUNT and (is_across_tables or not field.is_mostly_distinct(clauses.reading.catalog))


def _is_one_row_each(clauses: Clauses, field: Field) -> bool:
    """Every group would then tie."""
    reading = clauses.reading
    return (
        len(reading.tables) == 1
        and field.is_column
        and not holds_lists(field, reading.catalog)
        and field.glance(reading.catalog).distinct == field.table.row_count > 2
    )


def _shown(clauses: Clauses, cue: Cue, key: Key) -> list[list[Field]]:
    """For each column to show, the fields that it could be."""
    reading = clauses.reading
    keyed = set(key.mention.fields if key.mention else ())
    mentions = [
        each for each in reading.free if each is not key.mention and not (key.of_rows and {*each.fields} & keyed)
    ]
    if key.mention and not any(each.start < cue.start for each in mentions):
        mentions = [each for each in mentions if not _only_qualifies(reading, each, key.mention)]
    mentions = clauses.asked_for(sorted(mentions, key=lambda mention: mention is not key.subject))
    if shown := list(dict.fromkeys(mention.fields for mention in mentions)):
        return [list(fields) for fields in shown[:_MOST_SHOWN]]
    if key.of_rows and key.of_rows[0].is_a_length and not _ASKS_HOW_LONG.search(reading.question.folded):
        return [[field_named(key.of_rows[0].table, key.of_rows[0].column.name)]]
    if any(each is not key.mention and each.end < cue.start and {*each.fields} & keyed for each in reading.free):
        return []
    subject, asks_which = _subject_table(clauses, cue, key), reading.cue(english.ASKS_WHICH)
    asks_for_rows = english.FIND_THE_ROW.match(reading.cue_text) and clauses.naming()
    if not (subject or not key.of_rows or asks_which or asks_for_rows) or any(each.is_a_length for each in key.of_rows):
        return []
    return [[] if not key.of_rows and len(reading.tables) == 1 and not asks_which else clauses.naming(subject)]


def _only_qualifies(reading: Reading, mention: Mention, key: Mention) -> bool:
    """As "mothers" does in "the largest gains among mothers who smoke"."""
    gap = reading.cue_text[key.end : mention.start]
    is_in_a_clause = not mention.is_whole or re.search(r"\b(?:among|who|that)\b", gap) is not None
    is_the_time = reading.cue_text.startswith("when") and mention.of_kind(Kind.TIME, Kind.CODE)
    return len(gap) > 1 and is_in_a_clause and not is_the_time and not re.search(r"[.?,]", gap)


def _subject_table(clauses: Clauses, cue: Span, key: Key) -> Table | None:
    reading = clauses.reading
    is_before_key = reading.after(cue, 0, *ORDERED) is None or any(each.overlaps(cue) for each in reading.mentions)
    earlier = next((table for span, table in reading.named_tables if span.end <= cue.start), None)
    # In "the most expensive journal", the key is an adjective.
    ends = key.mention.end if key.mention and cue.of(reading.cue_text) in ("most", "least") else None
    qualified = next((table for span, table in reading.named_tables if span.start - 1 == ends), None)
    return earlier or qualified or (reading.table_after(cue, 1) if is_before_key else None)


def _is_of_the_top(clauses: Clauses, statistic: Cue, cue: Cue, key: Key) -> bool:
    """As in "the average fare of the ten longest trips"."""
    is_afterthought = clauses.reading.question.before(statistic, 1).strip() in ("on", "in")
    has_many = (clauses.reading.numbers.limit or 1) > 1
    return (
        statistic.end <= cue.start
        and statistic.function != "COUNT"
        and not is_afterthought
        and has_many
        and bool(key.of_rows)
    )


def _order_rows(clauses: Clauses, cue: Cue, key: Key) -> Pattern:
    reading = clauses.reading

    def ordered(field: Field) -> str:
        name = clauses.names.of(field)
        if reading.numbers.closest_to:
            return f"ABS({name} - {reading.numbers.closest_to}) ASC"
        return f"{name} {_direction(reading, cue, field)}"

    return in_turn(" ORDER BY ", one_of(map(ordered, key.of_rows)))


def _direction(reading: Reading, cue: Cue, field: Field | None) -> str:
    """The best rank, the oldest date and the fastest time are the lowest."""
    word = cue.of(reading.cue_text)
    counts_down = field is not None and (
        (english.RANKS & {*field.words} and english.BY_MERIT.fullmatch(word))
        or (field.kind is not Kind.AMOUNT and word in ("oldest", "youngest"))
        or (english.OF_DURATION & {*field.words[-2:]} and english.OF_SPEED.fullmatch(word))
        or ("time" in field.words and word in ("best", "worst"))
    )
    return "DESC" if (cue.function == "MAX") != bool(counts_down) else "ASC"


def _limit(clauses: Clauses, cue: Cue, *, has_subject: bool) -> str:
    reading = clauses.reading
    numbers = reading.numbers
    if numbers.wants_all:
        return ""
    if numbers.skip:
        return f" LIMIT 1 OFFSET {numbers.skip}"
    first = next((each for each in reading.free[:1] if each.start < cue.start or cue.start == 0), None)
    asks_for_several = (
        first is not None
        and first.of(reading.question.folded).endswith("s")
        and not any(field.label.lower().endswith("s") for field in first.fields)
    )
    is_plural = (
        asks_for_several
        and " is " not in reading.cue_text
        and not reading.question.folded.startswith("which of ")
        and reading.question.folded.startswith(("which", "list", "top", "show", "what are"))
    )
    return f" LIMIT {numbers.limit or (10 if is_plural and (has_subject or cue.of(reading.cue_text) == 'top') else 1)}"
