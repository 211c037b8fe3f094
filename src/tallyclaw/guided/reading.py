"""A question, read against the tables in scope."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from tallyclaw.evidence.figures.words import Span
from tallyclaw.guided.conditions import Bound, Condition
from tallyclaw.guided.fields import Kind
from tallyclaw.guided.mentions import Mention, Named
from tallyclaw.guided.numbers import Numbers
from tallyclaw.guided.question import Question
from tallyclaw.query.catalog import Catalog
from tallyclaw.query.tables import Table


class CannotAnswer(Exception):
    """Its message tells the user why, and holds no figure."""


def quoted(words: str) -> str:
    """The user's own words, with no digit that could pass for a figure."""
    return '"' + re.sub(r"\d+", "…", words) + '"'


@dataclass(frozen=True)
class Threshold:
    """A bound on a statistic, such as "more than 100 trips" or "an average above 3"."""

    bound: Bound
    function: str
    of: Mention | None


@dataclass
class Reading:
    question: Question
    catalog: Catalog
    tables: list[Table]
    """The first is the one that the question is about."""
    named_tables: Named
    mentions: list[Mention]
    conditions: list[Condition]
    numbers: Numbers
    cue_text: str
    """The folded question without the values and names in it, so that none of them passes for a cue."""
    thresholds: list[Threshold] = field(default_factory=list)
    tied: list[Mention] = field(default_factory=list)
    """The mentions that only say what a condition is about."""
    passed_over: list[str] = field(default_factory=list)
    """Words that may matter, and that match nothing in the data."""

    @property
    def free(self) -> list[Mention]:
        return [mention for mention in self.mentions if mention not in self.tied]

    def cues(self, pattern: re.Pattern[str]) -> list[Span]:
        return [Span(*found.span()) for found in pattern.finditer(self.cue_text)]

    def cue(self, pattern: re.Pattern[str]) -> Span | None:
        return next(iter(self.cues(pattern)), None)

    def after(self, span: Span, within: int, *kinds: Kind, among: Sequence[Mention] | None = None) -> Mention | None:
        """The first mention that follows the span, or that the span is a word of."""
        candidates = (each for each in self._fitting(kinds, among) if each.end > span.start)
        return next((each for each in candidates if self.question.distance(span, each) <= within), None)

    def before(self, span: Span, within: int, *kinds: Kind) -> Mention | None:
        candidates = (each for each in reversed(self._fitting(kinds, None)) if each.start < span.end)
        return next((each for each in candidates if self.question.distance(span, each) <= within), None)

    def table_after(self, span: Span, within: int) -> Table | None:
        following = ((place, table) for place, table in self.named_tables if place.end > span.start)
        return next((table for place, table in following if self.question.distance(span, place) <= within), None)

    def _fitting(self, kinds: Sequence[Kind], among: Sequence[Mention] | None) -> list[Mention]:
        return [each for each in (self.mentions if among is None else among) if not kinds or each.of_kind(*kinds)]
