"""A report's charts, whose titles are smaller than its headings."""

from base64 import b64encode
from functools import lru_cache

from tallyclaw.charts.axes import HEIGHT
from tallyclaw.charts.fonts import register_fonts
from tallyclaw.charts.vega import vega_lite
from tallyclaw.reports.printing import Picture


@lru_cache(maxsize=32)
def svg_of(picture: Picture) -> str:
    import vl_convert

    register_fonts()
    spec = vega_lite(picture.chart, picture.result)
    spec["config"] = spec["config"] | {"padding": 4, "title": spec["config"]["title"] | {"fontSize": 14, "offset": 12}}
    if spec.get("height", 0) == HEIGHT:
        spec["height"] = 185
    return vl_convert.vegalite_to_svg(spec, allowed_base_urls=[])


def address_of(picture: Picture) -> str:
    return f"data:image/svg+xml;base64,{b64encode(svg_of(picture).encode()).decode()}"


def png_of(picture: Picture) -> bytes:
    import vl_convert

    return vl_convert.svg_to_png(svg_of(picture), scale=2)
