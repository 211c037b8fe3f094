"""A cell's outputs as the console draws them. No HTML of theirs ever reaches the page as HTML."""

import html
import re
from base64 import b64encode
from collections.abc import Sequence
from typing import Any, Literal

from tallyclaw.notebooks.outputs import Output, as_text, chart_in, data_of, picture_in, text_in
from tallyclaw.server.services import View

LONGEST_TEXT = 20_000


class OutputView(View):
    kind: Literal["text", "warning", "error", "table", "picture", "vegalite", "plotly", "html"]
    text: str = ""
    """Of a picture, its data URL. HTML is for a sandboxed frame."""
    rows: list[list[str]] = []  # noqa: RUF012
    spec: dict[str, Any] = {}  # noqa: RUF012


def views_of(outputs: Sequence[Output]) -> list[OutputView]:
    return [view for view in map(_view, outputs) if view.text or view.rows or view.spec]


def _view(output: Output) -> OutputView:
    if chart := chart_in(output):
        return OutputView.model_validate({"kind": chart[0], "spec": chart[1]})
    drawing = text_in(data_of(output).get("image/svg+xml")).encode()
    if picture := picture_in(output) or (drawing and ("svg+xml", drawing)):
        return OutputView(kind="picture", text=f"data:image/{picture[0]};base64,{b64encode(picture[1]).decode()}")
    page = text_in(data_of(output).get("text/html"))
    if 'class="dataframe"' in page and "span=" not in page:
        return OutputView(kind="table", rows=_rows(page))
    text = as_text([output])
    if page and (not text or text.startswith(("<IPython", "<pandas"))):
        return OutputView(kind="html", text=page)
    cut = f"\n… and {len(text) - LONGEST_TEXT:,} more characters" * (len(text) > LONGEST_TEXT)
    kind: Any = "error" if "ename" in output else "warning" if output.get("name") == "stderr" else "text"
    return OutputView(kind=kind, text=text[:LONGEST_TEXT] + cut)


def _rows(table: str) -> list[list[str]]:
    """Of a table as pandas writes one."""
    cells = (re.split(r"<t[dh](?: [^<>]*)?>", row)[1:101] for row in table.split("<tr")[1:201])
    return [[html.unescape(cell.partition("</t")[0]) for cell in row] for row in cells]
