"""The parts of a query that a reading allows."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from tallyclaw.evidence.figures.words import Span
from tallyclaw.guided import english
from tallyclaw.guided.conditions import Condition, Test
from tallyclaw.guided.fields import ORDERED, Field, Kind, columns_of, date_part, naming_field, quantities, typed_columns
from tallyclaw.guided.likeness import likeness
from tallyclaw.guided.mentions import Mention, is_of_rows
from tallyclaw.guided.names import Names
from tallyclaw.guided.patterns import NOTHING, Pattern, in_turn, one_of, separated
from tallyclaw.guided.reading import Reading, Threshold
from tallyclaw.query.tables import Table

ROWS = "COUNT(*)"
_OPENS_THE_REQUEST = re.compile(r"(?<=, )(?:what|which|who|list|show|give|find|return)\b")
_BEFORE_A_LISTED_COLUMN = re.compile(
    r"(?:[,.?:;&/]|\b(?:and|or|plus|their|its))(?: (?:the|also|give|show|list|return|what|is|are))* ?\W?$"
)
_BEFORE_A_WANTED_COLUMN = re.compile(r"\b(?:what|which|whose|each|every|per|by|with(?: the)?|and [a-z ]+) $")
_FEW_AMOUNTS = 2


@dataclass(frozen=True)
class Cue(Span):
    function: str


class Clauses:
    def __init__(self, reading: Reading) -> None:
        self.reading = reading
        self.names = Names(reading)
        self.superlatives = self._cues({"MAX": english.HIGHEST, "MIN": english.LOWEST})
        if not self.superlatives and re.search(
            r"(?:^|, )(?:which|who|what(?=.* (?:with|in|has|have) (?:more|fewer|less) ))\b(?!.*\b(?:than|or)\b)",
            reading.question.folded,
        ):
            self.superlatives = self._cues({"MAX": english.GREATER, "MIN": english.LESSER_ONE})
        statistics = self._cues(english.STATISTICS)
        self.statistics = [cue for cue in statistics if not self._is_redundant(cue, statistics)]

    def select(self, items: Pattern, *tail: Pattern, conditions: Sequence[Condition] | None = None) -> Pattern:
        where = self.where(self.reading.conditions if conditions is None else conditions)
        return in_turn("SELECT ", items, f" FROM {self.names.table}", where, *tail)

    def where(self, conditions: Sequence[Condition]) -> Pattern:
        return in_turn(" WHERE ", self.all_of(conditions)) if conditions else ""

    def all_of(self, conditions: Sequence[Condition]) -> Pattern:
        """Conditions with "or" between them in the question are bracketed together."""
        groups: list[list[Condition]] = []
        for condition in conditions:
            gap = self.reading.cue_text[groups[-1][-1].end : condition.start].split() if groups else []
            if "or" in gap and "and" not in gap:
                groups[-1].append(condition)
            else:
                groups.append([condition])
        alternatives = [separated((one_of(map(self.test, each.tests)) for each in group), " OR ") for group in groups]
        return separated(
            (
                in_turn("(", each, ")") if len(group) > 1 else each
                for each, group in zip(alternatives, groups, strict=True)
            ),
            " AND ",
        )

    def test(self, test: Test) -> Pattern:
        start = f"{self.names.of(test.field)} {test.operator} "
        if not (others := test.others):
            return start + (self.names.of(test.against) if test.against else test.operand)
        name, table = self.names.of(others.field), self.reading.catalog.table(others.table or others.field.table.name)
        item = f"{others.function}({name})" if others.function else name
        return in_turn(start, f"(SELECT {item} FROM {self.names.of_table(table)}", self.where(others.conditions), ")")

    def any_field(self, fields: Iterable[Field], template: str = "{}") -> Pattern:
        return one_of(template.format(self.names.of(field)) for field in fields)

    def measure(self, cue: Cue) -> tuple[Pattern, Mention | None]:
        """The statistic that a cue asks for, and the mention that it is of."""
        if cue.function == "COUNT":
            return self.count(cue)
        kinds = ORDERED if cue.function in ("MAX", "MIN") else (Kind.AMOUNT,)
        is_a_count = cue.function == "SUM" and self.counts_rows(cue) and not self.reading.after(cue, 2, Kind.AMOUNT)
        if not is_a_count and (mention := self.measured(cue, *kinds)):
            return self.any_field(mention.of_kind(*kinds), f"{cue.function}({{}})"), mention
        if is_a_count and not self.reading.after(cue, 0, Kind.TEXT):
            return ROWS, self.reading.after(cue, 0)
        if cue.of(self.reading.cue_text) in ("latest", "newest", "earliest"):
            return self.any_field(self.times(), f"{cue.function}({{}})"), None
        return NOTHING, None

    def measured(self, cue: Span, *kinds: Kind) -> Mention | None:
        reading = self.reading
        candidates = [each for each in reading.free if each.of_kind(*kinds) and each not in self.groups()]
        following = reading.after(
            cue, 2, *kinds, among=[each for each in reading.mentions if each not in self.groups()]
        )
        nearest = min(candidates, key=lambda each: reading.question.distance(cue, each), default=None)
        return following or nearest or self.implied_amount(cue)

    def implied_amount(self, cue: Span) -> Mention | None:
        """For "the best lift" of a table with few amounts, if every word of the question is accounted for."""
        reading = self.reading
        named = reading.after(cue, 0)
        if reading.passed_over or (named and named.is_whole) or len(reading.tables) > 1:
            return None
        tested = {field for condition in reading.conditions for field in condition.fields}
        amounts = [each for each in columns_of(reading.tables[0]) if each.kind is Kind.AMOUNT and each not in tested]
        words = [word.word for word in reading.question.words if word.start > cue.start]
        alike = [each for each in amounts if any(likeness(word, part) for word in words for part in each.words)]
        fields = (
            alike if len(alike) == 1 else amounts if len(amounts) <= _FEW_AMOUNTS and not self.counts_rows(cue) else []
        )
        return Mention(cue.start, cue.end, tuple(fields)) if fields else None

    def count(self, cue: Span) -> tuple[Pattern, Mention | None]:
        reading = self.reading
        if self._counts_goods(cue) and (sold := self.units_sold()) != NOTHING:
            return sold, None
        start = cue.start if self.is_added(cue) else 0
        is_distinct = any(each.start >= start for each in reading.cues(english.DISTINCT))
        among = [each for each in reading.free if each not in self.groups() and each.end > start]
        mention = reading.after(cue, 3 if is_distinct else 0, among=among)
        if mention is None and not self.counts_rows(cue):
            mention = reading.after(cue, 1, Kind.TEXT, Kind.CODE, among=among)
        if is_distinct and mention is None and (table := reading.table_after(cue, 1)) and len(reading.tables) > 1:
            return self.any_field(self.naming(table), "COUNT(DISTINCT {})"), None
        if mention is None and not self.counts_rows(cue) and not reading.conditions and not self.is_added(cue):
            mention = (
                next((each for each in among if each.is_whole and each.of_kind(Kind.AMOUNT)), None)
                if reading.passed_over
                else None
            )
        is_of_a_table = reading.table_after(cue, 0) and not (
            mention and mention.start <= cue.end + 1 and mention.of_kind(Kind.AMOUNT)
        )
        if mention is None or (is_of_a_table and not is_distinct):
            if is_distinct and len(reading.tables) == 1 and (named := among[:1]):
                return self.any_field(named[0].fields, "COUNT(DISTINCT {})"), named[0]
            return self.any_field(self.naming(), "COUNT(DISTINCT {})") if is_distinct else ROWS, None
        if is_distinct:
            return self.any_field(mention.fields, "COUNT(DISTINCT {})"), mention
        return one_of(map(self._count_of, mention.fields)), mention

    def units_sold(self) -> Pattern:
        """What sells is told by a quantity, where a row can hold several."""
        reading = self.reading
        cue, fields = english.SOLD.search(reading.question.folded), quantities(columns_of(reading.tables[0]))
        is_alone = all({*each.of_kind(Kind.AMOUNT)} <= {*fields} for each in reading.mentions)
        is_asked = cue and fields and is_alone and not reading.cue(english.DISTINCT)
        return self.any_field(fields, "SUM({})") if is_asked else NOTHING

    def _counts_goods(self, cue: Span) -> bool:
        is_a_value = any(each.start == cue.end + 1 for each in self.reading.conditions)
        return is_a_value or self.reading.question.folded.startswith((" pieces", " items"), cue.end)

    def is_added(self, cue: Span) -> bool:
        """To columns that were asked for before it, as in "the regions and the number of shops in each"."""
        before = self.reading.question.folded[: cue.start]
        is_listed = re.search(
            r"(?:,|\band|\bwith)(?: (?:the|their|its|also|corresponding|respective|total))* $", before
        )
        return bool(is_listed) and any(each.end < cue.start for each in self.reading.free)

    def asked_for(self, mentions: Sequence[Mention]) -> list[Mention]:
        """Not those that only say what the question is about, as "mothers" does in "the ages of mothers who smoke"."""
        folded = self.reading.question.folded
        start = opener.start() if (opener := _OPENS_THE_REQUEST.search(folded)) else 0
        kept: list[Mention] = []
        for mention in sorted(mentions, key=lambda each: each.start < start):
            before = folded[: mention.start]
            is_spelled = all(word.word in mention.fields[0].words for word in mention.words)
            runs_on = is_spelled and any(each.end + 1 == mention.start for each in kept)
            is_wanted = mention.is_whole and (runs_on or _BEFORE_A_WANTED_COLUMN.search(before))
            if not kept or is_wanted or _BEFORE_A_LISTED_COLUMN.search(before):
                kept.append(mention)
        return kept

    def counts_rows(self, cue: Span) -> bool:
        """The next words name things to count, and no amount."""
        words = self.reading.question.between(cue.end, len(self.reading.cue_text))
        words = [word for word in words if word.word not in ("of", "the", "amount", "number")][:2]
        is_named = self.reading.table_after(cue, 1) or self.reading.after(cue, 0, Kind.TEXT, Kind.CODE, Kind.TIME)
        return bool(is_named) or any(is_of_rows(word, self.reading.tables[0]) for word in words)

    def threshold(self, threshold: Threshold) -> Pattern:
        bound, mention = threshold.bound, threshold.of
        if threshold.function == "COUNT":
            return self.count(bound)[0]
        if threshold.function == "SHARE":
            return (
                in_turn("SHARE(", self.all_of([self.reading.conditions.pop()]), ")")
                if self.reading.conditions
                else NOTHING
            )
        assert mention is not None
        return self.any_field(mention.of_kind(*ORDERED), f"{threshold.function}({{}})")

    def groups(self) -> list[Mention]:
        """What follows "by", "per" or "each", and what "and" adds to that."""
        folded, found = self.reading.question.folded, list[Mention]()
        for mention in self.reading.free:
            before = folded[: mention.start]
            is_added = bool(found) and folded[found[-1].end : mention.start].strip() in ("and", ",", "and the")
            is_period = mention.of(folded).endswith("ly") and not mention.fields[0].is_column
            ranks_by_it = self.superlatives and before.endswith("by ") and mention.fields[0].kind is Kind.AMOUNT
            if (english.BEFORE_A_GROUP.search(before) or is_added or is_period) and not ranks_by_it:
                found.append(mention)
        return found

    def grouping(self) -> list[list[Field]]:
        """For each thing to group by, the fields that it could be."""
        reading = self.reading
        found = [list(mention.fields) for mention in self.groups()]
        for cue in reading.cues(english.GROUPED):
            table = reading.table_after(cue, 0)
            if (
                table
                and len(reading.tables) > 1
                and not found
                and cue.of(reading.cue_text) != "for all"
                and not any(
                    cue.end < each.start and not reading.question.distance(cue, each) for each in self.superlatives
                )
            ):
                found.append(self.naming(table))
        if not found and reading.cue(english.OVER_TIME):
            found.append([date_part(field, self._period(field)) for field in self.times()])
        return found

    def naming(self, table: Table | None = None) -> list[Field]:
        table = table or self.reading.tables[0]
        asks = re.search(r"(?:^|, )(who|where)\b|\b(everyone|anyone)\b", self.reading.cue_text)
        wanted = (english.PLACES if asks[1] == "where" else english.PEOPLE) if asks else frozenset()
        fitting = [
            each
            for each in columns_of(table)
            if each.kind is Kind.TEXT and wanted & {*each.words[-2:]} and {*each.words[-1:]} <= wanted | {"name"}
        ]
        field = next(iter(fitting), None) or naming_field(table, self.reading.catalog)
        return [field] if field else []

    def times(self) -> list[Field]:
        return [
            field
            for table in self.reading.tables
            for field in typed_columns(table, self.reading.catalog)
            if field.kind is Kind.TIME
        ]

    def _period(self, field: Field) -> str:
        profile = field.glance(self.reading.catalog)
        days = getattr(profile.maximum - profile.minimum, "days", 0) if hasattr(profile.minimum, "year") else 0
        return "day" if days <= 92 else "month" if days <= 6 * 365 else "year"

    def _count_of(self, field: Field) -> Pattern:
        name = self.names.of(field)
        if field.kind is Kind.AMOUNT:
            return f"SUM({name})"
        is_key = field.words[-1:] == ("id",) and field.glance(self.reading.catalog).distinct < field.table.row_count
        return ROWS if field.is_mostly_distinct(self.reading.catalog) and not is_key else f"COUNT(DISTINCT {name})"

    def _cues(self, patterns: dict[str, re.Pattern[str]]) -> list[Cue]:
        found = [Cue(span.start, span.end, name) for name, each in patterns.items() for span in self.reading.cues(each)]
        return sorted(found, key=lambda cue: cue.start)

    def _is_redundant(self, cue: Cue, cues: Sequence[Cue]) -> bool:
        """As "total" is in "the total number of", "how many in total" and "how much on average"."""
        text, others = cue.of(self.reading.cue_text), [each for each in cues if each is not cue]
        is_vague = text in english.VAGUE_STATISTICS or self.reading.question.before(cue, 1).strip() == "in"
        rivals = others if is_vague else [each for each in others if self._are_one_phrase(cue, each)]
        if text == "how much" and self.superlatives:
            return True
        return any(self._precedence(each) > self._precedence(cue) for each in rivals)

    def _are_one_phrase(self, one: Span, other: Span) -> bool:
        gap = self.reading.cue_text[min(one.end, other.end) : max(one.start, other.start)]
        return set(gap.split()) <= {"the", "of"}

    def _precedence(self, cue: Cue) -> tuple[int, int]:
        return {"SUM": 0, "COUNT": 1}.get(cue.function, 2), cue.start
