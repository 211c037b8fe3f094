"""Which columns tell a result's rows apart, and where the prose names their values."""

import re
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from tallyclaw.evidence.figures import vocabulary
from tallyclaw.evidence.figures.numerals import Numeral, ends_with
from tallyclaw.evidence.figures.prose import Prose
from tallyclaw.evidence.figures.spellings import spellings
from tallyclaw.evidence.figures.words import Span, fold, spaced, terms, words_of

Keys = frozenset[Hashable]
Forms = dict[tuple[str, ...], set[Hashable]]

_YES, _NO = {"yes", "y", "true", "1", "ja", "oui", "是"}, {"no", "n", "false", "0", "nein", "non", "否"}
_SHORTEST_PART = 3
_SET_OFF = {'""', "''", "``", "**", "“”", "‘’"}
_OPENS_A_CELL = re.compile(r"(?:^|[\n|,;:])[ *•-]*\Z")
_ENDS_A_CELL = re.compile(r" *[:|=]")
_PREPOSITION = re.compile(r"\b(?:for|from|among|by) \Z")
_DETERMINER = re.compile(r"\b(?:the|any?|no|each|every|one) \Z")
_ENDS_A_PHRASE = re.compile(r" *(?:[.,;:()\n]|\Z|and\b)")
_VERB = re.compile(r" (?:is|are|was|were|has|have|had)\b")
_PRONOUNS = vocabulary.word_set(
    "it he we me us this that these those there they which who what how all each any none and or but if so as "
    "than then also only just more most less may"
)


@dataclass(frozen=True)
class Mention(Span):
    keys: Keys
    """The values that these words could mean. Empty for a value that the source has and the result lacks."""


@dataclass(frozen=True)
class Dimension:
    name: str
    keys: Sequence[Hashable]
    """One for each row."""
    mentions: Sequence[Mention]
    is_unrelated: bool = False
    """The query neither groups nor filters by it."""
    is_of_tables: bool = False
    """Its labels name tables, so a heading holds whatever row the sentence names."""


def key_of(cell: Any) -> Hashable:
    return repr(cell) if isinstance(cell, list | dict) else cell


def column_dimension(
    prose: Prose,
    name: str,
    cells: Sequence[Any],
    *,
    also_called: Iterable[str],
    strangers: Iterable[str],
    taken: set[str],
) -> Dimension:
    """`taken` holds the terms of the result's measures, which no part of a label may stand in for."""
    keys = [key_of(cell) for cell in cells]
    distinct = set(keys)
    own_terms = {term for each in (name, *also_called) for term in terms(spaced(each))}
    if pair := _yes_and_no(distinct):
        mentions = _flag_mentions(prose, own_terms - taken or own_terms, *pair)
        mentions += find_mentions(prose, {("yes",): {pair[0]}, ("true",): {pair[0]}, ("false",): {pair[1]}})
    else:
        forms: Forms = defaultdict(set)
        for key in distinct:
            for spelling in spellings(key, name):
                forms[words_of(spelling)].add(key)
        whole = {words_of(stranger): set[Hashable]() for stranger in strangers} | forms
        mentions = find_mentions(prose, _parts(distinct, taken | own_terms) | whole)
        if any(isinstance(key, str) for key in distinct):
            mentions = [_negated(prose, mention, distinct) for mention in mentions]
    if all(key is None or _is_number(key) for key in distinct):
        mentions += _number_mentions(prose, distinct, own_terms - taken or own_terms)
    return Dimension(name, keys, _with_the_rest(prose, without_overlaps(mentions), distinct))


def filter_dimension(
    prose: Prose, name: str, own: Iterable[str], strangers: Iterable[str], row_count: int
) -> Dimension:
    """For a source column that the result does not show: every row is about `own`, and none about `strangers`."""
    forms: Forms = {words_of(value): set() for value in strangers}
    forms |= {words_of(value): {True} for value in own}
    return Dimension(name, [True] * row_count, find_mentions(prose, forms))


