"""Which column goes into which field. A field stays empty rather than take a column that may be another's."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from enum import IntEnum
from functools import cached_property

from tallyclaw.errors import TallyclawError, UsageError
from tallyclaw.forms.fields import Field, Value
from tallyclaw.forms.phrases import alternatives, is_cryptic, items, meaning, shortened, spelling, words
from tallyclaw.forms.values import fits
from tallyclaw.query.tables import suggest

Columns = Mapping[str, Sequence[Value]]
_VALUES_TRIED = 50


class Likeness(IntEnum):
    NONE = 0
    MENTIONED = 1
    """Too little to go on: `name` and `Spouse's name`."""
    BEGINNING = 2
    MEANING = 3
    SHORT_LABEL = 4
    LABEL = 5
    NAME = 6


@dataclass
class Matches:
    columns: dict[Field, tuple[str, ...]] = field(default_factory=dict)
    """A field with no column is one that the user wants left alone."""
    doubts: dict[str, list[Field]] = field(default_factory=dict)
    """For a column that went unused, the fields that it may be meant for."""

    @property
    def used(self) -> set[str]:
        return {column for columns in self.columns.values() for column in columns}

    def is_free(self, wanted: Field) -> bool:
        return not any(wanted in (taken, *taken.parts) or taken in wanted.parts for taken in self.columns)


@dataclass(frozen=True)
class _Wording:
    """The ways to say one field, or one column."""

    name: str
    labels: tuple[str, ...]

    @cached_property
    def by_likeness(self) -> dict[Likeness, set[str]]:
        short = [*map(shortened, self.labels)]
        others = [each for label in self.labels for each in (*alternatives(label), items(label)[0])]
        return {
            Likeness.NAME: {spelling(self.name)},
            Likeness.LABEL: {*map(spelling, self.labels)},
            Likeness.SHORT_LABEL: {*map(spelling, short)},
            Likeness.MEANING: {*map(meaning, (self.name, *short, *others))},
            Likeness.BEGINNING: {each for label in short for each in _beginnings(words(label))},
        }

    @cached_property
    def meanings(self) -> set[str]:
        return {meaning(self.name), meaning(shortened(self.name))}

    @cached_property
    def sentences(self) -> list[str]:
        texts = (*map(shortened, self.labels), *[self.name] * (not is_cryptic(self.name)))
        return [f" {' '.join(each)} " for each in map(words, texts) if each]

    def likeness(self, column: "_Wording") -> Likeness:
        for likeness, spellings in self.by_likeness.items():
            asked = column.meanings if likeness is Likeness.MEANING else column.by_likeness[Likeness.NAME]
            if spellings & asked - {""}:
                return likeness
        is_within = any(own in other or other in own for own in self.sentences for other in column.sentences)
        return Likeness.MENTIONED if is_within else Likeness.NONE


def matched(fields: Sequence[Field], columns: Columns, chosen: Mapping[str, str]) -> Matches:
    """`chosen` is the user's own word: a column for a field, or none."""
    matches = Matches({field_named(fields, name): _column(columns, column) for name, column in chosen.items()})
    likenesses = _likenesses(fields, columns)
    for level in sorted({*likenesses.values()}, reverse=True):
        settled = matches.used | {*matches.doubts}
        wanted: dict[str, list[Field]] = {}
        for (column, each), likeness in likenesses.items():
            if likeness is level and column not in settled and matches.is_free(each):
                wanted.setdefault(column, []).append(each)
        _settle(matches, wanted, columns, level)
    _join_listed_items(matches, columns, skipping=len(chosen))
    doubts = {column: [*filter(matches.is_free, found)] for column, found in matches.doubts.items()}
    matches.doubts = {column: found for column, found in doubts.items() if found and column not in matches.used}
    return matches


def field_named(fields: Sequence[Field], name: str) -> Field:
    likenesses = _likenesses(fields, [name])
    best = max([Likeness.BEGINNING, *likenesses.values()])
    found = [each for (_, each), likeness in likenesses.items() if likeness is best]
    if len(found) == 1:
        return found[0]
    if found:
        raise UsageError(f'"{name}" may be any of {", ".join(each.name for each in found)}. Give one of those names.')
    advice = suggest(name, [each.title for each in fields], noun="fields")
    raise TallyclawError(f'The form has no field "{name}". {advice}', without_values=f'There is no field "{name}".')


def _likenesses(fields: Sequence[Field], columns: Columns | Sequence[str]) -> dict[tuple[str, Field], Likeness]:
    asked = [_Wording(column, ()) for column in columns]
    found = {}
    for each in (each for whole in fields for each in (whole, *whole.parts) if each.kind != "signature"):
        wording, keys = _Wording(each.name, each.labels), (each.key, each.key.rpartition(".")[2], each.name)
        for column in asked:
            is_key = column.name == each.key or (column.name in keys and each.name == column.name.removesuffix("[0]"))
            if likeness := Likeness.NAME if is_key else wording.likeness(column):
                found[column.name, each] = likeness
    return found


def _settle(matches: Matches, wanted: dict[str, list[Field]], columns: Columns, level: Likeness) -> None:
    sure: dict[Field, list[str]] = {}
    for column, found in wanted.items():
        values = [value for value in columns[column] if value.text][:_VALUES_TRIED]
        suited = [each for each in found if 2 * sum(fits(each, value) for value in values) >= max(len(values), 1)]
        if level is Likeness.MENTIONED:
            # Values that are among a field's options are the evidence that the words lack.
            kept = [each for each in suited if each.kind == "choice" and not each.takes_any]
        else:
            kept = found if level is Likeness.NAME else suited or found
        if len(kept) == 1 or level is Likeness.NAME:
            for each in kept:
                sure.setdefault(each, []).append(column)
        else:
            matches.doubts[column] = found
    for each, rivals in sure.items():
        rivals = [column for column in rivals if column == each.name] or rivals
        if len(rivals) == 1 and matches.is_free(each):
            matches.columns[each] = (rivals[0],)
        else:
            matches.doubts |= {column: [each] for column in rivals}


def _join_listed_items(matches: Matches, columns: Columns, skipping: int) -> None:
    """A line for `City, state, and ZIP code` that has its city also takes the columns for the rest."""
    for each, (first, *_) in [*matches.columns.items()][skipping:]:
        wanted = [*map(meaning, items(each.labels[-1]))] if each.labels and each.kind == "text" else []
        if wanted[:1] == [meaning(first)]:
            unused = {meaning(column): column for column in columns if column not in matches.used}
            matches.columns[each] += tuple(unused[item] for item in wanted[1:] if item in unused)


def _beginnings(label: tuple[str, ...]) -> list[str]:
    """Two words or more, or the initials of three or more, as in SSN. Chinese has a character for a word."""
    if not all(word.isascii() for word in label):
        return []
    initials = ["".join(word[0] for word in label)] * (len(label) > 2)
    return [*initials, *(spelling(" ".join(label[:count])) for count in range(2, len(label)))]


def _column(columns: Columns, name: str) -> tuple[str, ...]:
    if found := [column for column in columns if column.lower() == name.strip().lower()]:
        return (found[0],)
    if name.strip():
        advice = suggest(name, columns, noun="columns")
        raise TallyclawError(f'There is no column "{name}". {advice}', without_values=f'There is no column "{name}".')
    return ()
