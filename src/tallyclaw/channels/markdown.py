"""An answer's Markdown as blocks of styled text, and the tables among them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode

from tallyclaw.channels.tables import Grid
from tallyclaw.channels.text import Block, Span, Style, code, prose

_STYLES: dict[str, Style] = {"strong": "bold", "em": "italic", "s": "strike"}
_PARSER = MarkdownIt("commonmark", {"html": False}).enable(["table", "strikethrough"])


@dataclass(frozen=True)
class _Margin:
    """What stands before a block's first line, and before its others."""

    first: str = ""
    rest: str = ""

    @property
    def later(self) -> "_Margin":
        return _Margin(self.rest, self.rest)


def blocks_of(markdown: str) -> list[Block | Grid]:
    return [
        block
        for node in SyntaxTreeNode(_PARSER.parse(markdown)).children
        for block in _joined(_blocks(node, _Margin()))
    ]


def _blocks(node: SyntaxTreeNode, margin: _Margin) -> Iterator[Block | Grid]:
    match node.type:
        case "paragraph" | "heading":
            spans = _spans(node.children[0].children, ("bold",) if node.type == "heading" else (), f"\n{margin.rest}")
            yield Block(spans=_merged([Span(text=margin.first), *spans]))
        case "fence" | "code_block":
            yield from [prose(margin.first)] * (margin.first != margin.rest)
            yield code(node.content.rstrip("\n"))
        case "table":
            rows = [[_words(cell) for cell in row.children] for part in node.children for row in part.children]
            yield Grid(rows[0], rows[1:])
        case "hr":
            yield prose("———")
        case "blockquote":
            yield from _children(node, _Margin(f"{margin.first}▎", f"{margin.rest}▎"))
        case _:
            for at, item in enumerate(node.children):
                # The numbers stay as written, since one may be a figure.
                bullet = f"{item.info}{item.markup} " if node.type == "ordered_list" else "• "
                start = margin.rest if at else margin.first
                yield from _children(item, _Margin(start + bullet, f"{margin.rest}    "))


def _children(node: SyntaxTreeNode, margin: _Margin) -> Iterator[Block | Grid]:
    yield from [prose(margin.first)] * (not node.children)
    for at, child in enumerate(node.children):
        yield from _blocks(child, margin.later if at else margin)


def _joined(blocks: Iterator[Block | Grid]) -> Iterator[Block | Grid]:
    """The items of a list are lines of one block."""
    for is_prose, run in groupby(blocks, lambda block: isinstance(block, Block) and not block.is_code):
        if is_prose:
            spans = [span for block in run if isinstance(block, Block) for span in (Span(text="\n"), *block.spans)]
            yield Block(spans=_merged(spans[1:]))
        else:
            yield from run


def _spans(nodes: Sequence[SyntaxTreeNode], styles: tuple[Style, ...], line_end: str) -> Iterator[Span]:
    for node in nodes:
        if node.type in ("softbreak", "hardbreak"):
            yield Span(text=line_end)
        elif node.type in _STYLES and not _is_arithmetic(node):
            yield from _spans(node.children, (*dict.fromkeys([*styles, _STYLES[node.type]]),), line_end)
        elif node.type in _STYLES:
            sign = Span(text=node.markup, styles=styles)
            yield from (sign, *_spans(node.children, styles, line_end), sign)
        elif node.type in ("link", "image"):
            yield from (words := [*_spans(node.children, styles, line_end)])
            address = str(node.attrs.get("href") or node.attrs.get("src"))
            if node.markup != "autolink" and address != "".join(span.text for span in words):
                yield Span(text=f" ({address})")
        else:
            yield Span(text=node.content, styles=(*styles, "code") if node.type == "code_inline" else styles)


def _is_arithmetic(node: SyntaxTreeNode) -> bool:
    """As in 2*3*4, which Markdown would show as 234."""
    before = node.previous_sibling.content[-1:] if node.previous_sibling and node.previous_sibling.token else ""
    return node.markup.startswith("*") and before.isascii() and (before.isalnum() or before == ")")


def _words(cell: SyntaxTreeNode) -> str:
    return "".join(span.text for span in _spans(cell.children[0].children, (), " "))


def _merged(spans: Sequence[Span]) -> tuple[Span, ...]:
    runs = groupby((span for span in spans if span.text), lambda span: span.styles)
    return tuple(Span(text="".join(span.text for span in run), styles=styles) for styles, run in runs)
