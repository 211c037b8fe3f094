"""Which of the labels that the prose names a figure belongs to."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum

from tallyclaw.evidence.figures import vocabulary
from tallyclaw.evidence.figures.labels import Keys, Mention
from tallyclaw.evidence.figures.layout import Sentence
from tallyclaw.evidence.figures.numerals import Numeral, ends_with
from tallyclaw.evidence.figures.prose import Clause, Prose
from tallyclaw.evidence.figures.words import Span

_LINK = re.compile(
    rf"(?:\s*[^\W\d]+){{0,2}}?\s*(?:,|/|→|(?:,\s*)?(?:{vocabulary.JOINER.pattern}|{vocabulary.COMPARISON.pattern}"
    rf"|{vocabulary.SPAN_END.pattern})\.?)\s*(?:(?:just|only|about|around|roughly|nur)\s*)?"
)
_OWNS_WHAT_FOLLOWS = re.compile(r"\s*(?:'s?|\(|的)\s*(?:[^\W\d]+\s+){0,4}|\s*")


class Nearness(IntEnum):
    CONTEXT = 1
    SENTENCE = 2
    CLAUSE = 3


@dataclass(frozen=True)
class Subject:
    keys: Keys
    """Empty if the words are about some other row, or could be about several."""
    nearness: Nearness


@dataclass(frozen=True)
class Setting:
    """A figure among its neighbours."""

    prose: Prose
    figure: Numeral
    sentence: Sentence
    clauses: Sequence[Clause]
    figures: Sequence[Numeral]
    """Those of its sentence, itself included."""

    @property
    def clause(self) -> Clause:
        return self.clause_of(self.figure)

    def clause_of(self, span: Span) -> Clause:
        return next((each for each in reversed(self.clauses) if each.start <= span.start), self.clauses[0])

    def run(self, apart: Sequence[Span] = ()) -> list[Numeral]:
        """The figures that are listed with it, as in "3.04, 1.94 and 0.97"."""
        runs = [[self.figures[0]]]
        for figure in self.figures[1:]:
            gap = Span(runs[-1][-1].whole.end, figure.whole.start)
            if _LINK.fullmatch(gap.of(self.prose.folded)) and not any(gap.overlaps(each) for each in apart):
                runs[-1].append(figure)
            else:
                runs.append([figure])
        return next(run for run in runs if self.figure in run)

    def figures_between(self, start: int, end: int) -> list[Numeral]:
        return [figure for figure in self.figures if start <= figure.start < end]


def subject_of(setting: Setting, mentions: Sequence[Mention], *, differs_otherwise: bool = False) -> Subject | None:
    """`differs_otherwise`: its clause names a label of another column, so a comparison there is not about this one."""
    mentions = [each for each in mentions if not each.overlaps(setting.figure)]
    sentence = setting.sentence
    if sentence.header is not None:
        for places in ([sentence], sentence.row, [sentence.header]):
            if named := [each for each in mentions if any(place.holds(each) for place in places)]:
                return Subject(_common(named), Nearness.CLAUSE)
        return _from_context(setting, mentions)
    named = [each for each in mentions if sentence.holds(each)]
    if (keys := _in_order(setting, named)) is not None or (keys := _in_clause(setting, named)) is not None:
        return Subject(keys, Nearness.CLAUSE)
    if _stands_apart(setting) and not (differs_otherwise and setting.clause.compares):
        return None
    if (keys := _in_sentence(setting, named)) is not None:
        return Subject(keys, Nearness.SENTENCE)
    return _from_context(setting, mentions)


def _common(mentions: Sequence[Mention]) -> Keys:
    return frozenset.intersection(*(mention.keys for mention in mentions))


def _in_order(setting: Setting, named: Sequence[Mention]) -> Keys | None:
    """ "Queens and Bronx average 3.04 and 0.15", with the labels before the figures or after them."""
    run = setting.run(apart=named)
    if len(run) < 2:
        return None
    start = max((each.end for each in setting.figures_between(0, run[0].start)), default=0)
    end = min((each.start for each in setting.figures_between(run[-1].end, setting.sentence.end)), default=10**9)
    before = [each for each in named if start <= each.start < run[0].start and not _trails(setting, each)]
    after = [each for each in named if run[-1].end <= each.start < end]
    for labels in (before, after):
        distinct = list(dict.fromkeys(each.keys for each in labels))
        if len(distinct) == len(run) and len({each.unit for each in run}) == 1:
            return distinct[run.index(setting.figure)]
    return None


def _in_clause(setting: Setting, named: Sequence[Mention]) -> Keys | None:
    prose, figure, clause = setting.prose, setting.figure, setting.clause
    before = [each for each in named if clause.holds(each) and each.end <= figure.start]
    after = next((each for each in named if clause.holds(each) and each.start >= figure.end), None)
    if after and _owner_of_trailing(setting, after) is figure:
        return after.keys
    if _is_where_it_began(setting):
        return None
    if free := [each for each in before if not _trails(setting, each)]:
        return _of_leading(setting, free, named)
    if before and not after:
        return before[-1].keys
    # In "Bronx, at 5% of Queens", the figure is not Queens's. In "5% of Queens trips" it is.
    leads = "above|below|over|under" + "|of" * any(each.end <= figure.start for each in named)
    if after and not re.search(rf"\b(?:{leads})\s*$", prose.between(figure.whole, after)):
        return after.keys
    return None


def _of_leading(setting: Setting, free: Sequence[Mention], named: Sequence[Mention]) -> Keys:
    last = free[-1]
    if _OWNS_WHAT_FOLLOWS.fullmatch(setting.prose.between(last, setting.figure.whole)):
        return last.keys
    previous = max((each.end for each in setting.figures_between(0, last.start)), default=0)
    group = [each for each in named if previous <= each.start <= last.start and not _trails(setting, each)]
    # In "Queens tips more than Bronx, at 3.04" and "Queens and Bronx average 3.04", no one label owns the figure.
    is_listed = (
        len(group) > 1
        and _LINK.fullmatch(setting.prose.between(group[-2], last))
        and "," not in setting.prose.between(group[-2], last)
    )
    if setting.clause.compares or is_listed:
        return _common(group)
    return _common([each for each in group if setting.clause.holds(each)])


def _owner_of_trailing(setting: Setting, label: Mention) -> Numeral | None:
    """The figure in "3.04 in Queens" or "3.04 (Queens)"."""
    earlier = setting.figures_between(setting.clause_of(label).start, label.start)
    if not earlier:
        return None
    gap = re.sub(r"\b(?:the|those|den|dem|der|les?|la)\s*$", "", setting.prose.between(earlier[-1].whole, label))
    later = setting.figures_between(label.end, setting.clause_of(label).end)
    if later and re.match(r"'s?\s|\s*[(:]", setting.prose.between(label, later[0].whole)) and ")" not in gap:
        return None if "'" in setting.prose.between(label, later[0].whole) or not gap.strip() else earlier[-1]
    attaches = gap.strip().endswith("(") or ends_with(vocabulary.ATTACHING, gap)
    return earlier[-1] if attaches and len(gap.split()) <= 5 else None


def _trails(setting: Setting, label: Mention) -> bool:
    return _owner_of_trailing(setting, label) is not None


def _is_where_it_began(setting: Setting) -> bool:
    """In "March rose from 100 to 150", the 100 is not March's."""
    folded, figure, run = setting.prose.folded, setting.figure, setting.run()
    if not ends_with(vocabulary.SPAN_START, folded[setting.sentence.start : figure.whole.start]) or len(run) < 2:
        earlier = setting.figures_between(setting.clause.start, figure.start)
        is_alike = bool(earlier) and earlier[-1].unit == figure.unit
        return is_alike and setting.prose.between(earlier[-1].whole, figure.whole).strip() == "from"
    return run[0] is figure and ends_with(vocabulary.SPAN_END, setting.prose.between(figure.whole, run[1].whole))