def find_mentions(prose: Prose, forms: Mapping[tuple[str, ...], set[Hashable]]) -> list[Mention]:
    lengths = sorted({len(form) for form in forms if form}, reverse=True)
    words = [token.word for token in prose.tokens]
    mentions, at = [], 0
    while at < len(words):
        length = next(
            (each for each in lengths if tuple(words[at : at + each]) in forms and at + each <= len(words)), 0
        )
        if length:
            span = Span(prose.tokens[at].start, prose.tokens[at + length - 1].end)
            keys = frozenset(forms[tuple(words[at : at + length])])
            if _is_meant(prose, span):
                mentions.append(Mention(span.start, span.end, keys))
                at += length - 1
        at += 1
    return mentions


def without_overlaps(mentions: Iterable[Mention]) -> list[Mention]:
    kept: list[Mention] = []
    for mention in sorted(mentions, key=lambda each: each.start - each.end):
        if not any(mention.overlaps(other) for other in kept):
            kept.append(mention)
    return sorted(kept, key=lambda each: each.start)


def _is_meant(prose: Prose, span: Span) -> bool:
    """Not if it is a piece of a number, or a little word such as "a", "it" or "may" that is spelled like a label."""
    if any(each.overlaps(span) and not span.holds(each) for each in prose.numerals):
        return False
    written, folded = span.of(prose.text), span.of(prose.folded)
    if any(each.holds(span) and not each.is_bare for each in prose.numerals) and not re.search(r"\d\.\d", written):
        return False
    if not (folded.isascii() and folded.isalpha() and (len(folded) < 3 or folded in vocabulary.FILLER)):
        return True
    opens = not re.search(r"\w", prose.folded[prose.sentence_of(span).start : span.start])
    is_subject = re.match(r"\s*(?:[^\w\s]|$|\w+(?:s|ed|ad)\b)", prose.folded[span.end : span.end + 20])
    if not written.islower() and (not opens or is_subject or (written.isupper() and len(written) > 1)):
        return True
    return _stands_as_a_name(prose.folded[max(0, span.start - 20) : span.start], folded, prose.folded[span.end :][:20])


def _stands_as_a_name(before: str, word: str, after: str) -> bool:
    """Whether a little word is where only a name can be: set off, heading a row, or as a subject or an object."""
    if before[-1:] + after[:1] in _SET_OFF or (_OPENS_A_CELL.search(before) and _ENDS_A_CELL.match(after)):
        return True
    if word in _PRONOUNS or len(word) < 2 or _DETERMINER.search(before):
        return False
    is_an_object = bool(_PREPOSITION.search(before)) and (word == "new" or bool(_ENDS_A_PHRASE.match(after)))
    return is_an_object or bool(_VERB.match(after))


def _parts(keys: set[Hashable], taken: set[str]) -> Forms:
    """A word that only one label has names it: "card" for "credit card"."""
    labels = {key: set(words_of(key)) for key in keys if isinstance(key, str) and len(key) < 60}
    uses = Counter(word for words in labels.values() for word in words)
    return {
        (word,): {key}
        for key, words in labels.items()
        for word in words
        if uses[word] == 1 and len(word) >= _SHORTEST_PART and word.isalpha()
        if (meanings := terms(word)) and taken.isdisjoint(meanings)
    }


def _negated(prose: Prose, mention: Mention, keys: set[Hashable]) -> Mention:
    if re.search(r"\b(?:non-?|not |outside (?:of )?|excluding |except )$", prose.folded[: mention.start][-14:]):
        return replace(mention, keys=frozenset(keys - mention.keys))
    return mention


def _yes_and_no(keys: set[Hashable]) -> tuple[Hashable, Hashable] | None:
    spelled = {fold(str(key)): key for key in keys if key is not None}
    yes, no = _YES & spelled.keys(), _NO & spelled.keys()
    return (spelled[yes.pop()], spelled[no.pop()]) if len(spelled) == 2 and yes and no else None


