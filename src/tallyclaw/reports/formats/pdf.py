"""A report as a PDF, through Typst."""

import re
from dataclasses import asdict
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from tallyclaw.reports.formats.frames import typeset
from tallyclaw.reports.formats.pictures import svg_of
from tallyclaw.reports.printing import Block, Paragraph, Part, Picture, Printed, Table, clean, plain

LEGEND = "A small number after a figure names its query. ° means computed in Python, and ⚠ unverified."
_FULL_WIDTH = 740
"""In a chart's own pixels."""
_LONG_WORD = re.compile(r"(\S{18})(?=\S{6})")


def write_pdf(printed: Printed, path: Path) -> None:
    with TemporaryDirectory() as scratch:
        folder, say = Path(scratch), printed.say
        document = {
            "language": say.language,
            "name": plain(printed.title)[:90],
            "title": [*map(asdict, printed.title)],
            "byline": printed.byline,
            "stamp": printed.stamp,
            "summary": _part(printed.summary, printed, folder),
            "sections": [_part(each, printed, folder) for each in printed.sections],
            "appendix": [_part(each, printed, folder) for each in printed.appendix],
            "queries_heading": say("Queries"),
            "legend": say(LEGEND),
            "queries": [clean(each.code.strip()) for each in printed.queries],
        }
        path.write_bytes(typeset(Path(__file__).with_name("report.typ"), folder, report=document))


def _part(part: Part, printed: Printed, folder: Path) -> dict[str, Any]:
    words = sum(len(plain(each.runs)) if isinstance(each, Paragraph) else 900 for each in part.blocks)
    rows = sum(len(each.rows) for each in part.blocks if isinstance(each, Table))
    blocks = [_block(each, printed, folder) | {"kind": type(each).__name__} for each in part.blocks]
    return {"heading": [*map(asdict, part.heading)], "blocks": blocks, "is_short": words < 1750 and rows < 13}


def _block(block: Block, printed: Printed, folder: Path) -> dict[str, Any]:
    import vl_convert

    if isinstance(block, Paragraph):
        return asdict(block)
    source = {"query": block.query, "source": printed.say("Query {number}", number=block.query)}
    if not isinstance(block, Picture):
        # Typst breaks no word, so a long one would run into the next column.
        return (
            asdict(block)
            | source
            | {"rows": [[_LONG_WORD.sub("\\1\u200b", cell) for cell in row] for row in block.rows]}
        )
    # As a PDF, so that its text keeps the fonts that it was measured in.
    (file := folder / f"{len([*folder.iterdir()])}.pdf").write_bytes(vl_convert.svg_to_pdf(svg := svg_of(block)))
    width = float(re.findall(r'width="([\d.]+)"', svg[:400])[0])
    return source | {"file": file.name, "alt": clean(block.chart.title), "width": min(width / _FULL_WIDTH, 1) * 100}
