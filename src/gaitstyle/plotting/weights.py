"""Figures of which trajectories carry a style."""

from __future__ import annotations

from itertools import pairwise
from typing import TYPE_CHECKING, TypeAlias

import numpy as np
import pandas as pd

import gaitstyle as gs
from gaitstyle.core import FOOT_JOINTS, JOINTS, InputError
from gaitstyle.plotting import canvas
from gaitstyle.plotting.canvas import BLUE, GREEN, GREY, ORANGE, axes, expect, joint_label, text
from gaitstyle.plotting.walkers import draw_bones

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from gaitstyle.evaluation import DavisGaoResult, TrajectoryImportance

    Weights: TypeAlias = canvas.StyleModel | DavisGaoResult | TrajectoryImportance | pd.DataFrame

_AXIS_COLOURS = {"horizontal": BLUE, "lateral": BLUE, "vertical": ORANGE, "forward": GREEN}
_AXIS_COLOURS |= {"sagittal": GREEN, "frontal": BLUE, "transverse": ORANGE}
_AXIS_COLOURS |= {"left": BLUE, "right": ORANGE}
# Where each angle is drawn on the body, and its plane.
_ANGLE_PLACES = {
    "hip_flexion": ("{side}_hip", "sagittal"),
    "knee_flexion": ("{side}_knee", "sagittal"),
    "ankle_dorsiflexion": ("{side}_ankle", "sagittal"),
    "foot_progression": ("{side}_ankle", "transverse"),
    "pelvic_tilt": ("pelvis", "sagittal"),
    "pelvic_obliquity": ("pelvis", "frontal"),
    "pelvic_rotation": ("pelvis", "transverse"),
    "trunk_flexion": ("neck", "sagittal"),
    "trunk_lean": ("neck", "frontal"),
    "trunk_rotation": ("neck", "transverse"),
}
_LARGEST_RADIUS = 0.05  # of a disc, over the diagram's height
_BARS_WIDTH = 0.8  # of one joint's bars together, over the distance to the next joint
# The left half of a body, spread so that no two discs can overlap, as a real walker's would.
_DIAGRAM = {
    "head": (0.0, 1.0),
    "neck": (0.0, 0.87),
    "shoulder": (0.14, 0.84),
    "elbow": (0.22, 0.67),
    "wrist": (0.28, 0.5),
    "pelvis": (0.0, 0.56),
    "hip": (0.09, 0.5),
    "knee": (0.105, 0.25),
    "ankle": (0.115, 0.0),
    "heel": (0.06, -0.09),
    "toe": (0.2, -0.09),
}


def plot_weights(source: Weights, *, ax: Axes | None = None) -> Axes:
    """Draw expressive weights as bars, by joint and axis (Davis and Gao's Figures 4 and 6).

    Those of a model that learned from angles are drawn by angle and side.

    Parameters
    ----------
    source : model, result or DataFrame
        A fitted expressive model; the result of ``davis_gao_protocol``; that of
        ``trajectory_importance``, whose intervals are drawn too; or a table with a row a joint
        and a column an axis, such as ``model.importance_``.
    ax : matplotlib Axes, optional

    Returns
    -------
    matplotlib Axes

    Examples
    --------
    >>> cycles, people = gs.synthesis.make_walkers(12)
    >>> by_sex = gs.ExpressiveClassifier().fit(cycles, people["sex"])
    >>> len(gs.plotting.plot_weights(by_sex).patches)  # 15 joints by 3 axes
    45
    """
    table, quantity = _table(source)
    table = _by_side(table)
    ax = axes(ax, 7, 3.3)
    step = _BARS_WIDTH / table.shape[1]
    bars = {}
    for i, axis in enumerate(table):
        x = np.arange(len(table)) - _BARS_WIDTH / 2 + step * (i + 0.5)
        bars[joint_label(axis)] = ax.bar(x, table[axis], step, color=_AXIS_COLOURS.get(axis, GREY))
        if isinstance(source, gs.evaluation.TrajectoryImportance):
            low, high = _by_side(source.low)[axis], _by_side(source.high)[axis]
            ax.vlines(x, low, high, color=canvas.ink(), lw=0.7)
    labels = [joint_label(joint) for joint in table.index]
    ax.set_xticks(range(len(table)), labels, rotation=45, ha="right", rotation_mode="anchor")
    ax.set(ylabel=quantity, xlim=(-0.7, len(table) - 0.3))
    ax.ticklabel_format(axis="y", scilimits=(-3, 4))
    canvas.legend_above(ax, bars)
    return ax