def _flag_mentions(prose: Prose, names: set[str], yes: Hashable, no: Hashable) -> list[Mention]:
    """The column's name means yes, unless it is negated or followed by its value."""
    mentions = []
    for token in prose.tokens:
        word = token.of(prose.folded)
        bare = re.sub(r"^(?:non|un|nicht)", "", word)
        if not names.isdisjoint(terms(word)) or (bare != word and not names.isdisjoint(terms(bare))):
            before = re.split(r"[,;:.!?()|\n]|\d", prose.folded[max(0, token.start - 24) : token.start])[-1]
            value = re.match(r"(?:-free|\s*(?:[=:(]|is)\s*['\"]?(?:no|false))\b", prose.folded[token.end :])
            negated = (
                value or names.isdisjoint(terms(word)) or vocabulary.NEGATION.search(" ".join(before.split()[-3:]))
            )
            mentions.append(Mention(token.start, token.end, frozenset([no if negated else yes])))
    for found in re.finditer(r"\b(?:no(?=\s*[|:)])|without(?=\s*(?:[^\w\s]|$|it\b|one\b)))", prose.folded):
        mentions.append(Mention(*found.span(), frozenset([no])))
    return mentions


def _is_number(key: Hashable) -> bool:
    return not isinstance(key, bool | str) and hasattr(key, "as_integer_ratio")


def _number_mentions(prose: Prose, keys: set[Hashable], names: set[str]) -> list[Mention]:
    are_years = all(1900 <= key <= 2100 for key in keys if key is not None)  # type: ignore[operator]
    mentions = []
    for numeral in prose.numerals:
        meant = frozenset(key for key in keys if key is not None and float(key) == float(numeral.value))  # type: ignore[arg-type]
        is_year = are_years and numeral.could_be_year
        if numeral.unit is None and (is_year or _is_named(prose, numeral, names) or (meant and _leads(prose, numeral))):
            mentions.append(Mention(numeral.start, numeral.end, meant))
    for token in prose.tokens:
        if token.word in vocabulary.SMALL_NUMBERS and not names.isdisjoint(terms(_word_after(prose, token))):
            mentions.append(
                Mention(token.start, token.end, frozenset({vocabulary.SMALL_NUMBERS.index(token.word)} & keys))
            )
    return mentions


def _word_after(prose: Prose, span: Span) -> str:
    found = re.match(r"[ -]*(?:[名位个]?[\u3400-\u9fff]{1,2}|[^\W\d]+)", prose.folded[span.end : span.end + 30])
    return found[0] if found else ""


def _is_named(prose: Prose, numeral: Numeral, names: set[str]) -> bool:
    before = re.search(
        r"([^\W\d]+?)(?: (?:score|level))?(?: +(?:of|id|no\.?|number))?[ #=]*$",
        prose.folded[max(0, numeral.start - 30) : numeral.start],
    )
    beside = f"{before[1] if before else ''} {_word_after(prose, numeral)}"
    return not numeral.format.group_mark and not names.isdisjoint(terms(beside))


def _leads(prose: Prose, numeral: Numeral) -> bool:
    """Whether it opens a table's row or a list's item."""
    line = prose.folded[: numeral.start].rpartition("\n")[2]
    return not re.search(r"\w", line) and bool(re.match(r"\s*(?:[:|=→–—]|- )", prose.folded[numeral.end :]))


def _with_the_rest(prose: Prose, mentions: list[Mention], keys: set[Hashable]) -> list[Mention]:
    """Of a pair, "the rest" is the one that was not just named. Of more, it is no single row."""
    rests = []
    for found in vocabulary.THE_REST.finditer(prose.folded):
        named = [mention for mention in mentions if mention.end <= found.start()]
        if named and not ends_with(
            re.compile(r"\b(?:any|every|each|the|an|no)\b"),
            ""
            if found[0] != "other" or re.match(r" \d", prose.folded[found.end() :])
            else prose.folded[: found.start()],
        ):
            others = frozenset(keys - named[-1].keys - {None})
            rests.append(Mention(*found.span(), others if len(others) == 1 else frozenset()))
    return sorted(
        [*mentions, *(rest for rest in rests if not any(rest.overlaps(each) for each in mentions))],
        key=lambda each: each.start,
    )
