"""A document as plain text."""

from textwrap import indent

from rich.cells import cell_len

from tallyclaw.documents.parsing import Document, Node


def as_text(document: Document) -> str:
    return "\n\n".join(map(_text, document.blocks)) + "\n"


def _text(node: Node) -> str:
    if node.kind == "table":
        return _table(node)
    parts = [*map(_text, node.children)]
    inside = node.text + "".join(parts)
    match node.kind:
        case "heading":
            return inside + "\n" + ("=" if node.detail == "1" else "-") * cell_len(inside)
        case "bullet_list" | "ordered_list":
            marks = (f"{int(node.detail) + at}. " if node.detail else "- " for at in range(len(parts)))
            items = zip(marks, parts, strict=True)
            return "\n".join(mark + indent(part, " " * len(mark))[len(mark) :] for mark, part in items)
        case "list_item":
            return "\n".join(parts)
        case "blockquote":
            return indent("\n\n".join(parts), "> ", lambda _: True)
        case "link" if inside != node.detail.removeprefix("mailto:"):
            return f"{inside} ({node.detail})"
        case "fence":
            return indent(inside, "    ")
        case "image":
            return f"[{inside or 'picture'}]"
        case "s":
            return f"~{inside}~"
    return {"hardbreak": "\n", "hr": "-" * 40}.get(node.kind, inside)


def _table(table: Node) -> str:
    rows = [[*map(_text, row.children)] for row in table.children]
    widths = [max(map(cell_len, column)) for column in zip(*rows, strict=True)]
    rows.insert(1, ["-" * width for width in widths])

    def padded(cell: str, width: int, header: Node) -> str:
        room = " " * (width - cell_len(cell))
        return room + cell if header.detail == "right" else cell + room

    return "\n".join("  ".join(map(padded, row, widths, table.children[0].children)).rstrip() for row in rows)
