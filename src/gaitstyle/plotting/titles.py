"""Titles that keep to the width of their panel."""

from __future__ import annotations

import textwrap
from functools import lru_cache, partial
from typing import TYPE_CHECKING

from gaitstyle.plotting.canvas import text

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.font_manager import FontProperties
    from matplotlib.text import Text

_MOST_LINES = 6
_FEWEST_LETTERS = 16  # in a line, however narrow the panel
_POINTS_AN_INCH = 72
_HINTING = 1.05  # a screen's letters are up to this much wider than their outlines


def set_wrapped_title(ax: Axes, title: str, pad: float | None = None) -> None:
    """Give `ax` a title on the left that is wrapped anew whenever it is drawn.

    Only then is the panel's width known, and matplotlib's own wrapping goes by the figure's.
    """
    artist = ax.set_title(text(title), loc="left", fontsize="medium", pad=pad)
    artist.get_text = partial(_wrapped_text, artist, ax)  # type: ignore[method-assign]


def _wrapped_text(artist: Text, ax: Axes) -> str:
    width = _POINTS_AN_INCH * ax.bbox.width / ax.figure.dpi / _HINTING
    return _wrapped(type(artist).get_text(artist), int(width), artist.get_fontproperties().copy())


@lru_cache
def _wrapped(title: str, width: int, font: FontProperties) -> str:
    """Break `title` into lines of at most `width` points."""
    from matplotlib.textpath import text_to_path

    n_letters = max(len(title), _FEWEST_LETTERS)
    while True:
        lines = textwrap.wrap(title, n_letters, max_lines=_MOST_LINES)
        sizes = [text_to_path.get_text_width_height_descent(line, font, False) for line in lines]
        widest = max((line_width for line_width, _, _ in sizes), default=0)
        if widest <= width or n_letters == _FEWEST_LETTERS:
            return "\n".join(lines)
        n_letters = max(int(n_letters * width / widest), _FEWEST_LETTERS)
