"""What a report and a document share: the frame of their HTML file, and the way to their PDF."""

import json
import shutil
from html import escape
from importlib.resources import files
from pathlib import Path
from typing import Any

from tallyclaw.charts.fonts import FONT_FOLDER

_PAGE = """<!doctype html>
<html lang="{language}">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="{policy}">
<title>{title}</title>
<style>{theme}</style>
<style>{css}</style>
</head>
<body>
{body}
</body>
</html>
"""
_POLICY = "default-src 'none'; style-src 'unsafe-inline'; img-src data:; font-src data:"


def whole_page(*, title: str, language: str, css: str, body: str) -> str:
    """In our theme, and under a policy that runs no script and loads nothing. `body` is HTML."""
    theme = files("tallyclaw.reports.formats").joinpath("theme.css").read_text("utf-8")
    return _PAGE.format(language=language, policy=_POLICY, title=escape(title), theme=theme, css=css, body=body)


def typeset(template: Path, folder: Path, **inputs: object) -> bytes:
    """A PDF. The template can read only `folder`, and gets each input as JSON, so no text is taken for its code."""
    import typst

    options: dict[str, Any] = {
        "root": str(folder),
        "font_paths": [str(FONT_FOLDER)],
        "sys_inputs": {name: json.dumps(value) for name, value in inputs.items()},
    }
    pdf: bytes = typst.compile(str(shutil.copy(template, folder)), format="pdf", **options)
    return pdf
