"""A PDF's pages, through pdfplumber."""

import logging
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import pairwise
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tallyclaw.sources.documents import ocr
from tallyclaw.sources.documents.page import Box, Page, Word
from tallyclaw.sources.reading import Unreadable
from tallyclaw.threads import checkpoint

if TYPE_CHECKING:
    from pdfplumber.page import Page as PdfPage

MAX_PAGES = 5000
MOST_RULES = 3000
"""More than any table has; a map or a drawing would take minutes to search."""
_LEADER = re.compile(r"(?:[.…·_] ?){4,}|-{4,}|={4,}")


def pdf_pages(path: Path, unread: list[int]) -> Iterator[Page]:
    """Adds to `unread` each page that is only a picture, if there is no OCR engine to read it."""
    import pdfplumber
    from pdfminer.pdfdocument import PDFPasswordIncorrect
    from pdfplumber.utils.exceptions import MalformedPDFException, PdfminerException

    # It warns of every harmless oddity in a file.
    logging.getLogger("pdfminer").setLevel(logging.ERROR)
    try:
        with pdfplumber.open(path) as pdf:
            if len(pdf.pages) > MAX_PAGES:
                raise Unreadable(f"it has {len(pdf.pages):,} pages, and a PDF may have {MAX_PAGES:,}")
            for page in pdf.pages:
                checkpoint()
                if len(page.chars) > 40 or not any(image["width"] > page.width / 2 for image in page.images):
                    yield _from_text(page)
                elif ocr.is_installed():
                    yield ocr.read_page(
                        page.to_image(width=ocr.PIXELS_ACROSS, antialias=True).original, page.page_number
                    )
                else:
                    unread.append(page.page_number)
                page.close()
    except (PdfminerException, MalformedPDFException) as error:
        if any(isinstance(cause, PDFPasswordIncorrect) for cause in error.args):
            raise Unreadable("the PDF is locked with a password. Save a copy without one") from error
        raise Unreadable(f"it is damaged ({str(error)[:100]})") from error


def field_names(path: Path) -> list[str]:
    from pypdf import PdfReader
    from pypdf.errors import PyPdfError

    with suppress(PyPdfError):
        return [*(PdfReader(path).get_fields() or ())]
    return []


def _from_text(page: "PdfPage") -> Page:
    from pdfplumber.utils.text import extract_words

    # Bold is sometimes faked by printing each letter twice.
    chars = {(char["text"], round(char["x0"]), round(char["top"])): char for char in page.chars if char["upright"]}
    words = extract_words([*chars.values()], x_tolerance_ratio=0.16, y_tolerance=3, return_chars=True)
    shapes = [*page.lines, *page.rects, *page.curves]
    sides = [box for shape in shapes for box in _sides(shape)]
    across = _united([box for box in sides if box.height < 3 and box.width > box.height])
    down = [*map(_turned, _united([_turned(box) for box in sides if box.width < 3 and box.height > box.width]))]
    drawings = [box for shape in shapes if not _is_square(shape) and min((box := _box(shape)).width, box.height) > 3]
    if len(across) + len(down) > MOST_RULES:
        across, down = [], []
    size = Box(0, 0, page.width, page.height)
    return Page(
        page.page_number, size, [each for word in words for each in _without_leaders(word)], across, down, drawings
    )


def _without_leaders(word: dict[str, Any]) -> Iterator[Word]:
    chars = word["chars"]
    spelled = "".join(char["text"][:1] for char in chars)
    cuts = [0, *(at for found in _LEADER.finditer(spelled) for at in found.span()), len(chars)]
    for start, end in zip(cuts[::2], cuts[1::2], strict=True):
        if part := chars[start:end]:
            text = word["text"] if len(part) == len(chars) else "".join(char["text"] for char in part)
            yield Word(part[0]["x0"], word["top"], part[-1]["x1"], word["bottom"], text)


def _box(shape: dict[str, Any]) -> Box:
    return Box(shape["x0"], shape["top"], shape["x1"], shape["bottom"])


def _is_square(shape: dict[str, Any]) -> bool:
    points = shape["pts"]
    return all(min(abs(a[0] - b[0]), abs(a[1] - b[1])) < 1 for a, b in pairwise(points))


def _sides(shape: dict[str, Any]) -> list[Box]:
    """A rule is a line, a thin rectangle, or a side of an outlined one. Shading is no rule."""
    box = _box(shape)
    if min(box.width, box.height) < 3:
        return [box]
    if not shape["stroke"] or not _is_square(shape):
        return []
    corners = [*shape["pts"], *shape["pts"][:1] * (shape["object_type"] == "rect")]
    return [Box(min(a[0], b[0]), min(a[1], b[1]), max(a[0], b[0]), max(a[1], b[1])) for a, b in pairwise(corners)]


def _turned(box: Box) -> Box:
    return Box(box.top, box.left, box.bottom, box.right)


def _united(pieces: list[Box]) -> list[Box]:
    """Horizontal rules, which are often drawn a cell at a time."""
    levels: list[list[Box]] = []
    for piece in sorted(pieces, key=lambda each: each.y):
        if not levels or piece.y - levels[-1][0].y > 2.5:
            levels.append([])
        levels[-1].append(piece)
    rules: list[Box] = []
    for level in levels:
        y = level[0].y
        for piece in sorted(level, key=lambda each: each.left):
            left, right = piece.left, piece.right
            if rules and rules[-1].y == y and left <= rules[-1].right + 2.2:
                left, right = rules[-1].left, max(right, rules.pop().right)
            rules.append(Box(left, y, right, y))
    return [rule for rule in rules if rule.width > 6]
