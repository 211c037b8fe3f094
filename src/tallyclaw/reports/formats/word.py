"""A report as a Word document."""

from collections.abc import Sequence
from io import BytesIO
from pathlib import Path
from typing import Any

from tallyclaw.reports.formats.pdf import LEGEND
from tallyclaw.reports.formats.pictures import png_of
from tallyclaw.reports.printing import Block, Paragraph, Picture, Printed, Run, Table, clean, plain

_INK, _MUTED, _ACCENT, _DOUBT = "1F2933", "56626F", "1F5A9E", "8A4A00"
_STYLES = {
    "Normal": (10.5, _INK),
    "Title": (25, _INK),
    "Heading 1": (14, _INK),
    "Heading 2": (11.5, _INK),
    "Caption": (8.5, _MUTED),
    "Quote": (9.5, _DOUBT),
}
_OF_A_PARAGRAPH = {"body": "Normal", "bullet": "List Bullet", "caveat": "Quote", "doubt": "Quote", "small": "Caption"}
_WIDTH_IN_CM = 16.4


def write_word(printed: Printed, path: Path) -> None:
    from docx.shared import Pt

    document, say = themed(), printed.say
    document.core_properties.title, document.core_properties.author = plain(printed.title)[:250], ""
    document.core_properties.comments = ""
    if printed.stamp:
        document.add_paragraph(printed.stamp, "Quote")
    document.add_paragraph(plain(printed.title), "Title")
    document.add_paragraph(printed.byline, "Caption")
    for part in printed.parts:
        document.add_heading(plain(part.heading), 2 if part in printed.appendix else 1)
        for block, following in zip(part.blocks, [*part.blocks[1:], None], strict=False):
            _add(document, block, printed)
            if isinstance(block, Paragraph) and following and len(part.blocks) < 6:
                document.paragraphs[-1].paragraph_format.keep_with_next = True
    if printed.queries:
        document.add_heading(say("Queries"), 2)
        document.add_paragraph(say(LEGEND), "Caption")
    for number, result in enumerate(printed.queries, 1):
        code = document.add_paragraph().add_run(f"[{number}] {clean(result.code.strip())}")
        code.font.name, code.font.size = "Consolas", Pt(7.5)
    document.save(str(path))


def themed() -> Any:
    import docx
    from docx.oxml.ns import qn
    from docx.shared import Cm, Pt, RGBColor

    document: Any = docx.Document()
    page = document.sections[0]
    page.page_width, page.page_height = Cm(21), Cm(29.7)
    page.left_margin = page.right_margin = page.top_margin = page.bottom_margin = Cm((21 - _WIDTH_IN_CM) / 2)
    for name, (size, colour) in _STYLES.items():
        font = document.styles[name].font
        fonts = document.styles[name].element.get_or_add_rPr().get_or_add_rFonts()
        fonts.attrib.clear()
        fonts.set(qn("w:eastAsia"), "Microsoft YaHei")
        font.name, font.size, font.italic, font.color.rgb = "Arial", Pt(size), False, RGBColor.from_string(colour)
        font.bold = name.startswith(("Title", "Heading"))
        document.styles[name].paragraph_format.space_after = Pt(6)
    return document


def _write(paragraph: Any, runs: Sequence[Run]) -> None:
    from docx.shared import RGBColor

    for run in runs:
        written = paragraph.add_run(run.text + run.mark)
        written.bold, written.italic = run.is_bold or bool(run.query) or None, run.is_italic or None
        if run.query:
            number = paragraph.add_run(f"[{run.query}]").font
            number.superscript, number.color.rgb = True, RGBColor.from_string(_ACCENT)


def _add(document: Any, block: Block, printed: Printed) -> None:
    from docx.shared import Cm

    if isinstance(block, Paragraph):
        _write(document.add_paragraph(style=_OF_A_PARAGRAPH[block.style]), block.runs)
        return
    if isinstance(block, Picture):
        width = min(int.from_bytes((png := png_of(block))[16:20]) / 90, _WIDTH_IN_CM)
        document.add_picture(BytesIO(png), Cm(width))._inline.docPr.set("descr", clean(block.chart.title))
        document.paragraphs[-1].paragraph_format.keep_with_next = True
    else:
        _add_table(document, block)
    caption = f"{getattr(block, 'note', '')} {printed.say('Query {number}', number=block.query)}"
    document.add_paragraph(caption.strip(), "Caption").alignment = 2


def _add_table(document: Any, block: Table) -> None:
    from docx.oxml.ns import qn
    from docx.shared import Pt

    table = document.add_table(0, len(block.names), "Light Shading")
    look = table._tbl.tblPr.xpath("w:tblLook")[0]
    look.attrib.update({qn("w:val"): "0620", qn("w:noHBand"): "1", qn("w:firstColumn"): "0"})
    for number, row in enumerate([block.names, *block.rows]):
        for cell, text, is_numeric in zip(table.add_row().cells, row, block.is_numeric, strict=True):
            paragraph = cell.paragraphs[0]
            paragraph.alignment, paragraph.paragraph_format.keep_with_next = (
                2 * (is_numeric and not block.is_tiles),
                True,
            )
            paragraph.paragraph_format.space_after = paragraph.paragraph_format.space_before = Pt(2)
            run = paragraph.add_run(text)
            run.bold, run.font.size = bool(number) == block.is_tiles, Pt(14 if block.is_tiles and number else 9.5)