def _stands_apart(setting: Setting) -> bool:
    """Whether its clause sets it against the sentence's subject, or speaks of all rows."""
    words = setting.clause.of(setting.prose.folded)
    overall = any(found[0] != "all" or "of all" not in words for found in vocabulary.OVERALL.finditer(words))
    return setting.clause.compares or overall or _is_where_it_began(setting)


def _in_sentence(setting: Setting, named: Sequence[Mention]) -> Keys | None:
    prose, clause = setting.prose, setting.clause
    before = [each for each in named if each.end <= clause.start]
    after = [each for each in named if each.start >= clause.end and not setting.clause_of(each).compares]
    if before and vocabulary.RELATIVE.match(clause.of(prose.folded).lstrip()):
        return before[-1].keys
    all_trail = after and before and _trails(setting, before[-1]) and _trails(setting, after[0])
    if all_trail and not re.search(r"[,;]\s", prose.between(setting.figure, after[0])):
        return after[0].keys
    if subjects := [each for each in before if not _is_mere_comparison(setting, each)]:
        previous = max((each.end for each in setting.figures_between(0, subjects[-1].start)), default=0)
        group = [each for each in subjects[:-1] if each.start >= previous and not _trails(setting, each)]
        listed = [each for each in group if len(prose.between(each, subjects[-1]).split()) <= 3]
        return _common([*listed, subjects[-1]])
    if after and not setting.figures_between(setting.clause_of(after[0]).start, setting.clause_of(after[0]).end):
        return after[0].keys
    return after[0].keys if after and not setting.sentence.context else None


def _is_mere_comparison(setting: Setting, label: Mention) -> bool:
    clause = setting.clause_of(label)
    return clause.compares and not setting.figures_between(clause.start, clause.end)


def _from_context(setting: Setting, mentions: Sequence[Mention]) -> Subject | None:
    """ "Queens leads. Its average is 3.04", if the earlier words have one subject."""
    prose = setting.prose
    if vocabulary.OVERALL.match(setting.sentence.of(prose.folded).lstrip(" -")):
        return None
    for earlier in setting.sentence.context:
        named = [each for each in mentions if earlier.holds(each)]
        clauses = prose.clauses(earlier, named)
        subjects = [each for each in named if not any(clause.compares and clause.holds(each) for clause in clauses)]
        if subjects:
            return Subject(keys, Nearness.CONTEXT) if (keys := _common(subjects)) or len(subjects) == 1 else None
    return None
