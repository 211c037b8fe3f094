"""Which columns and tables the words of a question name."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import takewhile

from tallyclaw.evidence.figures.vocabulary import FILLER
from tallyclaw.evidence.figures.words import Span, Token, fold, stem
from tallyclaw.guided import english
from tallyclaw.guided.fields import Field, Kind, date_part, durations, revenues, snake, telling_words
from tallyclaw.guided.question import Question
from tallyclaw.query.tables import Table

_EXACT, _ALIKE = 1.0, 0.7
_NEAR = 2
_DATE_WORDS = {
    "year": "year yearly annual annually",
    "quarter": "quarter quarterly",
    "month": "month monthly",
    "week": "week weekly",
    "weekday": "weekday",
    "day": "day daily date",
    "hour": "hour hourly",
}
_STANDS_FOR = {
    (stem(word), stem(meant))
    for words, meanings in english.STANDS_FOR.items()
    for word in words.split()
    for meant in meanings.split()
} | {(word, str(number)) for word, number in english.ORDINALS.items()}


@dataclass(frozen=True)
class Mention(Span):
    fields: tuple[Field, ...]
    """The model chooses among them."""
    is_whole: bool = True
    """Every word of the name is there."""
    words: frozenset[Token] = frozenset()
    is_faint: bool = False
    """It is a word for the rows, such as "employees", that happens to be part of a name."""

    def of_kind(self, *kinds: Kind) -> list[Field]:
        return [field for field in self.fields if field.kind in kinds]


@dataclass(frozen=True)
class _Match:
    field: Field
    words: frozenset[Token]
    score: float
    is_whole: bool


def likeness(word: str, name_word: str) -> float:
    if word == name_word or (stem(word) == stem(name_word) and word not in FILLER):
        return _EXACT
    if word in FILLER:
        return 0
    if (stem(word), stem(name_word)) in _STANDS_FOR:
        return _ALIKE
    shared = sum(1 for _ in takewhile(lambda pair: pair[0] == pair[1], zip(word, name_word, strict=False)))
    is_cut_short = shared >= 4 and shared == min(len(word), len(name_word))
    is_cut_short |= len(word) >= 5 and name_word[1:] == word
    is_alike = word.isalpha() and word != "count" and name_word != "count" and (is_cut_short or shared >= 6)
    return _ALIKE if is_alike else 0


def table_mentions(question: Question, tables: Sequence[Table]) -> list[tuple[Span, Table]]:
    """In the question's order. Of names that overlap, the longest wins."""
    found = [
        (Span(min(word.start for word in words), max(word.end for word in words)), table)
        for table in tables
        for words, score, is_whole in _places(question, telling_words(table.label or table.name))
        if is_whole and score == _EXACT
    ]
    kept = [
        (span, table) for span, table in found if not any(other.holds(span) and other != span for other, _ in found)
    ]
    return sorted(kept, key=lambda pair: pair[0].start)


def mentions_in(question: Question, fields: Sequence[Field], taken: Sequence[Span] = ()) -> list[Mention]:
    """In the question's order. Words inside `taken` are passed over."""
    matches = [
        _Match(field, words, score, is_whole)
        for field in fields
        for words, score, is_whole in [*_places(question, field.words, taken), *_as_one_word(question, field, taken)]
        if is_whole or any(_could_name(question, word) for word in words)
    ]
    mentions = _best(matches)
    used = [*taken, *(word for mention in mentions if mention.is_whole for word in mention.words)]
    derived = list(_derived(question, fields, used))
    kept = [mention for mention in mentions if not any(each.holds(mention) for each in derived)]
    return sorted([*kept, *derived], key=lambda mention: mention.start)


def _could_name(question: Question, word: Token) -> bool:
    """Whether the word alone is enough to name part of a column's name."""
    stands_for_one = word.word not in ("number", "kind", "unit") and any(
        stem(word.word) == each for each, _ in _STANDS_FOR
    )
    is_plain_name = word.word in english.ROW_NOUNS - english.OF_ANY_TABLE or word.word in ("id", "amount")
    return question.is_telling(word) or is_plain_name or (stands_for_one and word.word not in english.ORDINALS)


