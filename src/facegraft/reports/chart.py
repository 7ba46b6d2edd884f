"""Line charts as inline SVG."""

from collections.abc import Mapping

import numpy as np

from facegraft.arrays import Floats
from facegraft.reports.page import Html, element

PLOT_PX, LEFT_PX, TOP_PX, BELOW_PX, LEGEND_LINE_PX = 270, 50, 26, 44, 17
TICKS = 6
# Okabe and Ito's colours, which stay apart under colour blindness.
COLOURS = ("#d55e00", "#0072b2", "#009e73", "#e69f00", "#cc79a7", "#56b4e9")


def line_chart(
    title: str,
    lines: Mapping[str, tuple[Floats, Floats]],
    *,
    x_label: str,
    y_label: str,
    x_range: tuple[float, float] = (0, 1),
    y_range: tuple[float, float] = (0, 1),
) -> Html:
    """`lines` holds the x and y values for each name. What leaves the ranges is cut off."""
    bottom, middle = TOP_PX + PLOT_PX, PLOT_PX // 2
    parts = [
        _text(title, LEFT_PX, 16, "start", font_weight=600),
        _text(x_label, LEFT_PX + middle, bottom + 32, "middle"),
        _text(y_label, -TOP_PX - middle, 12, "middle", transform="rotate(-90)"),
    ]
    for share in np.linspace(0, 1, TICKS):
        x, y = LEFT_PX + share * PLOT_PX, bottom - share * PLOT_PX
        grid = f"M{x:g} {TOP_PX}v{PLOT_PX}M{LEFT_PX} {y:g}h{PLOT_PX}"
        parts += [
            element("path", d=grid, stroke="#8885"),
            _text(f"{np.interp(share, (0, 1), x_range):.3g}", x, bottom + 15, "middle"),
            _text(f"{np.interp(share, (0, 1), y_range):.3g}", LEFT_PX - 5, y + 4, "end"),
        ]
    curves = []
    for number, (name, (xs, ys)) in enumerate(lines.items()):
        pen = {"stroke": COLOURS[number % len(COLOURS)], "stroke_width": 2, "fill": "none"}
        shares = np.column_stack([_share(xs, x_range), 1 - _share(ys, y_range)])
        points = dict.fromkeys(f"{x:g},{y:g}" for x, y in np.rint(2 * PLOT_PX * shares) / 2)
        curves.append(element("polyline", points=" ".join(points), **pen))
        legend_y = bottom + BELOW_PX + (number + 0.5) * LEGEND_LINE_PX
        parts += [
            element("path", d=f"M{LEFT_PX} {legend_y:g}h20", **pen),
            _text(name, LEFT_PX + 26, legend_y + 4, "start"),
        ]
    parts.append(element("svg", *curves, x=LEFT_PX, y=TOP_PX, width=PLOT_PX, height=PLOT_PX))
    width, height = LEFT_PX + PLOT_PX + 20, bottom + BELOW_PX + len(lines) * LEGEND_LINE_PX
    frame = {"width": width, "height": height, "viewBox": f"0 0 {width} {height}"}
    return element("svg", *parts, role="img", aria_label=title, **frame)


def _share(values: Floats, limits: tuple[float, float]) -> Floats:
    return np.asarray(np.subtract(values, limits[0]) / (limits[1] - limits[0]))


def _text(text: str, x: float, y: float, anchor: str, **attributes: object) -> Html:
    return element("text", text, x=f"{x:g}", y=f"{y:g}", text_anchor=anchor, **attributes)
