"""Putting back left and right where a pose estimator has exchanged them."""

import numpy as np

from gaitstyle.core import Bools, Floats, Ints, Recording, running_median
from gaitstyle.preprocessing.limbs import leg_length, side_pairs
from gaitstyle.preprocessing.signals.gaps import missing
from gaitstyle.preprocessing.signals.strays import brief_leaps
from gaitstyle.preprocessing.vectors import length

_WINDOW = 5  # frames: the fewest in which a glitch or a swap can be told from motion
# A pair's distance glitches if it leaps by this share of its mean, and by this many usual changes.
_GLITCH_SHARE, _GLITCH_CHANGES = 0.6, 3
# In the pair's mean distance: the cost of overruling the tracker for a second, and of each switch.
_OVERRULE_COST, _SWITCH_COST = 0.5, 0.05


def repair_swaps(recording: Recording) -> Recording:
    """Exchange left and right joints back wherever that makes their paths smoother.

    A frame that neither assignment explains becomes a gap.

    Parameters
    ----------
    recording : Recording
        Joints, as :func:`map_joints` gives them.

    Returns
    -------
    Recording

    Examples
    --------
    >>> walk = gs.synthesis.unroll(gs.datasets.make_walkers(1).cycles[0], 4, 100)  # simulated
    >>> ankles = walk.select(["left_ankle", "right_ankle"])
    >>> positions = ankles.positions.copy()
    >>> positions[100:110] = positions[100:110, [1, 0]]
    >>> repaired = gs.preprocessing.repair_swaps(ankles.replace(positions=positions))
    >>> np.array_equal(repaired.positions, ankles.positions)
    True
    """
    positions = recording.positions.copy()
    leg = leg_length(recording)
    for pair in side_pairs(recording.names):
        left, right = (positions[:, joint] for joint in pair)  # views, changed in place
        # No exchange moves a pair's midpoint, and a leap of it would be taken for one.
        leaps = brief_leaps((left + right) / 2, leg, recording.rate)
        left[leaps] = right[leaps] = np.nan
        apart = left - right
        frames = np.flatnonzero(~missing(apart))
        glitch = _glitches(length(apart[frames]))
        left[frames[glitch]] = right[frames[glitch]] = np.nan
        frames = frames[~glitch]
        swapped = frames[_swapped(apart[frames], frames, recording.rate)]
        left[swapped], right[swapped] = right[swapped], left[swapped]
    return recording.replace(positions=positions)


def _glitches(distances: Floats) -> Bools:
    """Find frames in which a pair's distance leaps, as when both points land on one limb."""
    if len(distances) < _WINDOW:
        return np.zeros(len(distances), dtype=bool)
    leap = np.abs(distances - running_median(distances, _WINDOW, "edge"))
    usual_change = np.median(np.abs(np.diff(distances)))
    return leap > max(_GLITCH_SHARE * distances.mean(), _GLITCH_CHANGES * usual_change)


def _swapped(apart: Floats, frames: Ints, rate: float) -> Bools:
    """Find the `frames` in which to reverse left minus right, `apart`, for least acceleration.

    Position alone would miss the commonest swap, which happens just as the legs cross.
    """
    if len(apart) < _WINDOW:
        return np.zeros(len(apart), dtype=bool)
    waits = np.diff(frames)[:, None]
    ratio = waits[1:] / waits[:-1]
    # The three terms of the second difference at uneven steps.
    first, middle, last = apart[:-2] * ratio, -apart[1:-1] * (1 + ratio), apart[2:]
    cost = np.array([[length(i * first + middle + j * last) for j in (1, -1)] for i in (1, -1)])
    cost /= np.maximum(waits[1:], waits[:-1]).T  # less can be said across a gap
    if (cost[0, 0] <= cost.min(axis=(0, 1))).all():
        return np.zeros(len(apart), dtype=bool)
    size = length(apart).mean()
    cost[:, 1] += _SWITCH_COST * size
    return _viterbi(cost.transpose(2, 0, 1), overrule=_OVERRULE_COST * size / rate)


def _viterbi(cost: Floats, overrule: float) -> Bools:
    """Return the cheapest choice of frames to swap, if each swapped frame costs `overrule`.

    ``cost[t, i, j]`` is paid at frame t + 1, if the choice switches into that frame (i = 1) and
    out of it (j = 1). A state is ``2 * previous + present``, where 1 stands for a swapped frame.
    """
    totals = [0.0, overrule, overrule, 2 * overrule]
    after_swapped = []  # for each frame and state: whether the best way there left a swapped frame
    for (neither, out), (into, both) in cost.tolist():
        ways = (
            (totals[0] + neither, totals[2] + into),
            (totals[0] + out + overrule, totals[2] + both + overrule),
            (totals[1] + both, totals[3] + out),
            (totals[1] + into + overrule, totals[3] + neither + overrule),
        )
        after_swapped.append([swapped < kept for kept, swapped in ways])
        totals = [min(way) for way in ways]
    previous, present = divmod(int(np.argmin(totals)), 2)
    backward = [present, previous]
    for choices in reversed(after_swapped):
        previous, present = choices[2 * previous + present], previous
        backward.append(previous)
    return np.array(backward[::-1], dtype=bool)