def _places(
    question: Question, name: tuple[str, ...], taken: Sequence[Span] = ()
) -> Iterator[tuple[frozenset[Token], float, bool]]:
    """Each run of nearby words that fit the name, how well they do, and whether they are all of it."""
    words = [word for word in question.words if not any(span.holds(word) for span in taken)]
    run: dict[str, tuple[list[Token], float]] = {}
    for at, word in enumerate(words):
        for part, (fitting, score) in _fits(words[at:], name).items():
            last = max((each for found, _ in run.values() for each in found), key=lambda each: each.end, default=None)
            if last and last != word and (part in run or _is_apart(question, last, word)):
                yield _summed_up(run, name)
                run = {}
            run[part] = fitting, score
            break
    if run:
        yield _summed_up(run, name)


def _as_one_word(
    question: Question, field: Field, taken: Sequence[Span]
) -> Iterator[tuple[frozenset[Token], float, bool]]:
    """As "overtime" is `OverTime`."""
    fused = fold(snake(field.label).replace("_", ""))
    for word in question.words:
        if fused in (word.word, word.of(question.folded)) and not any(span.holds(word) for span in taken):
            yield frozenset([word]), _EXACT, True


def _is_apart(question: Question, first: Token, second: Token) -> bool:
    gap = question.folded[first.end : second.start]
    return question.distance(first, second) > _NEAR or "," in gap or " and " in gap


def _fits(words: Sequence[Token], name: tuple[str, ...]) -> dict[str, tuple[list[Token], float]]:
    """The parts of a name that the first word fits, the best first: alone, joined to the next, or as an initial."""
    fits: dict[str, tuple[list[Token], float]] = {}
    for part in name:
        spelled_out = list(words[: len(part)])
        if len(words) > 1 and stem(words[0].word + words[1].word) == stem(part):
            fits[part] = list(words[:2]), _EXACT
        elif score := likeness(words[0].word, part):
            fits[part] = [words[0]], score
        elif len(part) >= 3 and "".join(each.word[0] * (each.word not in FILLER) for each in spelled_out) == part:
            fits[part] = spelled_out, _ALIKE
    return dict(sorted(fits.items(), key=lambda item: -item[1][1]))


def _summed_up(
    run: dict[str, tuple[list[Token], float]], name: tuple[str, ...]
) -> tuple[frozenset[Token], float, bool]:
    words = frozenset(word for found, _ in run.values() for word in found)
    is_whole = {*name} <= run.keys()
    return words, sum(score for _, score in run.values()) / len({*name}), is_whole


def _best(matches: Sequence[_Match]) -> list[Mention]:
    """A match gives way to one that takes in its words and more, or that fits the same words much better."""
    by_words: dict[frozenset[Token], list[_Match]] = {}
    for match in matches:
        if not any(_outdoes(other, match) for other in matches):
            by_words.setdefault(match.words, []).append(match)
    mentions: list[Mention] = []
    for words, rivals in sorted(by_words.items(), key=lambda item: -max(match.score for match in item[1])):
        if any(words & mention.words for mention in mentions):
            continue
        rivals.sort(key=lambda match: -match.score)
        fields = tuple(dict.fromkeys(match.field for match in rivals if match.score >= rivals[0].score * 0.75))
        start, end = min(word.start for word in words), max(word.end for word in words)
        is_faint = not rivals[0].is_whole and all(word.word in english.ROW_NOUNS for word in words)
        mentions.append(Mention(start, end, fields[:6], rivals[0].is_whole, words, is_faint))
    return mentions


def _outdoes(other: _Match, match: _Match) -> bool:
    if not match.words < other.words:
        return False
    ordered = sorted(other.words, key=lambda word: word.start)
    is_tight = ordered[-1].end - ordered[0].start <= sum(word.end - word.start + 1 for word in ordered) + 8
    return is_tight and other.score > 0.6 if match.is_whole else other.score >= match.score


def _derived(question: Question, fields: Sequence[Field], used: Sequence[Span]) -> Iterator[Mention]:
    """Parts of dates, revenue and duration, where no column has that name."""
    times = [field for field in fields if field.kind is Kind.TIME]
    on_weekdays = any(phrase in question.folded for phrase in ("day of the week", "day of week", "days of the week"))
    for word in question.words:
        if any(span.holds(word) for span in used) or (on_weekdays and word.word == "week"):
            continue
        part = next((part for part, words in _DATE_WORDS.items() if word.word in words.split()), None)
        part = "weekday" if on_weekdays and part == "day" else part
        found = [date_part(field, part) for field in times] if part else []
        if word.word in ("revenue", "turnover"):
            found = list(revenues(fields))
        elif word.word == "duration":
            found = list(durations(times))
        if found:
            yield Mention(word.start, word.end, tuple(found[:6]), words=frozenset([word]))
