"""The places on a PDF's pages that can be filled in. A field has one or more of them."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from enum import IntFlag
from typing import Any

from pypdf import PageObject, PdfReader, PdfWriter
from pypdf.generic import DictionaryObject, NullObject, StreamObject

from tallyclaw.sources.documents.page import Box

OFF = "/Off"
_DEEPEST = 50
_HIDDEN = 2


class Flag(IntFlag):
    READ_ONLY = 1
    MULTILINE = 1 << 12
    PASSWORD = 1 << 13
    PUSH_BUTTON = 1 << 16
    EDITABLE = 1 << 18
    MULTI_SELECT = 1 << 21
    COMB = 1 << 24


@dataclass(frozen=True, eq=False)
class Widget:
    lineage: tuple[DictionaryObject, ...]
    """The annotation, then the fields that it inherits from."""
    page: PageObject
    page_number: int

    @property
    def annotation(self) -> DictionaryObject:
        return self.lineage[0]

    @property
    def field(self) -> DictionaryObject:
        return next(each for each in self.lineage if "/T" in each)

    @property
    def key(self) -> str:
        return ".".join(text_of(each["/T"]) for each in reversed(self.lineage) if "/T" in each)

    def get(self, name: str, otherwise: Any = None) -> Any:
        return next((found for each in self.lineage if (found := entry(each, name)) is not None), otherwise)

    def has(self, flag: Flag) -> bool:
        return bool(int(self.get("/Ff", 0)) & flag)

    @property
    def is_button(self) -> bool:
        return bool(self.get("/FT") == "/Btn")

    @property
    def is_open(self) -> bool:
        """Whether a person could fill it in."""
        return not (self.has(Flag.READ_ONLY | Flag.PUSH_BUTTON) or int(self.get("/F", 0)) & _HIDDEN)

    @property
    def on_state(self) -> str:
        looks = entry(self.annotation, "/AP", "/N")
        states = [] if looks is None or isinstance(looks, StreamObject) else looks
        return next((str(state) for state in states if state != OFF), "/Yes")

    @property
    def rectangle(self) -> tuple[float, float, float, float]:
        x0, y0, x1, y1 = (float(each.get_object()) for each in self.get("/Rect"))
        return min(x0, x1), min(y0, y1), max(x0, x1), max(y0, y1)

    @property
    def box(self) -> Box:
        """Where a reader sees it, measured as the page's words are."""
        left, low, right, high = self.rectangle
        width, height = float(self.page.mediabox.width), float(self.page.mediabox.height)
        box = Box(left, height - high, right, height - low)
        for _ in range(self.page.rotation // 90 % 4):
            box = Box(height - box.bottom, box.left, height - box.top, box.right)
            width, height = height, width
        return box


def widgets_of(document: PdfReader | PdfWriter) -> dict[str, list[Widget]]:
    """By their field's key."""
    found: dict[str, list[Widget]] = {}
    for number, page in enumerate(document.pages, 1):
        for annotation in (each.get_object() for each in entry(page, "/Annots") or ()):
            if entry(annotation, "/Subtype") == "/Widget" and "/Rect" in annotation:
                widget = Widget(tuple(_lineage(annotation)), page, number)
                if widget.key and widget.get("/FT"):
                    found.setdefault(widget.key, []).append(widget)
    return found


def entry(holder: Any, *path: str) -> Any:
    """None where anything on the way is missing or null."""
    for name in path:
        if not isinstance(holder, DictionaryObject) or name not in holder:
            return None
        holder = holder[name]
    return None if isinstance(holder, NullObject) else holder


def text_of(stored: Any) -> str:
    stored = stored.get_object() if hasattr(stored, "get_object") else stored
    if isinstance(stored, StreamObject):
        stored = stored.get_data()
    if isinstance(stored, bytes):
        stored = stored.decode("utf-16" if stored.startswith(b"\xfe\xff") else "utf-8-sig", errors="replace")
    return re.sub(r"\r\n?", "\n", str(stored or ""))


def _lineage(node: Any) -> Iterator[DictionaryObject]:
    for _ in range(_DEEPEST):
        if isinstance(node, DictionaryObject):
            yield node
            node = entry(node, "/Parent")
