"""Scans and photos, through RapidOCR, whose models come in its package and run on this machine."""

import math
import os
from collections.abc import Iterator
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from statistics import median
from typing import TYPE_CHECKING, Any

from tallyclaw.extras import advice_for
from tallyclaw.sources.documents.page import Box, Page, Word
from tallyclaw.sources.reading import Unreadable
from tallyclaw.threads import checkpoint

if TYPE_CHECKING:
    from PIL.Image import Image

PIXELS_ACROSS = 1600
SURE = 0.93
_USUAL_WORD_HEIGHT = 10


def is_installed() -> bool:
    return find_spec("rapidocr") is not None


def image_pages(path: Path) -> Iterator[Page]:
    if not is_installed():
        raise Unreadable(f"it is a picture. {advice_for('ocr')}")
    from PIL import Image, ImageOps, ImageSequence

    try:
        with Image.open(path) as image:
            for number, frame in enumerate(ImageSequence.Iterator(image), 1):
                checkpoint()
                upright = ImageOps.exif_transpose(frame).convert("RGBA")
                yield read_page(Image.alpha_composite(Image.new("RGBA", upright.size, "white"), upright), number)
    except (Image.DecompressionBombError, OSError, SyntaxError) as error:
        raise Unreadable(f"the picture is damaged or too large ({str(error)[:100]})") from error


def read_page(image: "Image", number: int) -> Page:
    found = _engine()(image.convert("RGB"))
    if not found.txts:
        return Page(number, Box(0, 0, image.width, image.height), [], is_scanned=True)
    corners = [[complex(x, y) for x, y in box] for box in found.boxes.tolist()]
    # A photo is rarely level. Long phrases show its slant best.
    longest = sorted((box[1] - box[0] for box in corners), key=abs)[-max(len(corners) // 3, 1) :]
    slant = median(math.atan2(side.imag, side.real) for side in longest)
    scale = _USUAL_WORD_HEIGHT / median(abs(box[3] - box[0]) for box in corners)
    turn = scale * complex(math.cos(slant), -math.sin(slant))
    words = []
    for box, text, score in zip(corners, found.txts, found.scores, strict=True):
        middle, half_width = sum(box) / 4 * turn, abs(box[1] - box[0]) * scale / 2
        # The engine's boxes have a margin, which would close the gaps between columns.
        half_width = max(half_width - 2, half_width / 2)
        word = Word(
            middle.real - half_width,
            middle.imag - 4,
            middle.real + half_width,
            middle.imag + 4,
            text.strip(),
            score < SURE,
        )
        words += [word] * bool(word.text)
    return Page(number, Box(0, 0, image.width * scale, image.height * scale), words, is_scanned=True)


@cache
def _engine() -> Any:
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    import onnxruntime
    from rapidocr import RapidOCR

    onnxruntime.disable_telemetry_events()
    # Its check for upside-down text turns a lone 9 into 6, and a cell under its threshold would vanish.
    return RapidOCR(params={"Global.log_level": "critical", "Global.use_cls": False, "Global.text_score": 0.0})
