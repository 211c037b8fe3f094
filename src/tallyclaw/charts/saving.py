"""A chart as a file."""

import html
import json
import re
from pathlib import Path

from tallyclaw.charts.axes import Spec
from tallyclaw.charts.chart import Chart
from tallyclaw.charts.fonts import register_fonts, without_glyph
from tallyclaw.charts.vega import vega_lite
from tallyclaw.charts.wording import printable
from tallyclaw.evidence.results import Result
from tallyclaw.evidence.saving import check_target
from tallyclaw.store.files import written_whole

CHART_SUFFIXES = (".png", ".svg", ".html", ".json")
_PNG_SCALE = 2

# The picture shows where scripts are off; the script adds tooltips. The policy forbids every request.
_PAGE = """<!doctype html>
<html>
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy"
      content="default-src 'none'; script-src 'unsafe-inline' 'unsafe-eval'; style-src 'unsafe-inline'">
<title>{title}</title>
<style>body {{ margin: 2rem; text-align: center }} svg {{ max-width: 100%; height: auto }}</style>
</head>
<body>
<div id="chart">{svg}</div>
<script>{vega}</script>
<script>vegaEmbed("#chart", {spec}, {{ renderer: "svg", actions: false }})</script>
</body>
</html>
"""


def check_chart_path(path: Path) -> None:
    check_target(path, CHART_SUFFIXES, "a chart")


def save_chart(chart: Chart, result: Result, path: Path) -> list[str]:
    """Write the format that the suffix names, and return any warnings."""
    import vl_convert

    check_chart_path(path)
    spec = vega_lite(chart, result)
    warnings = []
    match path.suffix.lower():
        case ".json":
            content = json.dumps(spec, ensure_ascii=False, indent=2).encode()
        case ".svg":
            content = _svg(spec).encode()
        case ".html":
            content = _page(chart, spec).encode()
        case _:
            svg = _svg(spec)
            content = vl_convert.svg_to_png(svg, scale=_PNG_SCALE)
            warnings = _glyph_warnings(svg, path)
    with written_whole(path) as draft:
        draft.write_bytes(content)
    return warnings


def chart_svg(chart: Chart, result: Result) -> str:
    return _svg(vega_lite(chart, result))


def _svg(spec: Spec) -> str:
    import vl_convert

    register_fonts()
    return vl_convert.vegalite_to_svg(spec, allowed_base_urls=[])


def _page(chart: Chart, spec: Spec) -> str:
    import vl_convert

    return _PAGE.format(
        title=html.escape(printable(chart.title)),
        svg=_svg(spec),
        vega=vl_convert.javascript_bundle(),  # type: ignore[call-arg]  # its stub forgets the default
        spec=json.dumps(spec).replace("<", "\\u003c"),
    )


def _glyph_warnings(svg: str, path: Path) -> list[str]:
    missing = without_glyph(re.sub(r"<[^>]*>", "", svg))
    if not missing:
        return []
    examples = ", ".join(f"U+{ord(character):04X}" for character in missing[:3])
    return [
        f"No installed font can draw {len(missing)} of the characters in {path.name} ({examples}), "
        "so they show as boxes. Install a font for their script, or save the chart as .html."
    ]