def plot_body_weights(source: Weights, *, ax: Axes | None = None) -> Axes:
    """Draw expressive weights on a diagram of the body: a disc a joint, divided by axis.

    The area of each sector is in proportion to its weight. The body faces the reader. Angles
    are drawn at their joints, divided by plane, and those of the trunk at the neck.

    Parameters
    ----------
    source : model, result or DataFrame
        As for :func:`plot_weights`, with joints from :data:`gaitstyle.JOINTS`.
    ax : matplotlib Axes, optional

    Returns
    -------
    matplotlib Axes

    Examples
    --------
    >>> cycles, people = gs.synthesis.make_walkers(12)
    >>> by_sex = gs.ExpressiveClassifier().fit(cycles, people["sex"])
    >>> ax = gs.plotting.plot_body_weights(by_sex.importance_)
    >>> [entry.get_text() for entry in ax.get_legend().get_texts()]
    ['forward', 'lateral', 'vertical']
    """
    table, quantity = _table(source)
    table = _by_joint_and_plane(table)
    if not set(table.index) <= {*JOINTS, *FOOT_JOINTS} or not (table >= 0).all(axis=None):
        raise InputError(
            "The body shows weights from 0 up, on the standard joints; use plot_weights."
        )
    ax = axes(ax, 3.4, 4.6)
    from matplotlib.patches import Patch, Wedge

    pose = np.array([_DIAGRAM[joint.split("_")[-1]] for joint in table.index])
    pose[table.index.str.startswith("right"), 0] *= -1
    draw_bones(ax, pose[None], list(table.index))
    ax.scatter(pose[:, 0], pose[:, 1], s=9, color=GREY, lw=0)
    totals = table.to_numpy().sum(axis=1)
    colours = [_AXIS_COLOURS.get(axis, GREY) for axis in table]
    for j in np.flatnonzero(totals):
        radius = _LARGEST_RADIUS * np.sqrt(totals[j] / totals.max())
        angles = 90 + 360 * np.cumsum([0, *table.iloc[j]]) / totals[j]
        for (first, last), shade in zip(pairwise(angles), colours, strict=True):
            ax.add_patch(Wedge(pose[j], radius, first, last, fc=shade, lw=0, zorder=3))
    for x, side in [(-0.27, "right"), (0.27, "left")]:
        ax.text(x, 0, side, ha="center", va="center", color=GREY)
    ax.set(aspect="equal", xlim=(-0.38, 0.38), ylim=(min(pose[:, 1].min(), 0) - 0.07, 1.07))
    ax.set_axis_off()
    ax.legend(
        [Patch(color=shade) for shade in colours],
        [joint_label(axis) for axis in table],
        title=quantity,
        loc="upper center",
        bbox_to_anchor=(0.5, 0),
        **canvas.ROW_LEGEND,
    )
    return ax


def plot_contributions(
    explanation: gs.evaluation.WalkerExplanation, *, ax: Axes | None = None
) -> Axes:
    """Draw one walker's score, split by joint and phase.

    Parameters
    ----------
    explanation : result of ``evaluation.explain_walker``
    ax : matplotlib Axes, optional

    Returns
    -------
    matplotlib Axes

    Examples
    --------
    >>> cycles, people = gs.synthesis.make_walkers(12)
    >>> by_sex = gs.ExpressiveClassifier().fit(cycles, people["sex"])
    >>> explanation = gs.evaluation.explain_walker(by_sex, cycles[0])
    >>> gs.plotting.plot_contributions(explanation).get_xlabel()
    'Gait cycle (%)'
    """
    table = expect(explanation, gs.evaluation.WalkerExplanation).contributions
    ax = axes(ax, 6.4, 3.8)
    most = np.abs(table.to_numpy()).max() or 1
    extent = (0, 100, len(table) - 0.5, -0.5)
    image = ax.imshow(table, "RdBu", vmin=-most, vmax=most, extent=extent, aspect="auto")
    image.set_interpolation("nearest")
    ax.set_yticks(range(len(table)), [joint_label(joint) for joint in table.index])
    ax.set_xlabel("Gait cycle (%)")
    subject = "grade" if explanation.label is None else f"score for {text(explanation.label)}"
    ax.figure.colorbar(image, ax=ax, label=f"Contribution to the {subject}")
    return ax


def _by_side(table: pd.DataFrame) -> pd.DataFrame:
    """Put the left and the right values of features side by side; leave joints as they are."""
    if table.index.name != "feature":
        return table
    rows: dict[str, dict[str, float]] = {}
    for name, value in table.iloc[:, 0].items():
        side, _, rest = str(name).partition("_")
        row, column = (rest, side) if side in ("left", "right") and rest else (name, "no side")
        rows.setdefault(row, {})[column] = value
    return pd.DataFrame(list(rows.values()), list(rows)).fillna(0)


def _by_joint_and_plane(table: pd.DataFrame) -> pd.DataFrame:
    """Sum the values of angles at their places on the body; leave any other table as it is."""
    angles = [str(name).partition("_") for name in table.index]
    if not all(angle in _ANGLE_PLACES for _, _, angle in angles):
        return table
    placed = pd.DataFrame(0.0, list(JOINTS), ["sagittal", "frontal", "transverse"])
    for (side, _, angle), value in zip(angles, table.iloc[:, 0], strict=True):
        joint, plane = _ANGLE_PLACES[angle]
        placed.loc[joint.format(side=side), plane] += value
    return placed


def _table(source: Weights) -> tuple[pd.DataFrame, str]:
    """Return the values by joint and axis, and what to call them."""
    if isinstance(source, pd.DataFrame):
        return source, "Weight"
    if isinstance(source, gs.evaluation.TrajectoryImportance):
        return source.importance, "Importance"
    if isinstance(source, gs.evaluation.DavisGaoResult):
        return source.weights, "Expressive weight"
    model = canvas.style_model(source)
    is_papers = model.method_ == "three_mode"
    return model.weights_, "Expressive weight" if is_papers else "Discriminant weight"
