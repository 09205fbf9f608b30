"""The measures of one recording, as tables."""

from typing import Any

import numpy as np
import pandas as pd

from gaitstyle.core import Cycle, InputError, Recording
from gaitstyle.measures.angles import frame_angles
from gaitstyle.measures.height import in_metres
from gaitstyle.measures.sources import (
    facing_when_still,
    first_period,
    near_strides,
    steady_part,
    walk_of_analysis,
    walk_of_cycle,
)
from gaitstyle.measures.strides import SCALED, stride_parameters
from gaitstyle.measures.walk import SIDES
from gaitstyle.preprocessing import GaitAnalysis, GaitPreprocessor

_ONLY_FOR_CYCLES = {"n_frames", "joints", "cycle", "events", "normalize", "view"}


def _analyze(
    recording: Recording, settings: dict[str, Any], needs_gait: bool = True
) -> GaitAnalysis:
    if idle := sorted(_ONLY_FOR_CYCLES & settings.keys()):
        raise InputError(f"{idle[0]}= shapes a cycle, and would change no measure. Leave it out.")
    analysis = GaitPreprocessor(**settings).analyze(recording)
    is_upright = analysis.tilt is not None  # and in 3-D
    if analysis.error and (needs_gait or not is_upright):
        raise analysis.error
    return analysis


def detect_events(recording: Recording, **settings: Any) -> pd.DataFrame:
    """Find when each foot lands and leaves the ground, from the motion alone.

    A foot lands 35 ms after its heel is furthest ahead of the pelvis, and leaves when its toe is
    furthest behind (Zeni et al. 2008). The ankle stands in for either. Steps in a turn count, but
    none that lies more than a stride from any walking. A runner's foot leaves as the knee is
    straightest, and a backward walk is read as a forward one in reverse.

    Parameters
    ----------
    recording : Recording
        In 3-D, or the keypoints of a video.
    **settings
        Of :class:`~gaitstyle.preprocessing.GaitPreprocessor`, such as `marker_map` or `standing`.

    Returns
    -------
    DataFrame
        A row an event, in order: ``time`` in seconds from the first frame, ``side`` ("left" or
        "right") and ``event`` ("strike" or "off").

    Raises
    ------
    NoGaitError
        If nobody walks in the recording.

    Examples
    --------
    >>> cycle = gs.datasets.make_walkers(1).cycles[0].replace(duration=1.2)  # simulated
    >>> events = gs.detect_events(gs.synthesis.unroll(cycle, 4, 100))
    >>> events[events["time"].between(1, 2)].round(1).reset_index(drop=True)
       time   side   event
    0   1.2   left  strike
    1   1.3  right     off
    2   1.8  right  strike
    3   1.9   left     off
    """
    analysis = _analyze(recording, settings)
    walk = walk_of_analysis(analysis, needs_pelvis=False)
    rows = [
        (time, side, event)
        for event, by_side in {"strike": walk.steps.strikes, "off": walk.steps.offs}.items()
        for side, times in zip(SIDES, by_side, strict=True)
        for time in times[near_strides(times, walk, analysis, reach=1)]
    ]
    return pd.DataFrame(sorted(rows), columns=["time", "side", "event"])


