"""Markdown as a tree that every format draws from. Raw HTML stays text, and nothing is fetched."""

import re
from base64 import b64decode, b64encode
from collections.abc import Callable
from dataclasses import dataclass, field
from io import BytesIO
from urllib.parse import unquote

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode
from PIL import Image, ImageOps

from tallyclaw.errors import UsageError
from tallyclaw.reports.printing import clean

MOST_PIXELS = 2_000
"""On a picture's longer side."""
_WIDEST, _TALLEST = 460, 560
_DEEPEST = 24
_FRONT_MATTER = re.compile(r"\A---\n(?=[\w-]+:)(.*?)\n(?:---|\.\.\.)\n", re.DOTALL)
_A_LINK = re.compile(r"(?:https?://|mailto:).{1,4000}", re.IGNORECASE)
_UNSPACED = re.compile(r"[\u3000-\u30ff\u3400-\u9fff\uff00-\uffef]{2}")

Finder = Callable[[str], bytes | None]
"""From the name that a text gives a picture, to its file's content."""


@dataclass
class Node:
    kind: str
    """markdown-it's name for it."""
    children: list["Node"] = field(default_factory=list)
    text: str = ""
    """Of text or code; or what a picture shows."""
    detail: str = ""
    """A link's address, a cell's alignment, a heading's level, or a list's first number."""
    png: bytes = b""
    points: float = 0
    """A picture's width on the page."""

    @property
    def plain(self) -> str:
        return self.text + "".join(child.plain for child in self.children)


@dataclass
class Document:
    source: str
    blocks: list[Node]
    title: str
    missing: list[str]
    """The addresses of the pictures that were left out."""

    @property
    def language(self) -> str:
        return "zh" if len(re.findall(r"[\u4e00-\u9fff]", self.source)) * 5 > len(self.source) else "en"


def address_of(png: bytes) -> str:
    return f"data:image/png;base64,{b64encode(png).decode()}"


def parse(markdown: str, find: Finder) -> Document:
    text, title = markdown.replace("\r\n", "\n"), ""
    if front := _FRONT_MATTER.match(text):
        text = text[front.end() :]
        title = "".join(re.findall(r"(?m)^title: *[\"']?(.*?)[\"']? *$", front[1])[:1])
    reader = _Reader(find)
    blocks = reader.nodes(SyntaxTreeNode(MarkdownIt("js-default").parse(text)), 0)
    if title and not (blocks and blocks[0].kind == "heading" and blocks[0].detail == "1"):
        blocks.insert(0, Node("heading", [Node("text", text=clean(title))], detail="1"))
    title = title or next((block.plain for block in blocks[:3] if block.kind == "heading"), "")
    return Document(markdown, blocks, clean(title)[:200], reader.missing)


class _Reader:
    def __init__(self, find: Finder) -> None:
        self._find = find
        self.missing: list[str] = []

    def nodes(self, parent: SyntaxTreeNode, depth: int) -> list[Node]:
        if depth > _DEEPEST:
            raise UsageError("The text has too many lists or quotes inside one another.")
        nodes = [node for child in parent.children for node in self._read(child, depth + 1)]
        for before, node, after in zip(nodes, nodes[1:], nodes[2:], strict=False):
            if node.kind == "softbreak" and _UNSPACED.fullmatch(before.plain[-1:] + after.plain[:1]):
                node.text = ""
        return nodes

    def _read(self, node: SyntaxTreeNode, depth: int) -> list[Node]:
        match node.type:
            case "text" | "code_inline":
                return [Node(node.type, text=clean(node.content))] * bool(node.content)
            case "fence" | "code_block":
                return [Node("fence", text=clean(node.content.expandtabs(4)).rstrip("\n"))]
            case "softbreak":
                return [Node(node.type, text=" ")]
            case "image":
                return [self._picture(str(node.attrs["src"]), "".join(each.plain for each in self.nodes(node, depth)))]
            case "inline" | "thead" | "tbody":
                return self.nodes(node, depth)
            case "link" if not _A_LINK.fullmatch(str(node.attrs["href"])):
                return self.nodes(node, depth)
        detail = {
            "heading": node.tag[1:],
            "link": node.attrs.get("href"),
            "ordered_list": node.attrs.get("start", 1),
        }.get(node.type, str(node.attrs.get("style", "")).removeprefix("text-align:"))
        return [Node(node.type, self.nodes(node, depth), detail=str(detail))]

    def _picture(self, address: str, description: str) -> Node:
        try:
            content = (
                b64decode(address.partition(",")[2]) if address.startswith("data:") else self._find(unquote(address))
            )
            with Image.open(BytesIO(content or b""), formats=("PNG", "JPEG", "GIF", "WEBP")) as picture:
                upright, dpi = ImageOps.exif_transpose(picture), max(96, *picture.info.get("dpi", [0]))
            points = min(upright.width * 72 / float(dpi), _WIDEST, _TALLEST * upright.width / upright.height)
            upright.thumbnail((MOST_PIXELS, MOST_PIXELS))
            upright.convert("RGBA").save(png := BytesIO(), "PNG")
        except (OSError, ValueError, Image.DecompressionBombError):
            self.missing.append(unquote(address))
            return Node("text", text=f"[{description or 'picture'}]")
        return Node("image", text=description, png=png.getvalue(), points=points)
