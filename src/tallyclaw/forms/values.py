"""A cell as a field can hold it, and back."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from datetime import date
from decimal import Decimal
from itertools import accumulate
from typing import Any

from tallyclaw.evidence.cells import show_cell
from tallyclaw.evidence.figures.words import fold
from tallyclaw.forms.fields import Field, Option, Value
from tallyclaw.forms.phrases import alternatives, shortened
from tallyclaw.wording import counted, listed, quoted

YES, NO = Value("yes", True), Value("no", False)
_TICKED = {"yes", "y", "true", "1", "x", "on", "checked", "ja", "oui", "si", "是", "✓", "✔", "√", "☑", "☒"}
_UNTICKED = {"no", "n", "false", "0", "off", "unchecked", "nein", "non", "否", "☐", ""}
_CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f\ud800-\udfff\ufffe\uffff]")


class Misfit(Exception):
    """Why a field cannot hold a value."""


def value_of(cell: Any, written: Any = None) -> Value:
    """`written` is how the cell's own file spells it."""
    if isinstance(written, str):
        text = written
    elif isinstance(cell, float):
        text = f"{Decimal(f'{cell:.15g}'):f}"
    elif isinstance(cell, int | Decimal) and not isinstance(cell, bool):
        text = f"{int(cell)}" if cell == int(cell) else f"{cell:f}"
    else:
        text = show_cell(cell)
    text = _CONTROLS.sub("", re.sub(r"\r\n?|\v", "\n", text)).strip()
    return Value(text, None if isinstance(cell, str) else cell)


def said(text: str) -> Value:
    """What a person typed. A plain number or an ISO date keeps its type, so that a workbook can compute with it."""
    if re.fullmatch(r"-?(0|[1-9][0-9]{0,8})(\.[0-9]{1,6})?", text):
        return Value(text, Decimal(text))
    with suppress(ValueError):
        if re.fullmatch(r"\d{4}-\d\d-\d\d", text):
            return Value(text, date.fromisoformat(text))
    return value_of(text)


def joined(values: Sequence[Value]) -> Value:
    """Several columns on one line, as in `Springfield, IL 62704`."""
    texts = [value.text for value in values if value.text]
    line = "".join(f"{' ' if text[0].isdigit() else ', '}{text}" for text in texts[1:])
    return values[0] if len(values) == 1 else Value("".join(texts[:1]) + line)


def fitted(field: Field, value: Value) -> dict[str, Value]:
    """By the key of each of the file's own fields. A blank empties the field."""
    if not value.text:
        return {leaf.key: NO if leaf.kind == "box" else Value("") for leaf in field.leaves}
    if field.kind == "signature":
        raise Misfit("a signature is left to its signer")
    if field.kind == "box":
        return {field.key: YES if _is_ticked(field, value.text) else NO}
    if field.kind == "choice":
        chosen = _chosen(field, value.text)
        keys = tuple(option.value for option in chosen)
        ticks = {part.key: YES if part.key in keys else NO for part in field.parts}
        return ticks or {field.key: Value("; ".join(option.label for option in chosen), keys)}
    if field.parts:
        return {part.key: Value(text) for part, text in zip(field.parts, _split(field, value.text), strict=True)}
    if field.longest and len(value.text) > field.longest:
        # A row of digit boxes has its dashes printed.
        digits = re.sub(r"[-/ ]", "", value.text)
        if not digits.isdigit() or len(digits) != field.longest or value.text.startswith("-"):
            raise Misfit(f"{quoted(value.text)} is longer than its {counted(field.longest, 'character')}")
        value = Value(digits)
    return {field.key: value}


def fits(field: Field, value: Value) -> bool:
    with suppress(Misfit):
        return bool(fitted(field, value))
    return False


def gathered(field: Field, held: Mapping[str, str | None]) -> str:
    """What the file's own fields hold, as the one value that a person sees."""
    if field.parts and field.kind == "choice":
        return "; ".join(option.label for option in field.options if held.get(option.value) == YES.text)
    return "-".join(text for leaf in field.leaves if (text := held.get(leaf.key)))


def _plain(text: str) -> str:
    return " ".join(fold(text).split()).removeprefix("/")


def _is_ticked(field: Field, text: str) -> bool:
    word = _plain(text)
    if word in _UNTICKED:
        return False
    if word in _TICKED or word in (_plain(each) for each in (*field.labels, *(each.value for each in field.options))):
        return True
    raise Misfit(f"{quoted(text)} is neither yes nor no")


def _chosen(field: Field, text: str) -> list[Option]:
    if option := _option(field, text):
        return [option]
    several = [_option(field, each) for each in re.split(r"[;,\n]", text)] if field.takes_several else [None]
    if all(several):
        return [*filter(None, several)]
    if field.takes_any:
        return [Option(text, text)]
    raise Misfit(f"{quoted(text)} is none of {listed((quoted(option.label, 40) for option in field.options), 8)}")


def _option(field: Field, text: str) -> Option | None:
    word = _plain(text)
    alike = {"yes"} if word in _TICKED else {"no"} if word in _UNTICKED else set()
    for found in (
        # A stored word is surer than a label found on the page, but a stored number may only count the buttons.
        [each for each in field.options if text == each.value and not text.isdigit()],
        [each for each in field.options if text == each.label],
        [each for each in field.options if word in (_plain(each.label), _plain(shortened(each.label)))],
        [each for each in field.options if word == _plain(each.value)],
        [each for each in field.options if word in map(_plain, re.split(r"/| or ", shortened(each.label)))],
        [each for each in field.options if alike & {*map(_plain, alternatives(each.label))}],
    ):
        if len({each.value for each in found}) == 1:
            return found[0]
    return None


def _split(field: Field, text: str) -> list[str]:
    lengths, pieces = [part.longest or 0 for part in field.parts], re.findall(r"[^-–/.() ]+", text)
    if len(pieces) == len(lengths) and all(len(each) <= most for each, most in zip(pieces, lengths, strict=True)):
        return pieces
    # Pieces of other lengths mean something else: 2024-03-15 must not become 20, 24 and 0315.
    if len(pieces) == 1 and len(pieces[0]) == sum(lengths):
        return [pieces[0][end - length : end] for length, end in zip(lengths, accumulate(lengths), strict=True)]
    raise Misfit(f"{quoted(text)} does not divide into {listed(lengths, 8)} characters")
