"""Where a question's words fit a name, and how well."""

import re
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from itertools import takewhile

from tallyclaw.evidence.figures.vocabulary import FILLER
from tallyclaw.evidence.figures.words import Span, Token, stem
from tallyclaw.guided import english
from tallyclaw.guided.question import Question

EXACT, SYNONYM, _ALIKE = 1.0, 0.8, 0.7
_NEAR = 2
_MISSPELT = 0.88
_AS_THE_BRITISH_DO = re.compile(r"(?<=...)our(?=$|ite|hood)")
_ENDS_A_COMPOUND = re.compile(r"(?<=...)(?:weight|height|price|score|power|length|speed)$")
STANDS_FOR = {
    (stem(word), stem(meant))
    for words, meanings in english.STANDS_FOR.items()
    for word in words.split()
    for meant in meanings.split()
} | {(word, str(number)) for word, number in english.ORDINALS.items()}


def likeness(word: str, name_word: str) -> float:
    word, name_word = _AS_THE_BRITISH_DO.sub("or", word), _AS_THE_BRITISH_DO.sub("or", name_word)
    if word == name_word or (stem(word) == stem(name_word) and word not in FILLER):
        return EXACT
    if word in FILLER or english.COMMON.fullmatch(word) or word == "distinct":
        return 0
    if (stem(word), stem(name_word)) in STANDS_FOR:
        return SYNONYM
    if (len(root := _root(word)) >= 3 and root == _root(name_word)) or _is_short_for(name_word, word):
        return _ALIKE
    if head := _ENDS_A_COMPOUND.search(name_word):
        return max(min(likeness(word, head[0]), _ALIKE), _by_spelling(word, name_word))
    return _ALIKE if _ENDS_A_COMPOUND.findall(word) == [name_word] else _by_spelling(word, name_word)


def _is_short_for(short: str, word: str) -> bool:
    """As `bed` is for a bedroom, and `mthd` for a method."""
    if len(short) < 3 or len(word) < 6 or short in english.SHORT_WORDS or not short.isalpha():
        return False
    is_its_consonants = not re.search("[aeiou]", short) and re.match(".*".join(short), word) is not None
    return is_its_consonants or (len(short) == 3 and word.startswith(short))


def _by_spelling(word: str, name_word: str) -> float:
    shared = sum(1 for _ in takewhile(lambda pair: pair[0] == pair[1], zip(word, name_word, strict=False)))
    is_cut_short = shared >= 4 and shared == min(len(word), len(name_word))
    is_cut_short |= len(word) >= 5 and name_word[1:] == word
    is_cut_short |= shared >= 5 and max(len(word), len(name_word)) <= shared + 2
    is_cut_short |= len(word) >= 6 and shared >= 2 and SequenceMatcher(None, word, name_word).ratio() >= _MISSPELT
    is_cut_short |= len(word) >= 5 and shared >= 2 and sorted(word) == sorted(name_word)
    is_alike = word.isalpha() and word != "count" and name_word != "count" and (is_cut_short or shared >= 6)
    return _ALIKE if is_alike else 0


def _root(word: str) -> str:
    """The same for "cited" and "citation"."""
    return stem(re.sub(r"(?<=...)(?:ation|ion|ment|ance|ence|ship|est|ety|ness)$", "e", word)).removesuffix("at")


def span_of(words: frozenset[Token]) -> Span:
    return Span(min(word.start for word in words), max(word.end for word in words))


def places(
    question: Question, name: tuple[str, ...], taken: Sequence[Span] = (), tables: Sequence[Span] = ()
) -> Iterator[tuple[frozenset[Token], float, bool]]:
    """Each run of nearby words that fit the name, how well they do, and whether they are all of it."""
    words = [word for word in question.words if not any(span.holds(word) for span in taken)]
    run: dict[str, tuple[list[Token], float]] = {}
    for at, word in enumerate(words):
        for part, (fitting, score) in _fits(question, words[at:], name).items():
            last = max((each for found, _ in run.values() for each in found), key=lambda each: each.end, default=None)
            is_in_order = all(name.index(each) < name.index(part) for each in run)
            # "The fastest lap time" names it once, though two words fit `time`.
            is_again = part in run and (len(run) == 1 or score <= run[part][1])
            if last and last != word and (is_again or _is_apart(question, last, word, tables, is_in_order)):
                yield _summed_up(run, name)
                run = {}
            run[part] = fitting, score
            break
    if run:
        yield _summed_up(run, name)


def _is_apart(question: Question, first: Token, second: Token, tables: Sequence[Span], is_in_order: bool) -> bool:
    gap = question.folded[first.end : second.start]
    if any(span.holds(first) != span.holds(second) for span in tables):
        return not is_in_order or gap.strip() not in ("", "'s", "'", "-", "of")
    is_cut = "," in gap or " and " in gap or english.EXTREME.search(gap)
    return question.distance(first, second) > _NEAR or bool(is_cut)


def _fits(question: Question, words: Sequence[Token], name: tuple[str, ...]) -> dict[str, tuple[list[Token], float]]:
    """The parts of a name that the first word fits, the best first: alone, joined to the next, or as an initial."""
    fits: dict[str, tuple[list[Token], float]] = {}
    for part in name:
        spelled_out = list(words[: len(part)])
        if len(words) > 1 and stem(words[0].word + words[1].word) == stem(part):
            fits[part] = list(words[:2]), EXACT
        elif score := likeness(words[0].word, part):
            fits[part] = [words[0]], score
        elif _are_its_initials(question, spelled_out, part):
            fits[part] = spelled_out, _ALIKE
    return dict(sorted(fits.items(), key=lambda item: -item[1][1]))


def _are_its_initials(question: Question, words: Sequence[Token], part: str) -> bool:
    """Two letters fit many words by chance, so both must tell something."""
    if len(part) < 2 or "".join(each.word[0] * (each.word not in FILLER) for each in words) != part:
        return False
    is_telling = all(question.is_telling(each) or each.word in ("rate", "best") for each in words)
    return len(part) > 2 or (is_telling and part not in ("id", "no"))


def _summed_up(
    run: dict[str, tuple[list[Token], float]], name: tuple[str, ...]
) -> tuple[frozenset[Token], float, bool]:
    words = frozenset(word for found, _ in run.values() for word in found)
    is_whole = {*name} <= run.keys()
    return words, sum(score for _, score in run.values()) / len({*name}), is_whole
