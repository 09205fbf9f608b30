"""What the figures of several measures share: a panel for each, and the stride as an axis."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from gaitstyle.core import Bools, InputError, some
from gaitstyle.plotting.canvas import ROW_LEGEND, axes, joint_label, pyplot

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_FEW_PANELS = 6  # These make a figure too narrow for a long legend.
_BAR_HEIGHT = 0.035  # of a panel


def chosen(
    wanted: str | Sequence[str] | None, known: list[str], strongest: str, ax: Axes | None
) -> list[str]:
    """Return the measures to draw: by default all, or on given axes the `strongest`."""
    if wanted is None:
        return known if ax is None else [strongest]
    names = [wanted] if isinstance(wanted, str) else list(wanted)
    if not names or not set(names) <= set(known):
        raise InputError(f"Cannot draw {names}; choose among {some(known, most=60)}.")
    if ax is not None and len(names) > 1:
        raise InputError("Given axes hold one measure. Name one, or leave out ax.")
    return names


def panels(n: int, ax: Axes | None, n_columns: int, width: float, height: float) -> list[Axes]:
    """Return `ax`, or `n` new axes of this size in inches, row by row."""
    if ax is not None or n == 1:
        return [axes(ax, 4.2, 3.4)]
    n_columns = min(n, n_columns)
    n_rows = -(-n // n_columns)
    size = (n_columns * width, n_rows * height + 0.4)
    figure = pyplot().figure(figsize=size, layout="constrained")
    made = [axes(figure.add_subplot(n_rows, n_columns, i + 1), width, height) for i in range(n)]
    for panel in made:
        panel.tick_params(labelsize="small")
    return made


def name_panel(ax: Axes, measure: str, unit: str) -> None:
    """Put the measure above a panel and its unit at the side."""
    words = joint_label(measure).capitalize().replace(" cv", " CV").replace(" sd", " SD")
    ax.set_title(words, loc="left", fontsize="medium")
    ax.set_ylabel(unit, fontsize="small")


def shared_legend(drawn: list[Axes], entries: Mapping[str, Any]) -> None:
    """Put one legend above all the panels, or under a single one."""
    first, handles = drawn[0], list(entries.values())
    if len(drawn) == 1:
        style = ROW_LEGEND | {"ncols": 2, "borderaxespad": 3.8}  # clear of the axis's label
        first.legend(handles, entries, loc="upper center", bbox_to_anchor=(0.5, 0), **style)
    else:
        style = ROW_LEGEND | {"ncols": 4 if len(drawn) > _FEW_PANELS else 2}
        first.figure.legend(handles, entries, loc="outside upper center", **style)


def stride_axis(ax: Axes, marks: Sequence[tuple[Bools, str]]) -> list[Any]:
    """Label the stride, and under the curves draw a bar for each mark's phases, in its colour."""
    ax.set(xlim=(0, 100), xticks=range(0, 101, 25))
    ax.set_xlabel("Stride (%)", fontsize="small")
    low, high = ax.get_ylim()
    room = _BAR_HEIGHT * len(marks)
    ax.set_ylim(low - (high - low) * room / (1 - min(room, 0.5)), high)
    bars = []
    for row, (marked, shade) in enumerate(marks):
        step = 100 / len(marked)
        is_marked = np.append(marked, marked[0]).astype(int)  # 100% is 0% again.
        edges = np.flatnonzero(np.diff(is_marked, prepend=0, append=0)).reshape(-1, 2)
        spans = [((first - 0.5) * step, (after - first) * step) for first, after in edges]
        level = ((row + 0.3) * _BAR_HEIGHT, 0.75 * _BAR_HEIGHT)
        bars.append(ax.broken_barh(spans, level, fc=shade, transform=ax.get_xaxis_transform()))
    return bars
