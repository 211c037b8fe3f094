"""What a filled field looks like. A viewer shows this drawing, and the stored value only once the field is edited."""

import re
from collections.abc import Iterator
from typing import Any

from tallyclaw.forms.pdf.objects import Stream
from tallyclaw.forms.pdf.typefaces import Typeface, typeface_for
from tallyclaw.forms.pdf.widgets import Flag, Widget, entry, text_of

SMALLEST_SIZE = 4.0
_USUAL_SIZE = 11.0
_LEADING = 1.15
_MARGIN = 2
_NUMBER = r"[\d.]+\s+"
_COLOUR = re.compile(rf"(?:{_NUMBER}){{4}}k\b|(?:{_NUMBER}){{3}}rg\b|{_NUMBER}g\b")
_UNBREAKABLE = re.compile(r"[^\s\u2e80-\u9fff]+ *|.")
_TURNED = {90: [0, 1, -1, 0, 0, 0], 180: [-1, 0, 0, -1, 0, 0], 270: [0, -1, 1, 0, 0, 0]}


def text_appearance(widget: Widget, text: str, form: Any) -> tuple[Stream, bool]:
    """And whether all of the text shows. It shrinks until it does, as far as it stays legible."""
    style = text_of(widget.get("/DA") or entry(form, "/DA"))
    font = re.search(r"/(\S+)\s+(\d*\.?\d+)\s+Tf", style)
    like = text_of(entry(form, "/DR", "/Font", f"/{font[1]}", "/BaseFont") or font[1]) if font else ""
    text = "*" * len(text) if widget.has(Flag.PASSWORD) else text
    wraps = widget.has(Flag.MULTILINE)
    text = text if wraps else text.replace("\n", " ")
    face, (width, height) = typeface_for(text, like=re.sub(r"^/(\w{6}\+)?", "", like)), _size(widget)
    cells = int(widget.get("/MaxLen", 0)) * widget.has(Flag.COMB)
    room = width - 2 * _MARGIN
    size = min((float(font[2]) if font else 0) or _USUAL_SIZE, max(height, SMALLEST_SIZE))
    while True:
        lines = [*_wrapped(text, face, room / size)] if wraps else [text]
        is_whole = bool(cells) or max(map(face.width, lines)) * size <= room
        is_whole &= len(lines) == 1 or len(lines) * size * _LEADING <= height
        if is_whole or size <= SMALLEST_SIZE:
            break
        size = max(size - 0.25, SMALLEST_SIZE)
    middle = height / 2 - 0.3 * size
    if cells:
        places = [
            ((at + 0.5) * width / cells - face.width(char) * size / 2, middle, char) for at, char in enumerate(text)
        ]
    else:
        spare = height - len(lines) * size * _LEADING
        top = height - min(spare / 2, _MARGIN) - 0.88 * size if wraps else middle
        share = int(widget.get("/Q", entry(form, "/Q") or 0)) / 2
        places = [
            (_MARGIN + share * max(room - face.width(line.rstrip()) * size, 0), top - at * size * _LEADING, line)
            for at, line in enumerate(lines)
        ]
    shown = (f"1 0 0 1 {x:.2f} {y:.2f} Tm <{face.encoded(line).hex()}> Tj" for x, y, line in places)
    colour = "".join(_COLOUR.findall(style)[-1:]) or "0 g"
    drawing = "\n".join([_frame(widget), "/Tx BMC q BT", f"{colour} /Value {size:.2f} Tf", *shown, "ET Q EMC"])
    return _drawn(widget, drawing, {"/Font": {"/Value": face.resource()}}), is_whole


def tick_appearance(widget: Widget) -> Stream:
    """For a button that came with none."""
    width, height = _size(widget)
    points = [f"{x * width:.2f} {y * height:.2f}" for x, y in ((0.2, 0.5), (0.42, 0.25), (0.82, 0.8))]
    return _drawn(widget, f"{_frame(widget)} 0 G {height / 8:.2f} w {points[0]} m {points[1]} l {points[2]} l S", {})


def _wrapped(text: str, face: Typeface, room: float) -> Iterator[str]:
    for paragraph in text.split("\n"):
        line = ""
        for word in _UNBREAKABLE.findall(paragraph):
            for piece in [word] if face.width(word.rstrip()) <= room else word:
                if line and face.width((line + piece).rstrip()) > room:
                    yield line.rstrip()
                    line = ""
                line += piece
        yield line.rstrip()


def _frame(widget: Widget) -> str:
    """The background and the border, which are part of the drawing that is replaced."""
    width, height = _size(widget)
    looks, border = widget.get("/MK"), widget.get("/BS")
    thickness = 1.0 if entry(border, "/W") is None else float(entry(border, "/W"))
    steps = []
    if fill := _colour(entry(looks, "/BG")):
        steps.append(f"{fill} 0 0 {width:.2f} {height:.2f} re f")
    if thickness and (stroke := _colour(entry(looks, "/BC"))):
        inset = f"{thickness / 2:.2f}"
        outline = f"{inset} {inset} {width - thickness:.2f} {height - thickness:.2f} re"
        underline = f"0 {inset} m {width:.2f} {inset} l"
        cells = int(widget.get("/MaxLen", 0)) * widget.has(Flag.COMB)
        teeth = (f"{x:.2f} 0 m {x:.2f} {height:.2f} l" for x in (at * width / cells for at in range(1, cells)))
        steps += [
            stroke.upper(),
            f"{thickness:.2f} w",
            underline if entry(border, "/S") == "/U" else outline,
            *teeth,
            "S",
        ]
    return " ".join(["q", *steps, "Q"])


def _colour(parts: Any) -> str:
    operator = {1: "g", 3: "rg", 4: "k"}.get(len(parts or ()))
    return " ".join([*(f"{float(part):.3f}" for part in parts), operator]) if operator else ""


def _turn(widget: Widget) -> int:
    return int(entry(widget.get("/MK"), "/R") or 0) % 360


def _size(widget: Widget) -> tuple[float, float]:
    left, low, right, high = widget.rectangle
    return (high - low, right - left) if _turn(widget) % 180 else (right - left, high - low)


def _drawn(widget: Widget, drawing: str, resources: dict[str, Any]) -> Stream:
    entries = {"/Type": "/XObject", "/Subtype": "/Form", "/BBox": [0, 0, *_size(widget)], "/Resources": resources}
    return Stream(drawing.encode(), entries | {"/Matrix": _TURNED.get(_turn(widget), [1, 0, 0, 1, 0, 0])})
