"""Which strides are steady and well tracked, and their average.

Strides have the shape (strides, frames, joints, 3), and are closed and in the walker's frame.
"""

from statistics import median_high, median_low

import numpy as np

from gaitstyle.core import Bools, Floats
from gaitstyle.preprocessing.limbs import foot_columns, side_pairs
from gaitstyle.preprocessing.strides.walking import CONFUSED
from gaitstyle.preprocessing.vectors import TINY, direction, length, median, or_zero

_TURN, _SHORT_STEP, _UNUSUAL_TIME = "turn", "short step", "unusual stride time"
#: Why a stride is not one of steady walking, as against merely an odd one.
UNSTEADY = (CONFUSED, _TURN, _SHORT_STEP, _UNUSUAL_TIME)

_LEAST_LEFTNESS = 0.3  # the cosine of some 70 degrees
_MOST_TURN = 30.0  # degrees a stride
# A walker who turns throughout may turn this many times as much as at this quantile of the strides.
_TURN_RATIO, _STRAIGHT_QUANTILE = 2, 0.25
_SHORTEST_STEP = 0.7  # of the usual one
_TEMPO_TOLERANCE = 0.25  # of the usual stride time
# A stride is an outlier at this many times the median deviation, but never within this many step
# lengths, so that near-identical strides all stay.
_OUTLIER_RATIO, _LEAST_OUTLIER = 2, 0.04
_HUBER_LIMIT = 1.5  # median distances, beyond which a sample's weight falls


def rejections(
    strides: Floats, names: tuple[str, ...], seconds: Floats, turns: Floats
) -> list[str | None]:
    """Say why each stride is left out of the average, or None if it is kept.

    Each test compares a stride with those still kept, and is skipped if none would stay.

    Parameters
    ----------
    strides : ndarray of shape (strides, frames, joints, 3)
    names : tuple of str
    seconds, turns : ndarray of shape (strides,)
        Each stride's time, and its turn in degrees.
    """
    causes: list[str | None] = [None] * len(strides)
    kept = np.ones(len(strides), dtype=bool)

    def reject(cause: str, bad: Bools) -> None:
        if (kept & ~bad).any():
            for i in np.flatnonzero(kept & bad):
                causes[i], kept[i] = cause, False

    reject(CONFUSED, leftness(strides, names) < _LEAST_LEFTNESS)
    turns = np.abs(turns)
    if turns.max() > _MOST_TURN:
        slight_turn = float(np.quantile(turns[kept], _STRAIGHT_QUANTILE))
        reject(_TURN, turns > max(_MOST_TURN, _TURN_RATIO * slight_turn))
    steps = step_lengths(strides, foot_columns(names))
    reject(_SHORT_STEP, steps < _SHORTEST_STEP * median_high(steps[kept]))
    reject(_UNUSUAL_TIME, abs(seconds / median_low(seconds[kept]) - 1) > _TEMPO_TOLERANCE)
    if kept.sum() > 2:
        apart = np.full(len(strides), np.inf)
        apart[kept] = deviations(strides[kept])
        limit = max(_OUTLIER_RATIO * median(apart[kept]), _LEAST_OUTLIER * median(steps[kept]))
        reject("unlike the other strides", apart > limit)
    # A depth camera confuses one pair, say the hips, in many strides whose other joints are worth
    # having. Give those up only if they would spoil the average.
    widths = or_zero(_right_to_left(strides, names)[..., 1])
    for width in widths.T[(widths < 0).any(axis=0)]:
        if width[kept].sum() < 0:
            reject(CONFUSED, width < 0)
    return causes


def step_lengths(strides: Floats, feet: list[int]) -> Floats:
    """Return each stride's step length: half the range of the left foot relative to the right."""
    left, right = feet
    return length(np.ptp(strides[:, :, left] - strides[:, :, right], axis=1)) / 2


def _right_to_left(strides: Floats, names: tuple[str, ...]) -> Floats:
    """Return the mean vector from each right joint to its left one: (strides, pairs, 3)."""
    left, right = zip(*side_pairs(names), strict=True)
    postures = strides.mean(axis=1)
    return postures[:, left] - postures[:, right]


def leftness(strides: Floats, names: tuple[str, ...]) -> Floats:
    """Return the cosine between each stride's y axis and the line from right to left."""
    widths = or_zero(_right_to_left(strides, names))
    # In a step-to gait one foot stays ahead of the other, so only hips and shoulders show a yaw.
    free = [not names[left].endswith(("hip", "shoulder")) for left, _ in side_pairs(names)]
    widths[:, free, 0] = 0
    return direction(widths.sum(axis=1))[:, 1]


def deviations(strides: Floats) -> Floats:
    """Return each stride's mean distance from the median stride."""
    apart = length(strides - median(strides))
    return or_zero(apart).sum(axis=(1, 2)) / (~np.isnan(apart)).sum(axis=(1, 2))


def most_typical(strides: Floats) -> int:
    """Return the index of the stride nearest to the median, of those that show the most joints.

    Two strides are always equally near. The smoother one is then taken, as the better tracked.
    """
    n_unseen = np.isnan(strides[:, 0, :, 0]).sum(axis=1)
    apart = np.where(n_unseen == n_unseen.min(), deviations(strides), np.inf)
    nearest = np.flatnonzero(np.isclose(apart, apart.min(), atol=0))
    roughness = np.nanmean(length(np.diff(strides[nearest], 2, axis=1)), axis=(1, 2))
    return int(nearest[np.argmin(roughness)])


def robust_mean(strides: Floats) -> Floats:
    """Average strides so that a joint that jumps counts for less.

    A sample at the distance d from the median of its joint and frame has Huber's weight,
    ``min(1, k / d)``, where k is 1.5 times that joint's median d. A joint that no stride shows
    comes out as NaN.
    """
    if len(strides) <= 2:  # which are equally far from their median
        return median(strides)
    apart = length(strides - median(strides))
    limit = _HUBER_LIMIT * median(apart.reshape(-1, apart.shape[-1])) + TINY
    weights = or_zero(limit / np.maximum(apart, limit))[..., None]
    total = weights.sum(axis=0)
    return np.sum(weights * or_zero(strides), axis=0) / np.where(total > 0, total, np.nan)
