"""Whether the words around a figure fit its column, and no other column better."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from decimal import Decimal

from tallyclaw.evidence.figures import vocabulary
from tallyclaw.evidence.figures.numerals import Numeral
from tallyclaw.evidence.figures.subjects import Setting
from tallyclaw.evidence.figures.words import Span, spaced, statistics, terms
from tallyclaw.evidence.lineage import Origin

_HEAD = re.compile(r"[ -]*(?:(?:in|of|de|an|worth of) |d')?((?:[\u3400-\u9fff]{1,4}|[a-zß]+ ?){1,3})")
_MONEY = {"tip", "price", "cost", "revenue", "profit", "salary", "toll"}
_ONLY_ITSELF = {"profit", "tip", "toll", "discount"}
_NO_MONEY = {"unit", "distance", "rating", "age", "passenger", "weight"}
_CONFLICTS = {
    "avg": {"sum", "median", "stddev"},
    "median": {"sum", "avg"},
    "sum": {"avg", "median"},
    "max": {"avg", "median", "sum", "stddev"},
    "min": {"avg", "median", "sum", "stddev"},
    "stddev": {"avg", "median", "sum"},
}
# A fare is what a trip costs, and what a rider pays.
_NEAR = {"price": "cost", "cost": "price"}


@dataclass(frozen=True)
class Measure:
    name: str
    terms: frozenset[str]
    statistic: str | None = None
    scale: str | None = None
    is_change: bool = False
    counted: frozenset[str] = frozenset()
    """For a count, the terms of the tables whose rows it counts."""

    @classmethod
    def of(cls, name: str, origin: Origin, source_names: dict[str, str], tables: Iterable[str]) -> "Measure":
        label = spaced(name)
        made_of = [source_names.get(each, each) for each in (*origin.columns, *origin.conditions)]
        found = {term for text in (label, *map(spaced, made_of)) for term in terms(text)} - {"star", "cast"}
        if "total" in origin.columns:
            found.add("total")
        named = sorted(statistics(label))
        statistic = origin.aggregate or (named[0] if len(named) == 1 and origin.scale is None else None)
        scale = origin.scale or ("either" if vocabulary.PERCENT_NAME.search(label) or "%" in name else None)
        counted = frozenset(term for table in tables for term in terms(spaced(table)) if statistic == "count")
        return cls(name, frozenset(found), statistic, scale, bool(vocabulary.CHANGE_NAME.search(label)), counted)

    def is_twin_of(self, other: "Measure") -> bool:
        """As `h1_revenue` is of `h2_revenue`."""
        are_alike = self.statistic == other.statistic is not None and self.scale == other.scale
        return are_alike and bool(self.terms & other.terms) and bool(self.terms - other.terms)

    def shifts(self, figure: Numeral, cell: Decimal) -> tuple[int, ...]:
        """The powers of ten that may stand between a cell of this column and the figure."""
        is_amount = self.statistic in ("count", "sum") or not _MONEY.isdisjoint(self.terms)
        if not figure.is_percent:
            is_money = figure.unit == "currency"
            return () if is_money and (self.statistic == "count" or self.scale == "percent") else (0,)
        match self.scale:
            case "percent":
                return (0,)
            case "fraction":
                return (2,)
            case None if is_amount:
                return ()
        return (0, 2) if abs(cell) <= 1 else (0,)


@dataclass(frozen=True)
class Wording:
    """The words that may say what a figure measures, in rings from the nearest outwards."""

    figure: Numeral
    head: str
    """What follows it directly: "trips" in "657 trips"."""
    phrase: str
    farther: Sequence[str]

    @classmethod
    def around(cls, setting: Setting, masked: Iterable[Span]) -> "Wording":
        """`masked` are the labels, whose words name rows and not columns."""
        prose, figure, sentence, clause = setting.prose, setting.figure, setting.sentence, setting.clause
        letters = list(prose.folded)
        for span in (*masked, *(each.whole for each in setting.figures)):
            letters[span.start : span.end] = "\0" * (span.end - span.start)
        text = "".join(letters)
        context = [*(span.of(text) for span in sentence.context), prose.question]
        if sentence.header is not None:
            phrase = " ".join(span.of(text) for span in (sentence.row[0], sentence.header, sentence))
            return cls(figure, "", phrase, context)
        head = _head(text, setting, figure)
        earlier = setting.figures_between(clause.start, figure.start)
        start = _head(text, setting, earlier[-1]).end if earlier else clause.start
        end = head.end if setting.figures_between(figure.end, clause.end) else clause.end
        phrase = text[figure.whole.end : end] + " " + text[start : figure.whole.start]
        before = [each.of(text) for each in setting.clauses if each.end <= clause.start]
        if len(run := setting.run(apart=list(masked))) > 1 and not head.of(text).strip():
            listed = [each.of(text) for each in setting.clauses if each.start <= run[0].start][-len(run) :]
            if len(listed) == len(run) and _lists_measures(listed):
                phrase = listed[run.index(figure)]
        rest = text[clause.end : sentence.end] if not setting.figures_between(clause.end, sentence.end) else ""
        return cls(figure, head.of(text), phrase, [text[clause.start : start], *reversed(before), rest, *context])

    def prefers(self, rival: Measure, over: Measure) -> bool:
        """Also if nothing in the words tells two columns of one measure apart."""
        if self._is_settled_for(over, rival):
            return False
        if self._counts_instead(rival, over):
            return True
        if (lean := _lean(self.head, over, rival)) or not rival.shifts(self.figure, Decimal(0)):
            return lean < 0
        if self._cannot_be(rival, over):
            return False
        rings = [self.phrase, *self.farther]
        if over.statistic == "sum" != rival.statistic and over.terms <= rival.terms:
            # An amount with no statistic is its sum.
            rings = [self.phrase, *(words for words in self.farther if rival.statistic in statistics(words))]
        lean = next(filter(None, (_lean(words, over, rival) for words in rings)), 0)
        return lean < 0 or (lean == 0 and over.is_twin_of(rival))

    def _is_settled_for(self, over: Measure, rival: Measure) -> bool:
        """By the figure's own unit or noun."""
        head = terms(self.head).keys()
        if self.figure.is_percent:
            return rival.statistic == "count" and over.terms.isdisjoint(_MONEY | _NO_MONEY)
        if self.figure.could_count and not head.isdisjoint(over.counted) and rival.statistic != "count":
            return True
        return over.statistic == "sum" and bool(over.terms) and over.terms == head and over.terms < rival.terms

    def _cannot_be(self, rival: Measure, over: Measure) -> bool:
        figure = self.figure
        if (rival.statistic == "count" and not figure.could_count) or (
            rival.scale == "percent" and not figure.is_percent
        ):
            return True
        if over.statistic == "count" != rival.statistic and terms(self.head):
            return True
        if over.statistic == "count" and rival.statistic == "avg" and figure.could_count:
            return _lean(self.phrase, over, rival) >= 0 and "avg" not in statistics(" ".join(self.farther))
        if over.statistic == "count" and rival.statistic in ("max", "min") and figure.could_count:
            # "The biggest team" is no maximum salary.
            return rival.terms.isdisjoint(terms(" ".join([self.phrase, *self.farther[:2]])))
        is_no_money = rival.terms & _NO_MONEY and not rival.terms & _MONEY
        return bool(figure.unit == "currency" and over.terms & _MONEY and is_no_money)

    def other_money(self, over: Measure) -> str | None:
        """Revenue is no profit, even where the table has no such column."""
        near = _terms(f"{self.head} {self.phrase}").keys()
        is_misnamed = over.terms & _MONEY and near.isdisjoint(over.terms)
        others = near & _ONLY_ITSELF
        if "revenue" in over.terms and re.search(r"\b(costs|expenses|kosten|couts|depenses)\b|成本", self.phrase):
            others.add("cost")
        if over.terms & {"profit", "cost"}:
            others |= near & {"revenue"}
        return min(others, default=None) if is_misnamed else None

    def _counts_instead(self, rival: Measure, over: Measure) -> bool:
        """ "770 orders" is the count of orders, not the average order value."""
        head = terms(self.head).keys()
        is_counted = rival.statistic == "count" != over.statistic and not head.isdisjoint(rival.terms)
        return is_counted and bool(own := over.terms - rival.terms) and head.isdisjoint(own)

    def names_only(self, rival: Measure, over: Measure) -> bool:
        near = _terms(f"{self.head} {self.phrase}").keys()
        return (
            not near.isdisjoint(rival.terms - over.terms) and near.isdisjoint(over.terms) and rival.statistic != "count"
        )

    def names_instead(self, unused: Measure, over: Measure) -> bool:
        """For a source column that the query does not read: "the average fare" over `avg(tip)`."""
        if over.statistic == "count" or over.scale:
            return bool(unused.terms) and unused.terms <= _terms(self.head).keys() - over.terms and not over.scale
        near = _terms(f"{self.head} {self.phrase}")
        own = over.terms | {_NEAR.get(term) for term in over.terms}
        return bool(unused.terms) and unused.terms <= near.keys() and own.isdisjoint(near)

    def contradicts(self, measure: Measure) -> bool:
        """ "The total fare" is not an average, whatever its value."""
        said = statistics(re.sub(vocabulary.PER, " ", self.phrase))
        if "total" in measure.terms or measure.statistic in statistics(self.phrase) or measure.statistic in said:
            return False
        if said == {"sum"} and any(measure.statistic in statistics(words) for words in self.farther[:2]):
            return False
        own = statistics(spaced(measure.name))
        return not said.isdisjoint(_CONFLICTS.get(measure.statistic or "", set()) - own)


