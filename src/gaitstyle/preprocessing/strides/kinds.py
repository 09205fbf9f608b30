"""What kind of gait a stride is: walking, running, stairs or backward."""

from typing import Literal

import numpy as np

from gaitstyle.core import Bools, Floats
from gaitstyle.preprocessing.signals.sampling import even_phases
from gaitstyle.preprocessing.strides.events import Gait
from gaitstyle.preprocessing.strides.vertical import PINNED
from gaitstyle.preprocessing.strides.walking import Motion, measure_motion, walking_faults
from gaitstyle.preprocessing.vectors import correlation, length

GaitKind = Literal["walking", "running", "stairs", "backward"]

# Ramps are under 8 degrees and stairs near 30. Anything much steeper is a tracker's jump.
_STAIR_SLOPES = np.tan(np.radians([17, 50]))
_LEAST_RISE, _LEAST_RUN = 0.12, 0.2  # in leg lengths; one stair is some 0.2 high and 0.3 deep
# A foot moves back under the body for 0.45 to 0.56 of a run's stride, and 0.56 to 0.77 of a walk's.
_RUN_OR_WALK = 0.55
_BOUNCE_WEIGHT = 0.05  # how far a runner's or a walker's bounce moves that limit
# A short stance alone shows a run only at a run's pace, in seconds a stride. Otherwise it needs
# a clear bounce: legs that a tracker exchanges also go back for half of the time.
_SLOWEST_RUN, _CLEAR_BOUNCE = 1.1, 0.3
_DOWNSTAIRS = "downstairs"


def judge_spans(gait: Gait, spans: Floats) -> list[tuple[str | None, str]]:
    """Return for each span (n, 2) why it is no stride, or None, and its kind of gait."""
    if not len(spans):
        return []
    if (key := spans.tobytes()) not in gait.verdicts:
        motion = measure_motion(gait, spans)
        faults = walking_faults(gait, spans, motion)
        gait.verdicts[key] = list(zip(faults, gait_kinds(motion), strict=True))
    return gait.verdicts[key]


def gait_kinds(motion: Motion) -> list[str]:
    """Name each stride's kind: a `GaitKind`, but "downstairs" where the stairs lead down."""
    travel = motion.pelvis[:, -1] - motion.pelvis[:, 0]
    rise, run = travel[:, -1], length(travel[:, :-1])
    gentlest, steepest = np.outer(_STAIR_SLOPES, run)
    stairs = (run > _LEAST_RUN) & (np.abs(rise) < steepest)
    stairs &= np.abs(rise) > np.maximum(_LEAST_RISE, gentlest)
    tests = {
        "backward": motion.backward,
        "stairs": stairs & (rise > 0),
        _DOWNSTAIRS: stairs,
        "running": _runs(motion, rise),
    }
    return [
        next((kind for kind, found in tests.items() if found[i]), "walking")
        for i in range(len(travel))
    ]


def public_name(kind: str) -> str:
    """Return the `GaitKind` that one of :func:`gait_kinds` belongs to."""
    return "stairs" if kind == _DOWNSTAIRS else kind


def _runs(motion: Motion, rise: Floats) -> Bools:
    """Tell a run by its short stance, and by a pelvis that is highest when the feet are apart.

    A walker vaults over the stance leg, and a runner sinks onto it.
    """
    height = motion.pelvis[..., -1] - np.outer(rise, even_phases(motion.pelvis.shape[1] - 1))
    pinned = np.ptp(height, axis=1) < PINNED  # then the lower foot stands in for the floor
    height[pinned] = -motion.feet[pinned, ..., -1].min(axis=2)
    bounce = correlation(height, motion.apart**2)
    short_stance = motion.stance < _RUN_OR_WALK + _BOUNCE_WEIGHT * bounce
    confirmed = (bounce > _CLEAR_BOUNCE) | (motion.seconds < _SLOWEST_RUN)
    return short_stance & confirmed
