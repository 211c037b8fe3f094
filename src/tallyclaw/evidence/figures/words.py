"""Text reduced to what matters for matching: no case, no accents, no Markdown, and one term for each meaning."""

import re
import unicodedata
from dataclasses import dataclass
from functools import lru_cache

from tallyclaw.evidence.figures import vocabulary

_IDEOGRAPH = "\u3040-\u30ff\u3400-\u9fff"
_TOKEN = re.compile(rf"[{_IDEOGRAPH}]|\d+(?:st|nd|rd|th|er)\b|\d+|[^\W\d_{_IDEOGRAPH}]+|[<>+%]")
_REPLACED = {
    "*": " ",
    "_": " ",
    "`": " ",
    "’": "'",
    "−": "-",
    "、": ",",
    "。": "。",
    "\u202f": "\xa0",
    "\u2009": "\xa0",
}


@dataclass(frozen=True)
class Span:
    start: int
    end: int

    def holds(self, other: "Span") -> bool:
        return self.start <= other.start and other.end <= self.end

    def overlaps(self, other: "Span") -> bool:
        return self.start < other.end and other.start < self.end

    def of(self, text: str) -> str:
        return text[self.start : self.end]


@dataclass(frozen=True)
class Token(Span):
    word: str


def fold(text: str) -> str:
    """Keeps each character's place, so that a position means the same in both texts."""
    return "".join(map(_folded, text))


def tokens(folded: str) -> list[Token]:
    return [Token(*found.span(), _singular(found[0])) for found in _TOKEN.finditer(folded)]


def words_of(text: str) -> tuple[str, ...]:
    return tuple(token.word for token in tokens(fold(text)))


def spaced(name: str) -> str:
    """`MonthlyIncome` and `monthly_income` alike, folded."""
    return fold(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name))


def terms(folded: str) -> dict[str, int]:
    """The measures that some words name, each with its last position. Statistics are left to `statistics`."""
    for phrase, short in (("first half", "h1"), ("second half", "h2")):
        folded = folded.replace(phrase, short.ljust(len(phrase)))
    for pattern in vocabulary.STATISTICS.values():
        folded = pattern.sub(lambda found: found[0] if _is_compound(found[0]) else " " * len(found[0]), folded)
    found = {
        term: token.start
        for token in tokens(folded)
        if token.word not in vocabulary.FILLER and (token.word.isascii() or token.word not in _PARTICLES)
        for term in _meanings(token.word)
    }
    return found | {term: folded.rfind(word) for word, term in _UNSPACED.items() if word in folded}


def statistics(folded: str) -> set[str]:
    found = {name for name, pattern in vocabulary.STATISTICS.items() if pattern.search(folded)}
    if vocabulary.PER.search(folded) and not found - {"max", "min"}:
        found.add("avg")
    # In "the highest average total", the statistic is the average.
    for stronger in ({"avg", "median", "stddev"}, {"sum", "count"}):
        if found & stronger:
            return found & stronger
    return found


def stem(word: str) -> str:
    short = re.sub(r"(?<=...)(?:ing|ed|er|en|e|e?ly)$", "", word)
    return re.sub(r"(.)\1$", r"\1", short)


@lru_cache(maxsize=4096)
def _folded(char: str) -> str:
    if char == "\xa0" or char in _REPLACED:
        return _REPLACED.get(char, char)
    if "\uac00" <= char <= "\ud7af" or char in "²³¹½¼¾":
        return char
    return unicodedata.normalize("NFKD", char)[0].lower()[0]


def _singular(word: str) -> str:
    if word[0].isdigit():
        return re.sub(r"\D", "", word).lstrip("0") or "0"
    if len(word) < 4 or word in vocabulary.FILLER:
        return word
    if word in ("movies", "calories", "cookies"):
        return word[:-1]
    if word.endswith("lves"):
        return word.removesuffix("ves") + "f"
    return re.sub(r"(?<=..)ies$", "y", word) if word.endswith("ies") else re.sub(r"(?<=[hx])es$|(?<!s)s$", "", word)


def _is_compound(word: str) -> bool:
    return len(word) > 10 and any(part in word for part in _PARTS)


def _meanings(word: str) -> list[str]:
    if word.isdigit() or not word.isalpha():
        return [word] if word.isdigit() else []
    if known := _SYNONYMS.get(stem(word)):
        return [known]
    # German joins its nouns: Gesamtumsatz, Durchschnittsgehalt.
    return [stem(word), *(term for part, term in _PARTS.items() if len(word) > 10 and part in word)]


_PARTICLES = frozenset("的为是在了有约和与而其个")
_GROUPS = [group.split() for group in vocabulary.SYNONYMS]
_SYNONYMS = {stem(_singular(word)): group[0] for group in _GROUPS for word in group if word.isascii()}
_PARTS = {word: group[0] for group in _GROUPS for word in group[1:] if word.isascii() and len(word) > 4}
_UNSPACED = {word: group[0] for group in _GROUPS for word in group if not word.isascii()}
