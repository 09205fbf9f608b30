"""Which way is up and which way the walker faces, whatever axes a file declares."""

import numpy as np
from numpy.typing import ArrayLike

from gaitstyle.core import Floats, NoGaitError, Recording, one_blas_thread
from gaitstyle.preprocessing.limbs import SIDES, foot_columns, foot_point
from gaitstyle.preprocessing.signals.filters import smooth
from gaitstyle.preprocessing.strides.vertical import find_vertical
from gaitstyle.preprocessing.vectors import (
    TINY,
    across,
    along,
    cross,
    direction,
    length,
    or_zero,
    steps,
    typical,
)

_AXIS_SECONDS = 0.7  # short enough to follow a turn
_FACING_SECONDS = 1.5  # a whole stride, so that its halves balance
_SPEED_WEIGHT, _TOE_WEIGHT = 1 / 8, 1 / 2  # as cues to the front, where a knee's bend weighs 1


@one_blas_thread()
def orient(joints: Recording) -> Recording:
    """Turn a recording upright and forward, without bending its path.

    In 3-D, z becomes the vertical and x the heading in which the walker takes the most steps:
    Davis and Gao's walks were "rotated to face the forward direction". In 2-D the image keeps its
    tilt, and y is made to point up.

    Parameters
    ----------
    joints : Recording
        As :func:`map_joints` gives them.

    Returns
    -------
    Recording

    Examples
    --------
    >>> walk = gs.synthesis.unroll(gs.datasets.make_walkers(1).cycles[0], 4, 100)  # simulated
    >>> y_up = walk.replace(positions=walk.positions[..., [1, 2, 0]])
    >>> pelvis = gs.preprocessing.orient(y_up).point("pelvis")
    >>> print("It travels along", "xyz"[np.argmax(pelvis[-1] - pelvis[0])])
    It travels along x
    """
    upright, _ = stand_upright(joints)
    if joints.n_dims == 2:
        return upright
    legs = feet(upright)
    facing, stepping = heading(upright, legs), _stepping_speed(legs)
    main = main_axis((facing.T * stepping) @ facing)
    x, y, _ = main if stepping @ facing @ main >= 0 else -main
    return _in_axes(upright, [[x, y, 0], [-y, x, 0], [0, 0, 1]])


def main_axis(scatter: Floats) -> Floats:
    """Return the eigenvector of each `scatter` matrix (..., 3, 3) with the largest eigenvalue."""
    return np.linalg.eigh(scatter)[1][..., -1]


def feet(joints: Recording) -> Floats:
    """Return the left and right foot relative to the pelvis, of shape (frames, 2, dims)."""
    return joints.positions[:, foot_columns(joints.names)] - joints.point("pelvis")[:, None]


def stand_upright(joints: Recording) -> tuple[Recording, Floats]:
    """Turn a recording so that its last axis points up; also return the new axes, as rows."""
    ankles = legs = feet(joints)
    stepping = _stepping_speed(legs)
    if {"left_ankle", "right_ankle"} <= set(joints.names):  # heels trail far behind the pelvis
        columns = [joints.names.index(f"{side}_ankle") for side in SIDES]
        ankles = joints.positions[:, columns] - joints.point("pelvis")[:, None]
        ankles = np.where(np.isnan(ankles), legs, ankles)
    up: Floats = -(stepping @ or_zero(direction(ankles[:, 0] + ankles[:, 1])))
    if not length(up) > 0:
        raise NoGaitError("no gait: the feet never move while they and the pelvis are seen.")
    if joints.n_dims == 2:
        axes = _image_axes(up)
    else:
        axes = _axes_around(find_vertical(joints, ankles, direction(up), stepping / stepping.sum()))
    return _in_axes(joints, axes), axes


def _image_axes(up: Floats) -> Floats:
    """Return image right and image up, as rows, given a rough vector `up` along the body.

    The image keeps its tilt. Its rows count downward, also in one that lies on its side.
    """
    x, y = np.sign(up)
    return np.array([[1, 0], [0, y]] if abs(up[1]) >= abs(up[0]) else [[0, x], [x, 0]])


def _axes_around(up: Floats) -> Floats:
    """Return right-handed axes, as rows, of which the last is `up`."""
    most_level_axis = np.eye(3)[np.argmin(np.abs(up))]
    level = direction(across(most_level_axis, up))
    return np.array([level, cross(up, level), up])


def heading(joints: Recording, legs: Floats) -> Floats:
    """Return the direction (frames, 3) that an upright walker faces; its :func:`feet` swing so."""
    velocity = steps(legs)
    swing = or_zero(velocity[:, 0] - velocity[:, 1])
    x, y = swing[:, :2].T / np.sqrt(np.maximum(length(swing), TINY))  # jumps weigh less
    # Doubled angles, in which forward and backward swings agree.
    doubled = np.column_stack([x * x - y * y, 2 * x * y])
    cos, sin = smooth(doubled, _AXIS_SECONDS * joints.rate).T
    angle = np.arctan2(sin, cos) / 2
    axis = np.column_stack([np.cos(angle), np.sin(angle), np.zeros_like(angle)])
    cues = _speed_cue(velocity) + _limb_cue(joints) / max(typical(length(legs)), TINY)
    return along(axis, smooth(cues, _FACING_SECONDS * joints.rate))


def _speed_cue(velocity: Floats) -> Floats:
    """Point forward (frames, 3), since a foot swings forward faster than it is carried back."""
    speed = length(velocity)[..., None]
    n_known = max(np.count_nonzero(~np.isnan(speed)), 1)
    mean_square = or_zero(speed**2).sum() / n_known + TINY
    weighted = or_zero(velocity * speed)
    return _SPEED_WEIGHT * (weighted[:, 0] + weighted[:, 1]) / mean_square


def _limb_cue(joints: Recording) -> Floats:
    """Point forward (frames, 3) as knees and toes do, whichever side is labelled left."""
    cue = np.zeros((joints.n_frames, 3))
    for side in SIDES:
        hip, knee, ankle, toe = (f"{side}_{part}" for part in ("hip", "knee", "ankle", "toe"))
        if {hip, knee, ankle} <= set(joints.names):
            cue += or_zero(joints.point(knee) - (joints.point(hip) + joints.point(ankle)) / 2)
        if toe in joints.names:
            rear = foot_point(joints.names, side) or toe
            cue += _TOE_WEIGHT * or_zero(joints.point(toe) - joints.point(rear))
    return cue


def _stepping_speed(legs: Floats) -> Floats:
    """Return how fast the feet pass each other: a weight a frame that leaves standing out."""
    return or_zero(length(steps(legs[:, 0] - legs[:, 1])))


def _in_axes(joints: Recording, axes: ArrayLike) -> Recording:
    """Express a recording in new axes, given as the rows of a matrix."""
    turned = joints.positions.reshape(-1, joints.n_dims) @ np.transpose(axes)
    return joints.replace(positions=turned.reshape(joints.positions.shape))
