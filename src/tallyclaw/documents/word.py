"""A document as a Word file, built of Word's own headings, lists, tables and links, so that it can be edited."""

from io import BytesIO
from pathlib import Path
from typing import Any

from tallyclaw.documents.parsing import Document, Node
from tallyclaw.documents.tables import layout_of
from tallyclaw.reports.formats.word import themed

_INDENT = 18
"""In points, for each level of a list or a quote."""
_EMPHASIS = {"strong": "bold", "em": "italic", "s": "strike", "th": "bold"}
_LEVEL = (
    '<w:lvl w:ilvl="{level}"><w:start w:val="{start}"/><w:numFmt w:val="{kind}"/><w:lvlText w:val="{mark}"/>'
    '<w:pPr><w:ind w:left="{left}" w:hanging="360"/></w:pPr></w:lvl>'
)


def write_word(document: Document, path: Path) -> None:
    from docx.enum.section import WD_ORIENT
    from docx.shared import Pt, RGBColor

    file = themed()
    file.core_properties.title, file.core_properties.author, file.core_properties.comments = document.title, "", ""
    for level, size in enumerate((20, 14, 12, 11, 10.5, 10.5), 1):
        style, model = file.styles[f"Heading {level}"], file.styles["Normal"].font
        style.element.get_or_add_rPr().get_or_add_rFonts().attrib.clear()
        style.font.name, style.font.size, style.font.color.rgb = model.name, Pt(size), model.color.rgb
        style.paragraph_format.space_before, style.paragraph_format.space_after = Pt(14), Pt(6)
    file.styles["Quote"].font.size, file.styles["Quote"].font.color.rgb = Pt(10.5), RGBColor.from_string("56626F")
    if any(block.kind == "table" and layout_of(block).is_turned for block in document.blocks):
        page = file.sections[0]
        page.orientation, page.page_width, page.page_height = WD_ORIENT.LANDSCAPE, page.page_height, page.page_width
    for block in document.blocks:
        _add(file, block, "Normal", 0)
    file.save(str(path))


def _add(file: Any, node: Node, style: str, depth: int) -> None:
    from docx.shared import Pt

    match node.kind:
        case "bullet_list" | "ordered_list":
            _add_list(file, node, style, depth)
        case "blockquote":
            for child in node.children:
                _add(file, child, "Quote", depth + 1)
        case "table":
            _add_table(file, node)
        case "hr":
            line = '<w:pBdr {}><w:bottom w:val="single" w:sz="6" w:space="1" w:color="DDE3EA"/></w:pBdr>'
            file.add_paragraph()._p.get_or_add_pPr().append(_element(line))
        case _:
            paragraph = file.add_paragraph(style=f"Heading {node.detail}" if node.kind == "heading" else style)
            paragraph.paragraph_format.left_indent = Pt(_INDENT * depth) or None
            _write(paragraph, node, ())


def _add_list(file: Any, node: Node, style: str, depth: int) -> None:
    """Each has a numbering of its own. With one in common, a second list would count on from the first."""
    from docx.shared import Pt

    numbering, level = file.part.numbering_part.element, min(depth, 8)
    kind, mark = ("decimal", f"%{level + 1}.") if node.detail else ("bullet", "•–"[level % 2])
    levels = _LEVEL.format(level=level, start=node.detail or 1, kind=kind, mark=mark, left=360 * (depth + 1))
    numbering.insert(
        0, _element(f'<w:abstractNum {{}} w:abstractNumId="{(own := len(numbering))}">{levels}</w:abstractNum>')
    )
    number = numbering.add_num(own).numId
    for item in node.children:
        paragraph, blocks = file.add_paragraph(style=style), [*item.children]
        paragraph.paragraph_format.space_after = Pt(3)
        listed = paragraph._p.get_or_add_pPr().get_or_add_numPr()
        listed.get_or_add_ilvl().val, listed.get_or_add_numId().val = level, number
        if blocks and blocks[0].kind == "paragraph":
            _write(paragraph, blocks.pop(0), ())
        for block in blocks:
            _add(file, block, style, depth + 1)


def _add_table(file: Any, node: Node) -> None:
    from docx.oxml.ns import qn
    from docx.shared import Pt

    table = file.add_table(0, len(node.children[0].children), "Light Shading")
    look = table._tbl.tblPr.xpath("w:tblLook")[0]
    look.attrib.update({qn("w:val"): "0620", qn("w:noHBand"): "1", qn("w:firstColumn"): "0"})
    layout, room = layout_of(node), sum(column.width for column in table.columns)
    for column, share in zip(table.columns, layout.widths, strict=True):
        column.width = int(room * share)
    for row in node.children:
        for cell, content in zip(table.add_row().cells, row.children, strict=True):
            paragraph = cell.paragraphs[0]
            paragraph.alignment = {"center": 1, "right": 2}.get(content.detail, 0)
            paragraph.paragraph_format.space_after = paragraph.paragraph_format.space_before = Pt(2)
            for run in _write(paragraph, content, ()):
                run.font.size = Pt(max(int(19 * layout.scale**1.5) / 2, 5))  # Arial is wider than the PDF's font.
    table.rows[0]._tr.get_or_add_trPr().append(_element("<w:tblHeader {}/>"))
    file.add_paragraph().paragraph_format.space_after = Pt(0)


def _write(paragraph: Any, node: Node, emphasis: tuple[str, ...]) -> list[Any]:
    """Gives the runs that it added."""
    from docx.shared import Pt

    emphasis += (_EMPHASIS[node.kind],) if node.kind in _EMPHASIS else ()
    if node.children:
        runs = [run for child in node.children for run in _write(paragraph, child, emphasis)]
        if node.kind == "link":
            _link(paragraph, runs, node.detail)
        return runs
    run = paragraph.add_run({"image": "", "hardbreak": "\n"}.get(node.kind, node.text))
    for name in emphasis:
        setattr(run.font, name, True)
    if node.kind == "image":
        run.add_picture(BytesIO(node.png), Pt(node.points))._inline.docPr.set("descr", node.text)
    elif node.kind in ("code_inline", "fence"):
        run.font.name, run.font.size = "Consolas", Pt(9)
    return [run]


def _link(paragraph: Any, runs: list[Any], address: str) -> None:
    from docx.opc.constants import RELATIONSHIP_TYPE
    from docx.shared import RGBColor

    relation = paragraph.part.relate_to(address, RELATIONSHIP_TYPE.HYPERLINK, is_external=True)
    paragraph._p.append(link := _element(f'<w:hyperlink {{}} r:id="{relation}"/>'))
    for run in runs:
        run.font.underline, run.font.color.rgb = True, RGBColor.from_string("1F5A9E")
        link.append(run._r)


def _element(xml: str) -> Any:
    """Its `{}` stands for the namespaces."""
    from docx.oxml import parse_xml
    from docx.oxml.ns import nsdecls

    return parse_xml(xml.format(nsdecls("w", "r")))