def gait_parameters(
    recording: Recording, *, height: float | None = None, **settings: Any
) -> pd.DataFrame:
    """Measure each stride of either foot, over the ground or on a treadmill.

    A stride lasts from a strike to the same foot's next. Its step is the one that ends it. With
    the heels' places at the stride's three strikes, a, b (the other foot) and c, and u the
    direction from a to c::

        stride_length = |c - a|,  step_length = (c - b) · u,  step_width = (c - b) across u

    Where the ground moves, as a belt or under a sensor that follows the walker, the places are
    carried along at the velocity of the foot that lies flat on it.

    Parameters
    ----------
    recording : Recording
        In 3-D, or the keypoints of a video.
    height : float, optional
        The walker's, in m, cm or mm. It gives a recording in pixels or an unknown unit its scale.
    **settings
        Of :class:`~gaitstyle.preprocessing.GaitPreprocessor`, such as `marker_map` or `gait`.

    Returns
    -------
    DataFrame
        A row a stride: ``side``, ``start`` and ``stride_time`` (s), ``cadence`` (steps a minute),
        ``speed`` (m/s), ``stride_length``, ``step_length`` and ``step_width`` (mm; negative if the
        feet cross), ``stance`` and ``double_support`` (shares of the stride). ``steady`` is False
        in a turn, a start, a stop or a hesitation, and for any but the commonest gait. What the
        data cannot give is NaN. A walk without two strikes of one foot gives its one period, read
        from each foot's strike.

    Raises
    ------
    NoGaitError
        If nobody walks in the recording.

    Examples
    --------
    >>> cycle = gs.datasets.make_walkers(1).cycles[0].replace(duration=1.2)  # simulated
    >>> strides = gs.gait_parameters(gs.synthesis.unroll(cycle, 4, 100))
    >>> strides.groupby("side")[["cadence", "stance"]].mean().round(1)
           cadence  stance
    side
    left     100.0     0.6
    right    100.0     0.6
    """
    metres = np.nan if height is None else in_metres(height)
    analysis = _analyze(recording, settings)
    walk = walk_of_analysis(analysis, needs_pelvis=False)
    steady, period_start = steady_part(walk, analysis), None
    if not any(map(len, walk.strides)):
        walk, period_start = first_period(walk, analysis)
        steady = walk
    table = pd.concat(
        pd.DataFrame({"side": side, **stride_parameters(walk, i)}) for i, side in enumerate(SIDES)
    )
    table["steady"] = table["start"].isin(np.concatenate(steady.strides)[:, 0])
    if period_start is not None:
        table["start"] = period_start + table["start"] % table["stride_time"]
    if walk.joints.unit != "mm":
        table[list(SCALED)] *= walk.mm_per_height * metres
    return table.drop(columns="step_time").sort_values("start", ignore_index=True)


def joint_angles(walk: Recording | Cycle, **settings: Any) -> pd.DataFrame:
    """Return the angles of the legs, the pelvis and the trunk in each frame.

    They are angles between the lines that join joint centres; the manual's page on measures
    defines each. A cycle has only its own joints, so by default no ankle angle. For the mean curves
    of a study's walks, from all their markers, see ``Study.angles``.

    Parameters
    ----------
    walk : Recording or Cycle
    **settings
        For a recording, those of :class:`~gaitstyle.preprocessing.GaitPreprocessor`.

    Returns
    -------
    DataFrame
        Degrees, a row a frame: ``left_hip_flexion``, ``left_knee_flexion``,
        ``left_ankle_dorsiflexion``, ``left_foot_progression``, the same on the right,
        ``pelvic_tilt``, ``pelvic_obliquity``, ``pelvic_rotation``, ``trunk_flexion``,
        ``trunk_lean`` and ``trunk_rotation``. What the points or the view do not show is NaN. If
        that holds for ``pelvic_tilt``, then ``attrs["tilt_known"]`` is False, and hip flexion is
        the thigh's angle from the vertical.

    Raises
    ------
    NoGaitError
        If nobody walks in a video. In 3-D, standing or an exercise will do.

    Examples
    --------
    >>> angles = gs.joint_angles(gs.datasets.make_walkers(1).cycles[0])  # simulated
    >>> round(angles["left_knee_flexion"].max()), angles.attrs
    (62, {'tilt_known': False})
    """
    if not isinstance(walk, Cycle):
        analysis = _analyze(walk, settings, needs_gait=False)
        measured = facing_when_still(walk_of_analysis(analysis), analysis)
    elif settings:
        raise InputError(f"{', '.join(settings)} applies to a Recording, and this is a Cycle.")
    else:
        measured = walk_of_cycle(walk)
    table = pd.DataFrame(frame_angles(measured)).head(walk.n_frames).copy()
    table.attrs["tilt_known"] = bool(table["pelvic_tilt"].notna().any())
    return table
