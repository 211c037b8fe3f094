"""A document as one HTML file, in the look of a report. It has no script, and loads nothing."""

from html import escape

from tallyclaw.documents.parsing import Document, Node, address_of
from tallyclaw.reports.formats.frames import whole_page

_TAGS = {
    **{name: name for name in ("blockquote", "em", "s", "strong", "tr")},
    "bullet_list": "ul",
    "list_item": "li",
    "paragraph": "p",
}
_CSS = """
main { max-width: 48rem; margin: auto; padding: 3rem 1rem }
h2 { margin-top: 2rem }
a { color: var(--accent) }
li > p { margin: .2rem 0 }
li > ul, li > ol { margin: 0 }
img { max-width: 100% }
hr { border: 0; border-top: 1px solid var(--line) }
code { padding: 0 .2em; background: var(--wash); font: .85em ui-monospace, "DejaVu Sans Mono", monospace }
blockquote { margin: 1rem 0; padding-left: 1rem; border-left: 3px solid var(--line); color: var(--muted) }
"""


def as_page(document: Document) -> str:
    body = "\n".join(["<main>", *map(_html, document.blocks), "</main>"])
    return whole_page(title=document.title or "Document", language=document.language, css=_CSS, body=body)


def _html(node: Node) -> str:
    inside, detail = escape(node.text) + "".join(map(_html, node.children)), escape(node.detail)
    if tag := _TAGS.get(node.kind):
        return f"<{tag}>{inside}</{tag}>"
    if node.kind == "image":
        return f'<img alt="{inside}" width="{node.points * 4 / 3:.0f}" src="{address_of(node.png)}">'
    if node.kind in ("th", "td"):
        return f'<{node.kind} style="text-align: {detail or "left"}">{inside}</{node.kind}>'
    return {
        "heading": f"<h{detail}>{inside}</h{detail}>",
        "ordered_list": f'<ol start="{detail}">{inside}</ol>',
        "table": f'<div class="scrolls"><table>{inside}</table></div>',
        "link": f'<a href="{detail}" rel="noreferrer">{inside}</a>',
        "code_inline": f"<code>{inside}</code>",
        "fence": f"<pre>{inside}</pre>",
        "hardbreak": "<br>",
        "hr": "<hr>",
    }.get(node.kind, inside)
