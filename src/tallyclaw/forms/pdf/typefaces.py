"""The fonts that values are drawn in. A form's own font is usually cut down to the letters that the blank form uses."""

import hashlib
import threading
import unicodedata
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from io import BytesIO
from typing import Any, Protocol

from fontTools.fontBuilder import FontBuilder  # type: ignore[import-untyped]
from fontTools.pens.recordingPen import DecomposingRecordingPen  # type: ignore[import-untyped]
from fontTools.pens.ttGlyphPen import TTGlyphPen  # type: ignore[import-untyped]
from fontTools.ttLib import TTFont  # type: ignore[import-untyped]
from pdfminer.fontmetrics import FONT_METRICS

from tallyclaw.charts.fonts import FONT_FOLDER
from tallyclaw.forms.pdf.objects import Stream

_UNITS = 2048
_LOOKALIKES = str.maketrans("țȚ\u2011\u202f\u02bb", "ţŢ- ‘")
_reading_glyphs = threading.Lock()


class Typeface(Protocol):
    def width(self, text: str) -> float:
        """At a size of one point."""

    def encoded(self, text: str) -> bytes: ...

    def resource(self) -> dict[str, Any]: ...


def drawable(text: str) -> str:
    """With accents joined to their letters, and without the marks that take no room."""
    text = unicodedata.normalize("NFC", text).translate(_LOOKALIKES).replace("\t", " ")
    return "".join(char for char in text if char == "\n" or unicodedata.category(char) not in ("Cf", "Cc"))


def typeface_for(text: str, *, like: str) -> Typeface:
    """One that every viewer has, as near to the font `like` as they come; or else one that goes into the file."""
    is_bold = "bold" in like.lower() or like == "HeBo"
    name = "Courier" if like.startswith("Cour") else "Helvetica"
    name = (
        ("Times-Bold" if is_bold else "Times-Roman") if like.startswith(("Times", "TiRo")) else name + "-Bold" * is_bold
    )
    with suppress(UnicodeEncodeError):
        text.encode("cp1252")
        return _Standard(name)
    return _Embedded("".join(sorted({*text, " "} - {"\n"})))


def without_glyph(text: str) -> list[str]:
    unusual = [char for char in dict.fromkeys(text) if not char.encode("cp1252", errors="ignore")]
    return [char for char in unusual if _outline(char) is None]


@dataclass(frozen=True)
class _Standard:
    name: str

    def width(self, text: str) -> float:
        widths = FONT_METRICS[self.name][1]
        return sum(widths.get(char, 600) for char in text) / 1000

    def encoded(self, text: str) -> bytes:
        return text.encode("cp1252")

    def resource(self) -> dict[str, Any]:
        return {"/Type": "/Font", "/Subtype": "/Type1", "/BaseFont": f"/{self.name}", "/Encoding": "/WinAnsiEncoding"}


@dataclass(frozen=True)
class _Embedded:
    characters: str
    """The only ones that it holds. The first is glyph 1."""

    def width(self, text: str) -> float:
        return sum(found[0] for found in map(_outline, text) if found) / _UNITS

    def encoded(self, text: str) -> bytes:
        return b"".join((self.characters.index(char) + 1).to_bytes(2) for char in text)

    def resource(self) -> dict[str, Any]:
        tag = "".join(chr(65 + byte % 26) for byte in hashlib.sha256(self.characters.encode()).digest()[:6])
        name, file = f"/{tag}+WenQuanYiMicroHei", self._file()
        descriptor = {
            "/Type": "/FontDescriptor",
            "/FontName": name,
            "/Flags": 4,
            "/FontBBox": [-560, -280, 1180, 1050],
            "/ItalicAngle": 0,
            "/Ascent": 930,
            "/Descent": -240,
            "/CapHeight": 710,
            "/StemV": 80,
            "/FontFile2": Stream(file, {"/Length1": len(file)}),
        }
        glyphs = {
            "/Type": "/Font",
            "/Subtype": "/CIDFontType2",
            "/BaseFont": name,
            "/CIDToGIDMap": "/Identity",
            "/CIDSystemInfo": {"/Registry": b"Adobe", "/Ordering": b"Identity", "/Supplement": 0},
            "/FontDescriptor": descriptor,
            "/W": [1, [round(1000 * self.width(char)) for char in self.characters]],
        }
        return {
            "/Type": "/Font",
            "/Subtype": "/Type0",
            "/BaseFont": name,
            "/Encoding": "/Identity-H",
            "/DescendantFonts": [glyphs],
            "/ToUnicode": Stream(self._to_unicode().encode(), {}),
        }

    def _file(self) -> bytes:
        """Built from outlines, which takes milliseconds where subsetting the whole font takes a second."""
        glyphs, metrics = {}, {}
        for number, found in enumerate([None, *map(_outline, self.characters)]):
            pen, name = TTGlyphPen(None), f"g{number}" if number else ".notdef"
            if found:
                found[1].replay(pen)
            glyphs[name] = glyph = pen.glyph()
            glyph.recalcBounds(None)
            metrics[name] = (found[0] if found else 0, glyph.xMin)
        builder, file = FontBuilder(_UNITS), BytesIO()
        builder.setupGlyphOrder([*glyphs])
        builder.setupCharacterMap({ord(char): f"g{number}" for number, char in enumerate(self.characters, 1)})
        builder.setupGlyf(glyphs)
        builder.setupHorizontalMetrics(metrics)
        builder.setupHorizontalHeader(ascent=1900, descent=-500)
        builder.setupNameTable({"familyName": "WenQuanYi Micro Hei", "styleName": "Regular"})
        builder.setupOS2(fsType=0)
        builder.setupPost(keepGlyphNames=False)
        builder.save(file)
        return file.getvalue()

    def _to_unicode(self) -> str:
        """So that the text can be searched and copied once the form is printed to a PDF."""
        pairs = [f"<{self.encoded(char).hex()}> <{char.encode('utf-16-be').hex()}>" for char in self.characters]
        blocks = (pairs[at : at + 100] for at in range(0, len(pairs), 100))
        return "\n".join(
            [
                "/CIDInit /ProcSet findresource begin 12 dict begin begincmap /CMapName /Adobe-Identity-UCS def",
                "/CMapType 2 def 1 begincodespacerange <0000> <FFFF> endcodespacerange",
                *("\n".join([f"{len(block)} beginbfchar", *block, "endbfchar"]) for block in blocks),
                "endcmap CMapName currentdict /CMap defineresource pop end end",
            ]
        )


@cache
def _outline(char: str) -> tuple[int, Any] | None:
    """Its advance, and a pen that has recorded it."""
    with _reading_glyphs:
        names, glyphs = _bundled_font()
        if ord(char) not in names:
            return None
        glyph, pen = glyphs[names[ord(char)]], DecomposingRecordingPen(glyphs)
        glyph.draw(pen)
        return glyph.width, pen


@cache
def _bundled_font() -> tuple[dict[int, str], Any]:
    font = TTFont(BytesIO((FONT_FOLDER / "wqy-microhei.ttc").read_bytes()), fontNumber=0)
    return font.getBestCmap(), font.getGlyphSet()
