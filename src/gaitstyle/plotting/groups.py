"""Figures of joint angles and gait parameters, and of how groups differ in them."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

import gaitstyle as gs
from gaitstyle.core import InputError, Labels, column, one_each
from gaitstyle.plotting.canvas import GREY, colour, expect, ink, text
from gaitstyle.plotting.panels import chosen, name_panel, panels, shared_legend, stride_axis

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_USUAL_PARAMETERS = (
    *("speed", "cadence", "stride_length", "step_width"),
    *("stance", "double_support", "stride_time_cv", "step_length_asymmetry"),
)
_UPRIGHT_LETTERS = 18  # of all groups' labels; more would run into each other
_JITTER = 0.13


def plot_angles(
    study: gs.Study,
    angles: str | Sequence[str] | None = None,
    *,
    by: Labels | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw each walk's joint angles as a thin line, and their mean as a thick one. Tests nothing.

    Parameters
    ----------
    study : Study
    angles : str or sequence of str, optional
        Such as ``"left_knee_flexion"``. By default all; on given axes, the first.
    by : str or array_like of shape (cycles,), optional
        A column of the labels, or a label a cycle. Each label gets a colour and a mean.
    ax : matplotlib Axes, optional
        For one angle.

    Returns
    -------
    matplotlib Axes
        The first panel; its ``figure`` holds all.

    Examples
    --------
    >>> study = gs.datasets.make_study(4)  # simulated
    >>> gs.plotting.plot_angles(study, "left_knee_flexion", by="sex").get_ylabel()
    'degrees'
    """
    curves = expect(study, gs.Study).angles.dropna(axis=1, how="all")
    if curves.empty:
        raise InputError("These walks give no joint angle, so there is none to draw.")
    known = _sides_together(curves.columns.unique("angle").tolist())
    names = chosen(angles, known, known[0], ax)
    labels = ["all walks"] * len(study) if by is None else column(study, "by", by)
    one_each("by", labels, len(study), allow_missing=True)
    groups, legend = curves.groupby(pd.Categorical(labels), observed=True), {}
    drawn = panels(len(names), ax, 4 if len(names) > 6 else 2, 2.6, 2.0)
    from matplotlib.collections import LineCollection

    for name, panel in zip(names, drawn, strict=True):
        for i, (group, own) in enumerate(groups):
            percent, walks = 100 * own[name].columns.to_numpy(float), own[name].to_numpy()
            lines = [np.column_stack([percent, walk]) for walk in walks]
            faint = min(0.4, 2 / np.sqrt(len(study)))
            panel.add_collection(LineCollection(lines, color=colour(i), lw=0.5, alpha=faint))
            (legend[text(group)],) = panel.plot(percent, own[name].mean(), color=colour(i), lw=2)
        stride_axis(panel, [])
        name_panel(panel, name, "degrees")
    shared_legend(drawn, legend)
    return drawn[0]


def plot_group_curves(
    result: gs.evaluation.GroupComparison,
    curves: str | Sequence[str] | None = None,
    *,
    ax: Axes | None = None,
) -> Axes:
    """Draw each group's mean curves, a band of one SD over people, and bars where groups differ.

    With one reference, a bar has the colour of the group that differs from it. Otherwise one bar
    shows where any two differ.

    Parameters
    ----------
    result : result of ``compare_groups``
    curves : str or sequence of str, optional
        Such as ``"left_knee_flexion"``. By default all; on given axes, the one that differs most.
    ax : matplotlib Axes, optional
        For one curve.

    Returns
    -------
    matplotlib Axes
        The first panel; its ``figure`` holds all.

    Examples
    --------
    >>> result = gs.evaluation.compare_groups(gs.datasets.make_study(12), "sex")  # simulated
    >>> gs.plotting.plot_group_curves(result, "left_knee_flexion").get_ylabel()
    'degrees'
    """
    result = expect(result, gs.evaluation.GroupComparison)
    tests = result.tests[result.tests["phase"].notna()]
    known = _sides_together(_measures(tests, "curve"))
    names = chosen(curves, known, _strongest(tests), ax)
    drawn = panels(len(names), ax, 4 if len(names) > 6 else 2, 2.6, 2.0)
    shades, legend = _shades(result), {}
    kinds = result.means["measure"].map(_without_side)
    for name, panel in zip(names, drawn, strict=True):
        means = result.means[result.means["measure"] == name]
        both_sides = result.means[kinds == _without_side(name)]
        extent = [both_sides["mean"] + sign * both_sides["sd"] for sign in (-1, 1)]
        panel.update_datalim([(0, extent[0].min()), (0, extent[1].max())])  # for one scale
        for group, own in means.groupby("group", sort=False):
            percent, mean, sd = 100 * own["phase"], own["mean"], own["sd"]
            shade = shades[group]
            band = panel.fill_between(percent, mean - sd, mean + sd, fc=shade, alpha=0.17)
            (line,) = panel.plot(percent, mean, color=shade, lw=1.5)
            legend[f"{text(group)}, mean ± SD"] = (band, line)
        bars = stride_axis(panel, _marks(result, tests[tests["measure"] == name], means["phase"]))
        name_panel(panel, name, means["unit"].iloc[0])
    meaning = "corrected p ≤ 0.05"
    if len(bars) > 1:
        meaning = f"bars: differs from {text(result.pairs['reference'].iloc[0])}, {meaning}"
    shared_legend(drawn, legend | {meaning: bars[0]})
    return drawn[0]


