"""The figure that shows what preprocessing made of a recording."""

from __future__ import annotations

import textwrap
from itertools import cycle
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

import gaitstyle as gs
from gaitstyle.core import JOINTS, Bools, Floats, Recording
from gaitstyle.plotting.canvas import GREEN, PALETTE, YELLOW, axes, expect, ink, joint_label, text
from gaitstyle.plotting.titles import set_wrapped_title

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_LANES = 30
_MISSING, _FILLED = "#d62728", YELLOW
_REJECTED = [shade for shade in PALETTE if shade not in (GREEN, YELLOW)]
# Heights in the figure are counted in lanes, downwards from the first joint's.
_TRACE_HEIGHT = 1.2
_ANKLES_FOOT, _ANKLES_HEIGHT = -0.9, 2.6
_DRIFT_SECONDS = 2  # about two strides: what changes more slowly is no part of a step


def plot_recording(
    recording: Recording,
    preprocessor: gs.GaitPreprocessor | None = None,
    *,
    ax: Axes | None = None,
) -> Axes:
    """Draw a recording with its strides and gaps, and the cause if it gives no cycle.

    The top trace is the distance between the ankles, which peaks at each step. Below it is each
    joint's height. Where no joints were recognised, the lanes are the last coordinate of the
    file's own points.

    Parameters
    ----------
    recording : Recording
    preprocessor : GaitPreprocessor, optional
        Pass the one that you used, if its settings were not the defaults.
    ax : matplotlib Axes, optional

    Returns
    -------
    matplotlib Axes

    Examples
    --------
    >>> walker = gs.synthesis.make_walkers(1).cycles[0]
    >>> ax = gs.plotting.plot_recording(gs.synthesis.unroll(walker, duration=6, rate=50))
    >>> ax.get_title("left")
    'Recording: ... strides kept'
    """
    recording = expect(recording, Recording)
    ax = axes(ax, 9, 5.2)
    analysis = (preprocessor or gs.GaitPreprocessor()).analyze(recording)
    points = analysis.joints or recording
    shown = (*JOINTS, *(analysis.cycle.names if analysis.cycle else ()))
    names = [name for name in points.names if name in shown or analysis.joints is None]
    lanes = [points.names.index(name) for name in names[:_MOST_LANES]]
    heights = points.positions[:, lanes, -1]

    spell = text if analysis.joints is None else joint_label  # marker_map needs exact names
    ticks = {float(i): spell(points.names[lane]) for i, lane in enumerate(lanes)}
    if len(names) > len(lanes):
        ax.set_ylabel(f"The first {len(lanes)} of {len(names)} points")
    # The body's size bounds both scales, so that the sway of a standing person stays flat.
    body = np.fmax.reduce(np.fmax.reduce(heights, axis=1) - np.fmin.reduce(heights, axis=1))
    traces = np.arange(len(lanes)) - _TRACE_HEIGHT * _swing(heights, points.rate, body)
    ax.plot(points.times, traces, "." if points.n_frames == 1 else "-", color=ink(), lw=0.7)
    if {"left_ankle", "right_ankle"} <= set(points.names):
        apart = np.linalg.norm(points.point("left_ankle") - points.point("right_ankle"), axis=1)
        scale = np.fmax(np.fmax.reduce(apart), body / 4) or 1
        ax.plot(points.times, _ANKLES_FOOT - _ANKLES_HEIGHT * apart / scale, color=ink(), lw=1.1)
        ticks[_ANKLES_FOOT - _ANKLES_HEIGHT / 2] = "ankle distance"

    legend = _draw_strides(ax, analysis.strides)
    if analysis.filled is not None:
        legend |= _draw_runs(ax, analysis.filled[:, lanes], points.rate, "gap, filled", _FILLED)
    legend |= _draw_runs(ax, np.isnan(heights), points.rate, "gap", _MISSING)
    if legend:
        options: dict[str, Any] = {"loc": "upper left", "bbox_to_anchor": (1, 1), "frameon": False}
        ax.legend(legend.values(), legend, fontsize="small", **options)

    ax.set_yticks(list(ticks), list(ticks.values()), fontsize="small")
    ax.set(xlabel="Time (s)", ylim=(len(lanes), min(ticks) - _ANKLES_HEIGHT))
    ax.set_xlim(-0.01 * points.duration, 1.01 * points.duration)  # or the axis hides a first gap
    kept = sum(stride.rejected is None for stride in analysis.strides)
    title = f"{recording.source or 'Recording'}: {kept} of {len(analysis.strides)} strides kept"
    set_wrapped_title(ax, str(analysis.error or title))
    return ax


def _swing(heights: Floats, rate: float, body: float) -> Floats:
    """Remove each column's slow drift, and scale all alike so that the liveliest spans about 1."""
    table = pd.DataFrame(heights)
    swing = (
        table - table.rolling(round(_DRIFT_SECONDS * rate) + 1, min_periods=1, center=True).mean()
    )
    amplitude = swing.abs().melt()["value"].quantile(0.995)  # the largest, apart from spikes
    size = np.fmax(2 * amplitude, body / 20)
    return np.clip(swing.to_numpy() / (size or 1), -1, 1)


def _draw_strides(ax: Axes, strides: list[gs.preprocessing.Stride]) -> dict[str, Any]:
    legend = {}
    causes = sorted({stride.rejected for stride in strides if stride.rejected})
    for cause, shade in [(None, GREEN), *zip(causes, cycle(_REJECTED))]:
        spans = [(s.start, s.end - s.start) for s in strides if s.rejected == cause]
        if spans:
            style: dict[str, Any] = {"facecolor": shade, "transform": ax.get_xaxis_transform()}
            ax.broken_barh(spans, (0, 1), alpha=0.13, **style)
            label = textwrap.fill(f"rejected: {cause}" if cause else "stride, kept", 24)
            legend[label] = ax.broken_barh(
                spans, (0.97, 0.03), edgecolor=ax.get_facecolor(), **style
            )
    return legend


def _draw_runs(ax: Axes, marked: Bools, rate: float, label: str, shade: str) -> dict[str, Any]:
    """Mark the runs of True in each column of `marked` on that column's lane."""
    legend = {}
    for lane in np.flatnonzero(marked.any(axis=0)):
        edges = np.flatnonzero(np.diff(marked[:, lane], prepend=False, append=False))
        starts, ends = edges.reshape(-1, 2).T
        spans = list(zip((starts - 0.5) / rate, (ends - starts) / rate, strict=True))
        legend[label] = ax.broken_barh(spans, (lane - 0.3, 0.6), color=shade, lw=0.5, zorder=1.5)
    return legend
