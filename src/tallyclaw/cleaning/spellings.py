"""Which of a column's values are one value, spelled in several ways. When in doubt, they are two."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass

from rapidfuzz import process
from rapidfuzz.distance import OSA

from tallyclaw.threads import checkpoint

LONGEST_LABEL = 100
MOST_COMMON, MOST_RARE = 1_000, 10_000
"""So many values of each kind are searched for typos."""
_SHORTEST_WORD = 5
"""Shorter words are too near each other: Iran and Iraq, Mark and Mary."""
_CODES = re.compile(
    r"(?<![^\W_])(id|uuid|guid|key|code|sku|ref|token|hash|password|ticker|symbol|isbn|iban|zip|postcode|phone|tel|fax"
    r"|mobile|account|no|nr|url|username|login|handle|path)s?(?![^\W_])|编号|代码",
    re.IGNORECASE,
)
_PEOPLE = re.compile(r"^(full|first|last|given|family|middle|sur|fore|customer|employee)?[\W_]*names?$", re.IGNORECASE)
_SOUND_ALIKE = ("aeiouy", "csz", "ck", "mn")
_KEYBOARD = "qwertyuiop asdfghjkl zxcvbnm"


@dataclass(frozen=True)
class Merges:
    """Each goes from a spelling to the one that it stands for."""

    sure: dict[str, str]
    likely: dict[str, str]


def holds_codes(column: str) -> bool:
    return _CODES.search(re.sub(r"(?<=[a-z])(?=[A-Z])", "_", column)) is not None


def merges_in(column: str, uses: Mapping[str, int], settled: Collection[str] = ()) -> Merges:
    """`settled` are the spellings that a recipe has chosen already. They win, even if no cell has them now."""
    counts = Counter({value: count for value, count in uses.items() if _is_label(value)})
    for value in settled:
        counts[value] += sum(uses.values()) * 5
    style = Counter[str]()
    for value, count in counts.items():
        style[_style(value)] += count

    def best(values: Collection[str]) -> str:
        return max(
            values, key=lambda value: (value in settled, *_merit(value, counts[value], style.most_common(1)[0][0]))
        )

    sure: dict[str, str] = {}
    likely: dict[str, str] = {}

    def merge(key: Callable[[str], str], is_sure: Callable[[list[str]], bool]) -> None:
        groups = defaultdict(list)
        for value in counts:
            groups[key(value)].append(value)
        for group in (group for group in groups.values() if len(group) > 1 and _may_merge(group)):
            chosen, found = best(group), sure if is_sure(group) else likely
            # If each has stray spaces, none is right until those are gone.
            for value in sorted({*group} - {chosen, *settled}) if _is_tidy(chosen) else ():
                found[value] = chosen
                counts[chosen] += counts.pop(value)

    are_codes, are_people = holds_codes(column), _PEOPLE.match(column) is not None
    merge(_in_one_case, lambda group: not are_codes and not _case_may_matter(group))
    if not are_codes:
        merge(_bare, lambda group: not are_people and _are_proper_names(group))
        likely |= {typo: meant for typo, meant in _typos(counts, are_people).items() if typo not in settled}
    return Merges(_followed(sure, sure), _followed(likely, sure | likely))


def _followed(merges: Mapping[str, str], further: Mapping[str, str]) -> dict[str, str]:
    def end(value: str) -> str:
        return end(further[value]) if value in further else value

    return {wrong: end(meant) for wrong, meant in merges.items()}


def _is_label(value: str) -> bool:
    """Not prose, and no code such as `aB3x`."""
    is_code = re.search(r"\d", value) and not re.search(r"[\s@]", value)
    return len(value) <= LONGEST_LABEL and not is_code and "://" not in value and any(map(str.isalpha, value))


def _in_one_case(value: str) -> str:
    return " ".join(unicodedata.normalize("NFC", value).lower().split())


def _without_accents(value: str) -> str:
    """Only of Latin letters: in other scripts, a mark makes another letter."""
    return re.sub("(?<=[a-z])[\u0300-\u036f]+", "", unicodedata.normalize("NFD", _in_one_case(value)))


def _bare(value: str) -> str:
    """Punctuation counts beside a digit or at an end (1-2, A-), and anywhere in an address."""
    if "@" in value:
        return value
    return re.sub(r"(?<=[^\W\d_])(?:[-\s.,'’_]+(?=[^\W\d_])|\.$)", "", _without_accents(value))


def _may_merge(group: list[str]) -> bool:
    """Two spellings with different accents were each written with care."""
    accents = {re.sub(r"[\x00-\x7f’]", "", _in_one_case(value)) for value in group}
    return len(accents - {""}) <= 1


def _case_may_matter(group: list[str]) -> bool:
    """As in mW and MW, or Aaa and AAA."""
    letters = group[0].lower().strip()
    is_short = (len(letters) <= 2 and letters not in ("no", "ok")) or len({*letters}) == 1
    return is_short and any(_style(value) == "mixed" for value in group)


def _are_proper_names(group: list[str]) -> bool:
    """Among short or common words, a hyphen or an accent may be all that differs: re-sign and resign."""
    return len(_bare(group[0])) >= _SHORTEST_WORD and any(not each.islower() or " " in each for each in group)


def _is_tidy(value: str) -> bool:
    return value == " ".join(value.split())


def _style(value: str) -> str:
    return "upper" if value.isupper() else "lower" if value.islower() else "mixed"


def _merit(value: str, count: int, usual_style: str) -> tuple[object, ...]:
    """An accent is more often lost than added, and a short word in capitals may be an abbreviation."""
    fits_in = _style(value) in (usual_style, "mixed") or (value.isupper() and len(value) <= 4)
    looks = (value.isupper() and len(value) <= 2, value.istitle(), _style(value) == "mixed", len(value), value)
    return _is_tidy(value), fits_in, not value.isascii(), count, looks


def _typos(counts: Counter[str], are_people: bool) -> dict[str, str]:
    ranked = sorted(counts, key=lambda value: (-counts[value], value))
    common = [value for value in ranked[:MOST_COMMON] if counts[value] > 1 and "@" not in value]
    plain, typos = [*map(_without_accents, common)], {}
    for rare in ranked[:MOST_RARE] if common else ():
        checkpoint()
        typed, times = _without_accents(rare), 2 if counts[rare] <= 2 else 4
        meant = [
            common[at]
            for word, _, at in process.extract(typed, plain, scorer=OSA.distance, score_cutoff=2, limit=None)
            if counts[common[at]] >= times * counts[rare] and _is_slip(typed, word, are_people)
        ]
        if len(meant) == 1:
            typos[rare] = meant[0]
    return typos


def _is_slip(typed: str, meant: str, are_people: bool) -> bool:
    """Whether fingers would turn one into the other. Most pairs that differ by a letter are two real words."""
    words = typed.split(), meant.split()
    differing = [pair for pair in zip(*words, strict=False) if pair[0] != pair[1]]
    if len(words[0]) != len(words[1]) or len(differing) != 1:
        return False
    [(typed, meant)] = differing
    if typed[0] != meant[0] or not re.fullmatch("[a-zа-я]+", typed + meant) or re.fullmatch("[ivxlc]+", meant):
        return False
    is_one_edit = OSA.distance(typed, meant) == 1
    if is_one_edit and sorted(typed) == sorted(meant):
        return len(meant) >= _SHORTEST_WORD - 1
    if are_people or len(meant) < _SHORTEST_WORD:
        return False
    if re.sub(r"(.)\1", r"\1", typed) == re.sub(r"(.)\1", r"\1", meant):
        return True
    # An ending makes another word: India and Indian, Mario and Maria.
    if not is_one_edit or typed[-1] != meant[-1]:
        return typed == meant[:-1] and not meant.endswith(("s", "a", "e", "an", "ed", "er", "y"))
    return len(typed) != len(meant) or _are_confused(
        *next(pair for pair in zip(typed, meant, strict=True) if pair[0] != pair[1])
    )


def _are_confused(one: str, other: str) -> bool:
    are_neighbours = one + other in _KEYBOARD or other + one in _KEYBOARD
    return are_neighbours or any(one in group and other in group for group in _SOUND_ALIKE)
