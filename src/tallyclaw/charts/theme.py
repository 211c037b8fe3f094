"""How charts look."""

from typing import Any

INK = "#1f2933"
MUTED = "#616e7c"
WARNING = "#b42318"
_GRID = "#e8ebee"
_AXIS = "#b8c0c9"
IN_THE_DARK = {
    INK: "#e4e7eb",
    MUTED: "#a5adb8",
    WARNING: "#ff9d8f",
    _GRID: "#30363d",
    _AXIS: "#59626d",
    "white": "#1b1f24",
    "#2f6db5": "#5b9be0",
}

PALETTE = ["#2f6db5", "#e8923a", "#2a9d8f", "#c8504f", "#8668b8", "#7fb8e0", "#d4b83a", "#8b949e"]

# vl-convert carries Liberation Sans; Arial has the same widths, so an SVG keeps its layout elsewhere.
FONT = "Liberation Sans, Arial, Helvetica, sans-serif"

CONFIG: dict[str, Any] = {
    "font": FONT,
    "background": "white",
    "padding": 20,
    "view": {"stroke": None},
    "concat": {"spacing": 28},
    "mark": {"color": PALETTE[0]},
    "text": {"color": INK, "fontSize": 12},
    "scale": {"bandPaddingInner": 0.28, "bandPaddingOuter": 0.14},
    "title": {
        "anchor": "start",
        "color": INK,
        "fontSize": 18,
        "offset": 18,
        "subtitleFontSize": 12,
        "subtitlePadding": 7,
    },
    "axis": {
        "domainColor": _AXIS,
        "gridColor": _GRID,
        "labelColor": MUTED,
        "labelFlush": False,
        "labelFontSize": 12,
        "labelPadding": 6,
        "tickColor": _AXIS,
        "titleColor": MUTED,
        "titleFontSize": 12,
        "titleFontWeight": "normal",
        "titleLimit": 480,
        "titlePadding": 10,
    },
    "axisDiscrete": {"labelColor": INK},
    "legend": {
        "labelColor": INK,
        "labelFontSize": 12,
        "labelLimit": 260,
        "offset": 12,
        "orient": "top",
        "symbolOpacity": 1,
        "titleColor": MUTED,
        "titleFontSize": 12,
        "titleFontWeight": "normal",
    },
}
