"""The measures of one recording, as tables."""

from typing import Any

import numpy as np
import pandas as pd

from gaitstyle.core import Cycle, Recording
from gaitstyle.measures.angles import frame_angles
from gaitstyle.measures.strides import stride_parameters
from gaitstyle.measures.walk import SIDES, Walk, walk_of_analysis, walk_of_cycle
from gaitstyle.preprocessing import GaitPreprocessor


def _walk(recording: Recording, settings: dict[str, Any]) -> Walk:
    analysis = GaitPreprocessor(**settings).analyze(recording)
    if analysis.error:
        raise analysis.error
    return walk_of_analysis(analysis)


def detect_events(recording: Recording, **settings: Any) -> pd.DataFrame:
    """Find when each foot lands and leaves the ground.

    Examples
    --------
    >>> walk = gs.synthesis.unroll(gs.datasets.make_walkers(1).cycles[0], 4, 100)  # simulated
    >>> list(gs.detect_events(walk))
    ['time', 'side', 'event']
    """
    steps = _walk(recording, settings).steps
    rows = [
        (time, side, event)
        for event, by_side in {"strike": steps.strikes, "off": steps.offs}.items()
        for side, times in zip(SIDES, by_side, strict=True)
        for time in times
    ]
    return pd.DataFrame(sorted(rows), columns=["time", "side", "event"])


def gait_parameters(recording: Recording, **settings: Any) -> pd.DataFrame:
    """Measure each stride of either foot.

    Examples
    --------
    >>> walk = gs.synthesis.unroll(gs.datasets.make_walkers(1).cycles[0], 4, 100)  # simulated
    >>> list(gs.gait_parameters(walk))[:3]
    ['side', 'start', 'stride_time']
    """
    walk = _walk(recording, settings)
    tables = [
        pd.DataFrame({"side": side, **stride_parameters(walk, i)}) for i, side in enumerate(SIDES)
    ]
    return pd.concat(tables).drop(columns="step_time").sort_values("start", ignore_index=True)


def joint_angles(walk: Recording | Cycle, **settings: Any) -> pd.DataFrame:
    """Return the angles of the legs, the pelvis and the trunk in each frame, in degrees.

    Examples
    --------
    >>> angles = gs.joint_angles(gs.datasets.make_walkers(1).cycles[0])  # simulated
    >>> bool(50 < angles["left_knee_flexion"].max() < 75)
    True
    """
    measured = walk_of_cycle(walk) if isinstance(walk, Cycle) else _walk(walk, settings)
    angles = frame_angles(measured)
    return pd.DataFrame({name: np.array(own[: walk.n_frames]) for name, own in angles.items()})
