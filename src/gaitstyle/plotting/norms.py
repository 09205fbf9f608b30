"""The figure of one walk against a norm."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import gaitstyle as gs
from gaitstyle.core import Bools
from gaitstyle.plotting.canvas import BLUE, GREY, ORANGE, expect
from gaitstyle.plotting.panels import chosen, name_panel, panels, shared_legend, stride_axis

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_SIDES = {"left": (ORANGE, "-"), "right": (BLUE, "--")}


def plot_deviation(
    result: gs.measures.Deviation,
    angles: str | Sequence[str] | None = None,
    *,
    ax: Axes | None = None,
) -> Axes:
    """Draw both sides of one walk over the norm's band, with bars where they leave it.

    Parameters
    ----------
    result : result of ``NormativeModel.explain``
    angles : str or sequence of str, optional
        Without a side, such as ``"knee_flexion"``. By default all; on given axes, the one that
        deviates most.
    ax : matplotlib Axes, optional
        For one angle.

    Returns
    -------
    matplotlib Axes
        The first panel; its ``figure`` holds all.

    Examples
    --------
    >>> cycles, people = gs.datasets.make_walkers(12)  # simulated
    >>> model = gs.NormativeModel().fit(cycles[1:], groups=people["person"][1:])
    >>> gs.plotting.plot_deviation(model.explain(cycles[0]), "knee_flexion").get_ylabel()
    'degrees'
    """
    result = expect(result, gs.measures.Deviation)
    curves = result.curves.dropna(subset="phase")
    angle_of = {name: name.partition("_")[2] for name in curves["measure"].unique()}
    strongest = angle_of[result.scores.loc[list(angle_of), "z"].idxmax()]
    names = chosen(angles, list(dict.fromkeys(angle_of.values())), strongest, ax)
    drawn = panels(len(names), ax, 4 if len(names) > 6 else 3, 2.6, 2.1)
    legend: dict[str, Any] = {}
    for name, panel in zip(names, drawn, strict=True):
        marks: list[tuple[Bools, str]] = []
        for side, (shade, style) in _SIDES.items():
            own = curves[curves["measure"] == f"{side}_{name}"]
            if own.empty:
                continue
            percent, norm, sd = 100 * own["phase"], own["norm"], own["sd"]
            if not marks:
                band = panel.fill_between(
                    percent, norm - 2 * sd, norm + 2 * sd, fc=GREY, alpha=0.22
                )
                legend["norm ± 2 SD"] = (band, *panel.plot(percent, norm, color=GREY, lw=1))
            (legend[side],) = panel.plot(percent, own["value"], color=shade, ls=style, lw=1.6)
            marks.append((own["outside"].to_numpy(), shade))
        legend["bars: outside the band"] = stride_axis(panel, marks)[0]
        name_panel(panel, name, "degrees")
    shared_legend(drawn, legend)
    return drawn[0]