def plot_group_parameters(
    result: gs.evaluation.GroupComparison,
    parameters: str | Sequence[str] | None = None,
    *,
    ax: Axes | None = None,
) -> Axes:
    """Draw a dot for each person, and each group's mean with its 95% interval.

    Lines join a person's conditions. The corrected p is the least of any pair of groups.

    Parameters
    ----------
    result : result of ``compare_groups``
    parameters : str or sequence of str, optional
        By default those that are usually reported and any other that differs; on given axes, the
        one that differs most.
    ax : matplotlib Axes, optional
        For one parameter.

    Returns
    -------
    matplotlib Axes
        The first panel; its ``figure`` holds all.

    Examples
    --------
    >>> result = gs.evaluation.compare_groups(gs.datasets.make_study(12), "sex")  # simulated
    >>> gs.plotting.plot_group_parameters(result, "speed").get_ylabel()
    'm/s'
    """
    result = expect(result, gs.evaluation.GroupComparison)
    tests = result.tests[result.tests["phase"].isna()]
    known = _measures(tests, "parameter")
    if parameters is None and ax is None:
        wanted = [*_USUAL_PARAMETERS, *tests.loc[tests["significant"], "measure"]]
        parameters = [name for name in dict.fromkeys(wanted) if name in known] or known
    names = chosen(parameters, known, _strongest(tests), ax)
    shades = _shades(result)
    drawn = panels(len(names), ax, 4, 1.8 + 0.2 * len(shades), 2.4)
    for name, panel in zip(names, drawn, strict=True):
        values = result.parameters[name].unstack("group").reindex(columns=list(shades))
        means = result.means[result.means["measure"] == name]
        _draw_people(panel, values.to_numpy(), list(shades.values()))
        places, mean = np.arange(len(shades)) + 2.2 * _JITTER, means["mean"].to_numpy()
        panel.vlines(places, means["low"], means["high"], color=ink(), lw=1.2)
        panel.scatter(places, mean, 16, ink(), marker="D", lw=0)
        _label_groups(panel, [text(group) for group in shades])
        name_panel(panel, name, means["unit"].iloc[0])
        own = tests[tests["measure"] == name]
        panel.set_xlabel(
            f"corrected p = {own['p_value'].min():.2g}",
            fontsize="small",
            fontweight="bold" if own["significant"].any() else "normal",
        )
    return drawn[0]


def _measures(tests: pd.DataFrame, kind: str) -> list[str]:
    if tests.empty:
        raise InputError(f"These walks gave no {kind} to compare, so there is none to draw.")
    return tests["measure"].unique().tolist()


def _without_side(name: str) -> str:
    return name.removeprefix("left_").removeprefix("right_")


def _sides_together(names: list[str]) -> list[str]:
    parts = [_without_side(name) for name in names]
    return sorted(names, key=lambda name: parts.index(_without_side(name)))


def _strongest(tests: pd.DataFrame) -> str:
    return tests["measure"].iloc[tests["t"].abs().argmax()]


def _shades(result: gs.evaluation.GroupComparison) -> dict[Any, str]:
    return {group: colour(i) for i, group in enumerate(result.means["group"].unique())}


def _marks(
    result: gs.evaluation.GroupComparison, tests: pd.DataFrame, phases: pd.Series
) -> list[tuple[Any, str]]:
    """Return the phases at which one curve differs, with a colour, for each bar."""
    found, all_phases = tests[tests["significant"]], phases.unique()
    if len(result.pairs) == 1 or result.pairs["reference"].nunique() > 1:
        return [(np.isin(all_phases, found["phase"]), ink())]
    return [
        (np.isin(all_phases, found.loc[found["group"] == group, "phase"]), _shades(result)[group])
        for group in result.pairs["group"]
    ]


def _draw_people(ax: Axes, values: np.ndarray, shades: list[str]) -> None:
    """Draw `values`, (people, groups), each person a little to one side."""
    shifts = np.random.default_rng(0).uniform(-_JITTER, _JITTER, (len(values), 1))
    places = np.arange(len(shades)) + shifts
    repeated = np.count_nonzero(~np.isnan(values), axis=1) > 1
    ax.plot(places[repeated].T, values[repeated].T, color=GREY, lw=0.5, alpha=0.45, zorder=1)
    for x, y, shade in zip(places.T, values.T, shades, strict=True):
        ax.scatter(x, y, 14, shade, alpha=0.75, lw=0)


def _label_groups(ax: Axes, labels: list[str]) -> None:
    ax.set_xticks(range(len(labels)), labels)
    ax.set_xlim(-0.5, len(labels) - 0.4)
    if len(labels) * max(map(len, labels)) > _UPRIGHT_LETTERS:
        for label in ax.get_xticklabels():
            label.set(rotation=40, ha="right", rotation_mode="anchor")
