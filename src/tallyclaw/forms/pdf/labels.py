"""The words that are printed beside each field. Each phrase labels the one field that it is closest to."""

import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from tallyclaw.forms.pdf.widgets import Widget
from tallyclaw.sources.documents.page import Box, Page, Word, around, lines_of
from tallyclaw.sources.documents.pdf import pdf_pages

# In points.
_FURTHEST_ACROSS = 260
_FURTHEST_UP = 26
_FURTHEST_DOWN = 8
_OVERHANG = 14

Labels = dict[Widget | tuple[Widget, ...], str]


def printed_labels(path: Path, widgets: Sequence[Widget], groups: Sequence[tuple[Widget, ...]]) -> Labels:
    """Of each widget, and of each group of buttons as a whole."""
    labels: Labels = {}
    last = max(widget.page_number for widget in widgets)
    for page in pdf_pages(path, []):
        boxes = {widget: widget.box for widget in widgets if widget.page_number == page.number}
        # OCR straightens and scales a page, so its words no longer stand where the fields do.
        if not page.is_scanned:
            labels |= _on_page(page, boxes, [group for group in groups if group[0] in boxes])
        if page.number >= last:
            break
    return labels


def _on_page(page: Page, boxes: Mapping[Widget, Box], groups: Sequence[tuple[Widget, ...]]) -> Labels:
    buttons = [box for widget, box in boxes.items() if widget.is_button]
    words = [word for word in page.words if not any(box.holds(word) for box in buttons)]
    # A button parts two phrases as a rule does, however close they stand.
    lines = lines_of(words, [*page.down, *buttons])
    phrases = [phrase for line in lines for phrase in line.phrases if re.search(r"[^\W\d_]", phrase.text)]
    every = [*boxes.values()]
    offers = [
        (cost, widget, phrase)
        for widget, box in boxes.items()
        for cost, phrase in (_beside_button if widget.is_button else _around_text)(box, phrases, every)
    ]
    chosen: dict[Widget, Word] = {}
    taken: set[Word] = set()
    for _, widget, phrase in sorted(offers, key=lambda offer: offer[0]):
        if widget not in chosen and phrase not in taken:
            chosen[widget] = phrase
            taken.add(phrase)
    # In "☐ Other: ____", the blank shares the button's label.
    of_buttons = {phrase for widget, phrase in chosen.items() if widget.is_button}
    for widget in (widget for widget in boxes if widget not in chosen and not widget.is_button):
        if (phrase_before := _before(boxes[widget], phrases, every)) in of_buttons and phrase_before:
            chosen[widget] = phrase_before
    free = [phrase for phrase in phrases if phrase not in taken]
    labels: Labels = {widget: _with_its_other_lines(phrase, free) for widget, phrase in chosen.items()}
    for group in groups:
        first = around([boxes[group[0]], chosen.get(group[0], boxes[group[0]])])
        row = Box(first.left - _OVERHANG, first.top, first.right, first.bottom)
        before = _before(first, free, every)
        if heading := before or min(_above(row, free), key=lambda offer: offer[0], default=(0, None))[1]:
            labels[group] = _with_its_other_lines(heading, free)
    return labels


def _around_text(box: Box, phrases: Sequence[Word], every: Sequence[Box]) -> Iterator[tuple[float, Word]]:
    """Each with a cost, in points of height."""
    if phrase := _before(box, phrases, every):
        leads_in = phrase.text.endswith((":", "：", "▶", "►", "?"))
        gap = max(box.left - phrase.right, 0)
        yield gap * 0.02 if leads_in else gap * 0.08 + 12 * phrase.is_prose * (gap > 8), phrase
    yield from _above(box, phrases)
    for phrase in phrases:
        if _starts_over(box, phrase) and -2 <= (gap := phrase.top - box.bottom) <= _FURTHEST_DOWN:
            yield gap + 5, phrase


def _above(box: Box, phrases: Sequence[Word]) -> Iterator[tuple[float, Word]]:
    """Or in its top corner."""
    for phrase in phrases:
        gap = box.top - phrase.bottom
        if _starts_over(box, phrase) and gap <= _FURTHEST_UP and phrase.top < box.top + 4:
            yield max(gap, 0) + 0.02 * abs(phrase.left - box.left), phrase


def _beside_button(box: Box, phrases: Sequence[Word], every: Sequence[Box]) -> Iterator[tuple[float, Word]]:
    for phrase in phrases:
        if _is_level(box, phrase) and -3 <= (gap := phrase.left - box.right) <= 30:
            yield gap * 0.05 - 3, phrase
    if before := _before(box, phrases, every):
        yield (box.left - before.right + 3) * 0.05 - 3 + 2 * before.text.endswith((":", "：", "?")), before


def _before(box: Box, phrases: Sequence[Word], every: Sequence[Box]) -> Word | None:
    """The nearest phrase to the left, unless another field comes between."""
    level = (each for each in phrases if _is_level(box, each) and -6 <= box.left - each.right <= _FURTHEST_ACROSS)
    phrase = max(level, key=lambda each: each.right, default=None)
    if phrase and not any(phrase.right < other.x < box.left and _is_level(other, phrase) for other in every):
        return phrase
    return None


def _is_level(box: Box, phrase: Word) -> bool:
    return box.top - 3 <= phrase.y <= box.bottom + 3


def _starts_over(box: Box, phrase: Word) -> bool:
    return box.left - _OVERHANG <= phrase.left < box.right - 2


def _with_its_other_lines(phrase: Word, free: Sequence[Word]) -> str:
    """A line that begins in lower case goes on from the one above it."""

    def follows(upper: Word, lower: Word) -> bool:
        indent = _OVERHANG if upper.text[0].isdigit() else 2
        is_under = -2 < lower.left - upper.left < indent and -3 < lower.top - upper.bottom < 0.9 * lower.height
        return is_under and lower.text[0].islower() and not upper.text.endswith((":", "."))

    above = [each.text for each in free if follows(each, phrase)]
    below = [each.text for each in free if follows(phrase, each)]
    return " ".join([*above[:1], phrase.text, *below[:1]])
