"""The figure of the walker that was fitted to a video's keypoints."""

from __future__ import annotations

from typing import TYPE_CHECKING, cast

import numpy as np

import gaitstyle as gs
from gaitstyle.core import Floats, InputError, Recording, bones, check_count, opposite
from gaitstyle.plotting.canvas import BLUE, GREY, ORANGE, axes, expect, legend_above
from gaitstyle.plotting.titles import set_wrapped_title

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_SPACING = 0.6  # between poses, in their heights
_ABOVE_LEGEND = 26  # points from the axes to the title
_SIDES = {"left": BLUE, "right": ORANGE}


def plot_fit(
    recording: Recording,
    preprocessor: gs.GaitPreprocessor | None = None,
    *,
    n_poses: int = 12,
    ax: Axes | None = None,
) -> Axes:
    """Draw the fitted walker over a video's keypoints, at even times through its passes.

    In a good fit the lines run through the dots. A dot on a line of the other colour is a limb
    that the tracker exchanged. Without a fit, the title gives the cause.

    Parameters
    ----------
    recording : Recording
        In 2-D.
    preprocessor : GaitPreprocessor, optional
        Pass the one that you used, if its settings were not the defaults.
    n_poses : int
    ax : matplotlib Axes, optional

    Returns
    -------
    matplotlib Axes

    Examples
    --------
    >>> walk = gs.synthesis.unroll(gs.datasets.make_walkers(1).cycles[0], 3, 30)  # simulated
    >>> clip = gs.Recording(walk.positions[..., [0, 2]], walk.names, rate=30)
    >>> gs.plotting.plot_fit(clip).get_title("left")
    'Recording: ... s a stride, from azimuth -...'
    """
    recording = expect(recording, Recording)
    if recording.n_dims != 2:
        raise InputError("plot_fit draws 2-D tracks; plot_recording draws a 3-D recording.")
    check_count("n_poses", n_poses)
    preprocessor = preprocessor or gs.GaitPreprocessor()
    analysis = preprocessor.analyze(recording)
    if analysis.mapping is None:
        raise analysis.error or InputError("It has no joints.")
    reliable = gs.preprocessing.mask_unreliable(recording, preprocessor.min_confidence)
    joints = gs.preprocessing.map_joints(reliable, preprocessor.marker_map, preprocessor.subject)
    keypoints = joints.positions
    walker, shown = np.full_like(keypoints, np.nan), keypoints
    if analysis.fitted is not None:
        turn = _quarter_turn(joints, cast(Recording, analysis.joints))
        keypoints = keypoints @ turn
        walker = shown = analysis.fitted.select(joints.names).positions @ turn

    # Each pose is drawn about its pelvis, at one height, and with the feet at the bottom.
    pelvis = joints.names.index("pelvis")
    frames = np.flatnonzero(~np.isnan(shown[:, pelvis, 0]))
    frames = frames[np.unique(np.linspace(0, len(frames) - 1, n_poses).astype(int))]
    poses = np.array([keypoints[frames], walker[frames], shown[frames]])
    poses -= shown[frames, pelvis][:, None]
    down = np.nansum(poses[2][:, [name.endswith("ankle") for name in joints.names], 1])
    poses[..., 1] *= -1 if down > 0 else 1
    heights = np.nanmax(poses[2], axis=1) - np.nanmin(poses[2], axis=1)
    poses /= np.maximum(heights.max(axis=1), np.finfo(float).tiny)[:, None, None]
    places = _SPACING * np.arange(len(frames))
    poses[..., 0] += places[:, None]

    ax = axes(ax, 11, 3.4)
    shades = [_SIDES.get(name.partition("_")[0], GREY) for name in joints.names]
    for start, end in bones(joints.names):
        ax.plot(*poses[1][:, [start, end]].T, color=shades[end], lw=1.2)
    x, y = poses[0].reshape(-1, 2).T
    ax.scatter(x, y, s=9, c=shades * len(frames), zorder=3)
    legend = {side: ax.plot([], [], color=shade)[0] for side, shade in _SIDES.items()}
    legend_above(ax, legend | {"keypoint": ax.scatter([], [], s=9, color=GREY)})
    ax.set_xticks(places, [f"{seconds:.2f}" for seconds in recording.times[frames]])
    ax.set(xlabel="Time (s)", yticks=[], aspect="equal")
    ax.spines["left"].set_visible(False)

    title = str(analysis.error)
    if analysis.cycle is not None:
        title = f"{recording.source or 'Recording'}: {analysis.cycle.duration:.2f} s a stride"
        if analysis.cycle.evidence is not None:
            title += f", from azimuth {round(analysis.cycle.evidence.views[0, 0])}°"
        if analysis.picture != "upright":
            title += f", read as {analysis.picture}"
    set_wrapped_title(ax, title, pad=_ABOVE_LEGEND)
    return ax


def _quarter_turn(joints: Recording, upright: Recording) -> Floats:
    """Return the matrix (2, 2) by which the fit turned the keypoints upright."""
    # The fit also exchanges left and right, which leaves their sum as it is.
    names = [name for name in joints.names if opposite(name) in joints.names]
    sums = np.array(
        [[each.point(n) + each.point(opposite(n)) for n in names] for each in (joints, upright)]
    ).reshape(2, -1, 2)
    before, after = sums[:, np.isfinite(sums).all(axis=(0, 2))]
    return np.asarray(np.rint(np.linalg.lstsq(before, after)[0]))