def _head(text: str, setting: Setting, figure: Numeral) -> Span:
    found = _HEAD.match(text, figure.whole.end, setting.clause_of(figure).end)
    if not found:
        return Span(figure.whole.end, figure.whole.end)
    end = found.start(1)
    for word in re.finditer(r"\S+", found[1]):
        if word[0] in vocabulary.FILLER or (word[0].endswith("ing") and end > found.start(1)):
            break
        end = found.start(1) + word.end()
        if terms(word[0]) and word[0].endswith("s"):
            break
    # In "fare 24.93 tip 3.04", a word belongs to the figure after it.
    is_next_ones = (
        re.match(r"\s*[:=]?\s*\0", text[end:])
        and setting.figures_between(end, end + 5)
        and not text[found.start(1) : end].endswith("s")
    )
    return Span(figure.whole.end, figure.whole.end if is_next_ones else end)


def _lists_measures(clauses: Sequence[str]) -> bool:
    """As in "the fare and the tip are 24.93 and 3.04"."""
    known = {group.split()[0] for group in vocabulary.SYNONYMS}
    is_named = all(not known.isdisjoint(terms(each)) or statistics(each) for each in clauses)
    return is_named and all("\0" not in each[-8:] for each in clauses[:-1])


def _terms(words: str) -> dict[str, int]:
    found = terms(vocabulary.PER.sub(lambda per: " " * len(per[0]), words))
    return found | ({"total": words.rfind("total")} if re.search(r"\btotals?\b", words) else {})


def _lean(words: str, mine: Measure, rival: Measure) -> float:
    """Above zero if the words favour `mine`. Only what tells the two apart counts, and later words count for more."""
    found, said = _terms(words), statistics(words)

    def weight(measure: Measure, other: Measure) -> float:
        named = sum(
            (1 if term == "total" else 2) + found[term] / (len(words) + 1) / 2
            for term in measure.terms - other.terms
            if term in found
        )
        near = sum(_NEAR.get(term) in found.keys() - other.terms for term in measure.terms - other.terms)
        return named + near + 1.5 * (measure.statistic != other.statistic and measure.statistic in said)

    return weight(mine, rival) - weight(rival, mine)
