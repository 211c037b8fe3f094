"""The sentences of a model's that new figures may have made false. One is kept in silence only if it still holds."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations

from tallyclaw.evidence.figures import vocabulary
from tallyclaw.evidence.figures.figure import Figure
from tallyclaw.evidence.figures.prose import Prose
from tallyclaw.evidence.figures.words import fold, words_of
from tallyclaw.evidence.passages import Passage
from tallyclaw.replay.readings import Reading

_JUDGES_A_SIZE = vocabulary.any_of(
    "half, halved, doubl[a-z]+, twice, tripl[a-z]+, majority, minority, thirds?, quarters?, significant[a-z]*, stable, "
    "flat, steady, unchanged, similar, same, equal[a-z]*, none, every, slight[a-z]*, sharp[a-z]*, negligible, "
    "strong[a-z]*, weak[a-z]*, consensus, halfte, doppelt, moitie, 一半, 翻倍, 显著, 持平, 稳定, 大多数"
)
_RANKS = vocabulary.any_of("first, second, third, last, next, followed by, ranks?, ranked, leads?, 第一, 第二, 其次")
_INTRODUCES = vocabulary.any_of(
    "here, table, chart, graph, list, results?, breakdown, shown, shows?, listed, done, hier, tabelle, diagramm, "
    "voici, tableau, graphique, 如下, 以下, 下表, 下图"
)
_COMPARES = vocabulary.MORE, vocabulary.LESS, vocabulary.COMPARISON, _RANKS

Read = tuple[Figure, Reading, Reading]


@dataclass(frozen=True)
class Movement:
    """Of one result that has changed."""

    is_reordered: bool
    gone: tuple[str, ...]
    """The labels that the text names and that it no longer has."""
    labels: frozenset[str]
    """Those that it has now, folded."""


def doubts_about(
    passage: Passage,
    before: Sequence[Reading | None],
    after: Sequence[Reading | None],
    movements: Mapping[str, Movement],
) -> Iterator[str]:
    moved = {each: movements[each] for each in passage.result_ids if each in movements}
    if not (moved and passage.by_model):
        return
    read = [(figure, old, new) for figure, old, new in zip(passage.figures, before, after, strict=True) if old and new]
    prose = Prose(passage.text, "")
    for sentence in prose.sentences:
        own = [each for each in read if sentence.start <= each[0].start < sentence.end]
        cited = {figure.result_id for figure, *_ in own} or moved.keys()
        words = sentence.of(prose.folded)
        if reason := _reason(
            words, own, [moved[each] for each in cited if each in moved], is_alone=not passage.figures
        ):
            yield f'"{" ".join(sentence.of(passage.text).split())}" may no longer hold: {reason}.'


def _reason(words: str, read: Sequence[Read], moved: Sequence[Movement], *, is_alone: bool) -> str | None:
    if gone := next((label for each in moved for label in each.gone if fold(label) in words), None):
        now = next((new.row for *_, new in read if new.is_another_row), None)
        return f"{gone} is no longer in the result" + f", which now has {now}" * bool(now)
    if flipped := next((old for _, old, new in read if (old.value < 0) != (new.value < 0)), None):
        return f"{flipped.label} has changed its sign"
    if not moved:
        return None
    if found := _JUDGES_A_SIZE.search(words) or _bound_in(words, read):
        return f'"{found[0]}" was a judgement of the old figures'
    is_reordered = any(each.is_reordered for each in moved)
    is_compared = any(each.search(words) for each in _COMPARES)
    if is_compared and any(
        (a.value > b.value) != (c.value > d.value) for (_, a, c), (_, b, d) in combinations(read, 2)
    ):
        return "its figures now compare the other way round"
    for pattern, extreme in ((vocabulary.HIGHEST, "is_highest"), (vocabulary.LOWEST, "is_lowest")):
        if is_reordered and (found := pattern.search(words)):
            were = [new for _, old, new in read if getattr(old, extreme)]
            if not were or not all(getattr(new, extreme) for new in were):
                return f'the order has changed, so check "{found[0]}"'
    says_nothing_bound = (is_alone and _gives_a_verdict(words, moved)) or (
        is_compared and (len(read) < 2 or _RANKS.search(words))
    )
    return "the order of the rows behind it has changed" if is_reordered and says_nothing_bound else None


def _gives_a_verdict(words: str, moved: Sequence[Movement]) -> bool:
    """As "Queens." and "Yes." do, and "Here is revenue by region." does not."""
    if not _INTRODUCES.search(words):
        return True
    said = {*words_of(words)}
    return any(said.issuperset(own) for each in moved for label in each.labels if (own := words_of(label)))


def _bound_in(words: str, read: Sequence[Read]) -> list[str] | None:
    """As in "over 5,000", which a figure rounded the same way need not meet."""
    for pattern in (vocabulary.ABOVE, vocabulary.BELOW):
        for found in pattern.finditer(words):
            following = words[found.end() :].lstrip(" $€£*")
            if any(old.value != new.value and following.startswith(fold(figure.text)) for figure, old, new in read):
                return [found[0]]
    return None
