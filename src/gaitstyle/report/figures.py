"""The library's figures as SVG within the page: a panel each, so that they flow on any screen."""

from __future__ import annotations

import io
import re
import warnings
from collections.abc import Callable
from functools import partial
from html import escape
from typing import TYPE_CHECKING

import numpy as np

if TYPE_CHECKING:
    from matplotlib.axes import Axes

PANEL = (2.4, 2.0)  # inches
_LEFT, _BELOW, _AROUND = 0.58, 0.45, (0.74, 0.7)  # inches of margin; around is of both sides
# No figure uses these two, so they can stand for the page's own colours, light or dark.
_INK, _PAPER = "#010203", "#fefdfc"
_STYLE = {
    **dict.fromkeys(["text.color", "axes.labelcolor", "axes.edgecolor"], _INK),
    **dict.fromkeys(["xtick.color", "ytick.color"], _INK),
    "axes.facecolor": "none",
    "axes.linewidth": 0.6,
    "figure.facecolor": "none",
    "font.size": 9,
    "legend.facecolor": _PAPER,
    "svg.fonttype": "none",
    "svg.hashsalt": "gaitstyle",
}
_MOST_MARKS = 100  # More dots or lines are drawn as pixels, which bounds the page's size.
_DOTS_AN_INCH = 150
_NEEDLESS = re.compile(
    r'<metadata>.*?</metadata>|<style.*?</style>|(?<=<g) id="[^"]*"|(?<=>)\s+(?=<)', re.DOTALL
)


def svg(draw: Callable[[Axes], object], about: str, size: tuple[float, float] = PANEL) -> str:
    """Return what `draw` puts on new axes, of `size` inches. `about` is for screen readers."""
    from matplotlib import style
    from matplotlib.figure import Figure
    from matplotlib.transforms import Bbox

    with style.context(["default", _STYLE]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        figure = Figure(size)
        width, height = size
        place = (_LEFT / width, _BELOW / height, 1 - _AROUND[0] / width, 1 - _AROUND[1] / height)
        ax = figure.add_axes(place)
        draw(ax)
        _bound_size(ax)
        # Panels of one size line up, and only long labels make one larger.
        file, box = io.StringIO(), Bbox.union([figure.bbox_inches, figure.get_tightbbox()])
        figure.savefig(file, format="svg", dpi=_DOTS_AN_INCH, bbox_inches=box)
    markup = _NEEDLESS.sub("", file.getvalue().partition("<svg")[2])
    markup = markup.replace(f": {_INK}", ": currentColor").replace(f": {_PAPER}", ": Canvas")
    return f'<svg role="img" aria-label="{escape(about)}"{markup}'


def _bound_size(ax: Axes) -> None:
    """Draw a crowd of dots or lines as pixels."""
    for marks in ax.collections:
        n_marks = max(len(np.asarray(marks.get_offsets())), len(marks.get_paths()))
        marks.set_rasterized(n_marks > _MOST_MARKS)
    for line in ax.lines:
        line.set_rasterized(len(ax.lines) > _MOST_MARKS)


def grid(panels: list[str]) -> str:
    """Return panels in as many columns as fit."""
    return f'<div class="panels">{"".join(panels)}</div>'


def curve_panels(plot: Callable[..., Axes], names: list[str], groups: list[str]) -> str:
    """Return ``plot(name, ax=ax)`` for each name, below one legend. It draws a line a group."""
    shades: list[str] = []

    def draw(name: str, ax: Axes) -> None:
        plot(name, ax=ax)
        shades[:] = [str(line.get_color()) for line in ax.lines]
        ax.legend([], []).remove()
        ax.set_title(ax.get_title("left"), loc="left", fontsize="medium")  # without room for it

    panels = grid([svg(partial(draw, name), name) for name in names])
    entries = (
        f'<li style="--shade: {shade}">{escape(group)}</li>'
        for group, shade in zip(groups, shades, strict=True)
    )
    return f'<ul class="legend">{"".join(entries)}</ul>{panels}' if len(groups) > 1 else panels
