"""The times and lengths of single strides."""

import numpy as np

from gaitstyle.core import Floats, running_median
from gaitstyle.measures.walk import (
    FOOT,
    LEVEL,
    SIDES,
    Walk,
    first_between,
    known_mean,
    known_median,
)

#: The parameters that need a scale.
SCALED = ("speed", "stride_length", "step_length", "step_width")

# The parts of a stance, in one of which a foot lies flat, and so moves as the ground does.
_QUARTERS = np.linspace(0.15, 0.6, 7)[:, None] + [0, 0.25]
# The ground is fixed if the walker's own travel explains this share of the speed over it.
_FIXED_GROUND = 0.8
_NEARBY_STRIDES = 5
_MM_A_METRE = 1000


def stride_parameters(walk: Walk, side: int) -> dict[str, Floats]:
    """Return the parameters of the left (0) or right (1) strides, each of shape (strides,).

    Lengths are in the unit of the joints, and the speed is in thousands of that a second.
    """
    start, end = walk.strides[side].T
    seconds, other = end - start, 1 - side
    other_strike = first_between(walk.steps.strikes[other], start, end)
    off = first_between(walk.steps.offs[side], start, end)
    # In a run the other foot has left before this one lands, and the two never share the ground.
    other_off = first_between(walk.steps.offs[other], other_strike - seconds, other_strike)
    both_down = np.maximum(other_off - start, 0) + np.maximum(off - other_strike, 0)

    heel, other_heel = (walk.foot(SIDES[i], *FOOT) * LEVEL for i in (side, other))
    first, last = walk.at(heel, walk.strides[side].T)
    stride, step = last - first, last - walk.at(other_heel, other_strike)
    travel = stride / seconds[:, None]
    flat = [_flat_velocity(walk, side, start, off - start, travel)]
    flat += [_flat_velocity(walk, other, other_strike, off - start, travel)]
    ground = _ground_velocity(known_mean(np.array(flat)), travel)
    stride -= ground * seconds[:, None]
    step -= ground * (end - other_strike)[:, None]

    stride_length = np.linalg.norm(stride, axis=1)
    progression = stride / np.where(stride_length > 0, stride_length, np.nan)[:, None]
    step_length = np.vecdot(step, progression)
    sideways = step - step_length[:, None] * progression
    outward = walk.at(walk.leftward, (start + end) / 2) * (-1 if side else 1)
    parameters = {
        "start": start,
        "stride_time": seconds,
        "step_time": end - other_strike,
        "cadence": 2 * 60 / seconds,
        "speed": stride_length / seconds / _MM_A_METRE,
        "stride_length": stride_length,
        "step_length": step_length,
        "step_width": np.linalg.norm(sideways, axis=1) * np.sign(np.vecdot(sideways, outward)),
        "stance": (off - start) / seconds,
        "double_support": both_down / seconds,
    }
    return parameters | dict.fromkeys(walk.unseen & parameters.keys(), start * np.nan)


def _flat_velocity(
    walk: Walk, side: int, strikes: Floats, stances: Floats, travel: Floats
) -> Floats:
    """Return the level velocity (strides, 3) of a foot while it lies flat after each strike.

    A foot that rolls goes along with the body, so it is flat where it falls behind the fastest.
    `travel` (strides, 3) is the walker's mean velocity.
    """
    times = strikes[:, None, None] + stances[:, None, None] * _QUARTERS
    places = walk.at(walk.soles[side], times)
    velocity = (places[:, :, 1] - places[:, :, 0]) / (times[..., 1:] - times[..., :1])
    falling_behind = known_mean(np.linalg.norm(velocity - travel[:, None], axis=-1))
    return velocity[:, np.fmax(falling_behind, 0).argmax()]


def _ground_velocity(flat: Floats, travel: Floats) -> Floats:
    """Return how the ground moves in the recording: as a belt, or under a sensor that follows.

    `flat` is the velocity (strides, 3) of the feet that stand on it, and `travel` the walker's.
    """
    over_ground, in_room, speeds = np.linalg.norm([travel - flat, travel, flat], axis=-1)
    if known_median(in_room) > _FIXED_GROUND * known_median(over_ground):
        return np.zeros_like(flat)
    # A belt is steadier than any one foot shows it, whose noise would pass for variability.
    known = np.nan_to_num(speeds, nan=known_median(speeds))
    steadied = running_median(known, _NEARBY_STRIDES, "reflect")
    return flat * (steadied / np.where(speeds > 0, speeds, np.nan))[:, None]
