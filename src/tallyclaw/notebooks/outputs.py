"""A cell's outputs, as a notebook file has them. They come from code or from any file, so none is taken on trust."""

import base64
import binascii
import re
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

Output = dict[str, Any]

_COLOURS = re.compile(r"\x1b\[[\d;]*[A-Za-z]")
_CHART = re.compile(r"application/vnd\.(vegalite|plotly)\.v[\d.]+[+.]json")


def text_in(value: Any) -> str:
    """A file may hold text as a list of lines."""
    text = "".join(map(str, value)) if isinstance(value, list) else str(value or "")
    return _COLOURS.sub("", text).encode(errors="replace").decode()


def add_output(outputs: list[Output], kind: str, content: dict[str, Any]) -> None:
    if kind == "clear_output":
        outputs.clear()
    elif kind == "stream":
        name, text = "stderr" if content.get("name") == "stderr" else "stdout", text_in(content.get("text"))
        if outputs and outputs[-1].get("name") == name:
            outputs[-1]["text"] += text
        elif text:
            outputs.append({"output_type": kind, "name": name, "text": text})
    elif kind == "error":
        lines = content.get("traceback")
        words = {name: text_in(content.get(name)) for name in ("ename", "evalue")}
        outputs.append(
            {"output_type": kind, **words, "traceback": [*map(text_in, lines)] if isinstance(lines, list) else []}
        )
    elif isinstance(data := content.get("data"), dict):
        outputs.append({"output_type": "display_data", "data": data, "metadata": {}})


def data_of(output: Output) -> dict[str, Any]:
    return data if isinstance(data := output.get("data"), dict) else {}


def picture_in(output: Output) -> tuple[str, bytes] | None:
    """Its file type, and its bytes."""
    for kind in ("png", "jpeg"):
        with suppress(KeyError, binascii.Error, ValueError):
            return kind, base64.b64decode(text_in(data_of(output)[f"image/{kind}"]))
    return None


def chart_in(output: Output) -> tuple[str, dict[str, Any]] | None:
    """`vegalite` or `plotly`, and its specification."""
    found = ((_CHART.fullmatch(kind), spec) for kind, spec in data_of(output).items() if isinstance(spec, dict))
    return next(((match[1], spec) for match, spec in found if match), None)


def is_drawn(output: Output) -> bool:
    return bool(chart_in(output) or {"image/png", "image/jpeg", "image/svg+xml"} & data_of(output).keys())


def as_text(outputs: Sequence[Output]) -> str:
    return "\n".join(filter(None, (_as_text(output).strip("\n") for output in outputs)))


def _as_text(output: Output) -> str:
    if output.get("output_type") == "error":
        lines = output.get("traceback")
        last = f"{text_in(output.get('ename'))}: {text_in(output.get('evalue'))}"
        frames = [text_in(each).rstrip() for each in lines] if isinstance(lines, list) else []
        # What failed inside a library says less than the cell's own line.
        return "\n".join([*(each for each in frames if each.lstrip().startswith("Cell In")), last])
    if is_drawn(output):
        return "[a chart, which the user sees]"
    return text_in(output.get("text") or data_of(output).get("text/plain"))
