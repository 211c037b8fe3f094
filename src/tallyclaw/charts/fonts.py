"""The font that Tallyclaw carries for Chinese, Japanese and Korean, and the characters that no font here can draw."""

import unicodedata
from functools import cache
from pathlib import Path
from xml.sax.saxutils import escape

from tallyclaw.charts.theme import FONT

FONT_FOLDER = Path(__file__).with_name("typefaces")
_NEVER_A_CHARACTER = "\U0010fffd"


@cache
def register_fonts() -> None:
    import vl_convert

    vl_convert.register_font_directory(str(FONT_FOLDER))


def without_glyph(text: str) -> list[str]:
    """The characters that come out as the empty box. Drawing them asks the very fonts that a picture would use."""
    visible = (c for c in dict.fromkeys(text) if not c.isascii() and unicodedata.category(c) not in ("Cf", "Mn", "Zs"))
    return [character for character in visible if _drawn(character) == _drawn(_NEVER_A_CHARACTER)]


@cache
def _drawn(character: str) -> bytes:
    import vl_convert

    register_fonts()
    text = f'<text x="2" y="12" font-size="12" font-family="{FONT}">{escape(character)}</text>'
    return vl_convert.svg_to_png(f'<svg xmlns="http://www.w3.org/2000/svg" width="16" height="16">{text}</svg>')
