"""Which way is up, forward and left, as a walker's body shows it."""

from collections.abc import Sequence

import numpy as np

from gaitstyle.core.body.postures import centered
from gaitstyle.core.errors import InputError
from gaitstyle.core.skeleton import opposite
from gaitstyle.core.types import Bools, Floats, Ints

# Heights above the floor as shares of stature, after Drillis and Contini (1966). Arms are left
# out, because an acted style may hold them anywhere.
_HEIGHTS = {
    "ankle": 0.04,
    "knee": 0.29,
    "hip": 0.53,
    "pelvis": 0.53,
    "shoulder": 0.82,
    "neck": 0.82,
    "head": 0.94,
}
_LEG = ("hip", "knee", "ankle")
# The rest leave room around 1,100 real walks, among them acted styles, limps and runs.
_UPRIGHT_SHARE = 0.7  # of a posture's variance that the heights explain; real: 0.74 or more
_MOST_LEAN = np.radians(35)  # real: up to 27 degrees
_MOST_VEER = np.radians(25)  # of the legs' swing from the forward axis; real: up to 21 degrees
_CLEAR_SWING = 0.05  # in statures
_CLEAR_WIDTH = 0.08  # from the right joints to the left ones, in statures; usually 0.12 or more
_WIDE_BEYOND_NOISE = 0.12  # A depth camera's noise gives up to 0.11 along the path.
_SIDEWAYS = np.radians(20)  # between the legs' swing and that width
# The middle of the knees' range, ahead of their legs and in statures, is mostly 0.02 to 0.15.
_KNEES_BACKWARD = -0.025  # It takes this to overrule the standard axes.
_ONE_WALKERS_DOUBT = 0.01  # Stiff legs reach -0.007.


def long_axes(postures: Floats, names: Sequence[str]) -> tuple[Floats, Bools]:
    """Regress each posture on the joints' usual heights.

    Return the slope, which points up and is as long as the walker is tall, and whether the fit is
    that of a body.
    """
    heights = np.array([_HEIGHTS.get(name.rpartition("_")[2], np.nan) for name in names])
    if len(set(heights[~np.isnan(heights)])) < 3:  # A line fits any two heights.
        return np.zeros_like(postures[:, 0]), np.zeros(len(postures), dtype=bool)
    points, seen = centered(np.where(np.isnan(heights)[:, None], np.nan, postures))
    levels = centered(np.where(seen, heights, np.nan)[..., None])[0][..., 0]
    spread = np.vecdot(levels, levels)
    up = (levels[:, None] @ points)[:, 0] / np.where(spread, spread, 1)[:, None]
    total = np.einsum("njd,njd->n", points, points)
    return up, np.vecdot(up, up) * spread > _UPRIGHT_SHARE * total


def turns_to_standard(
    positions: Floats,
    postures: Floats,
    names: Sequence[str],
    up: Floats,
    is_body: Bools,
    rows: Ints,
) -> Floats | None:
    """Return the matrices that take each walker to the standard axes; None if all are on them."""
    n_walkers, n_dims = up.shape
    if n_dims == 2:  # Any other tilt may be the camera's.
        downward = is_body & (-up[:, 1] > np.abs(up[:, 0]))
        flip = np.diag([1.0, -1.0])
        return np.where(downward[:, None, None], flip, np.eye(2)) if downward.any() else None
    if not is_body.any():
        return None
    turns = np.tile(np.eye(3), (n_walkers, 1, 1))
    bodies = slice(None) if is_body.all() else is_body
    turns[bodies] = _body_axes(positions[bodies], postures[bodies], names, up[bodies], rows[bodies])
    return None if (turns == np.eye(3)).all() else turns


def _body_axes(
    positions: Floats, postures: Floats, names: Sequence[str], up: Floats, rows: Ints
) -> Floats:
    """Return each 3-D walker's forward, left and up, as the rows of a matrix."""
    statures = np.linalg.norm(up, axis=1, keepdims=True)
    vertical = _vertical(postures, names, up, rows)
    level = np.eye(3)[(np.abs(vertical).argmax(axis=1)[:, None] + [1, 2]) % 3]
    left = _leftward(positions, postures, names, level / statures[..., None])
    left = (left[:, None] @ level)[:, 0]
    axes = np.stack([np.cross(left, vertical), left, vertical], axis=1)

    # Knees bend forward, which shows left-handed axes. One walker's may be stiff, overstretched or
    # badly tracked, so the walkers decide together, and few need more evidence than many: knees
    # that bend far backward, or steps that go backward too.
    bends = _knee_bends(positions, names, axes[:, 0] / statures)
    standard = (axes == np.eye(3)).all(axis=(1, 2))
    for group, with_steps, least, doubt in (
        (standard, -_ONE_WALKERS_DOUBT, _KNEES_BACKWARD, -_KNEES_BACKWARD),
        (~standard, 0, 0, _ONE_WALKERS_DOUBT),
    ):
        known = group & ~np.isnan(bends)
        if known.any() and (bend := np.median(bends[known])) < with_steps:
            is_far = bend < least - doubt / known.sum()
            if is_far or _steps_backward(positions[known], names, axes[known]):
                axes[group, 0] *= -1
    return axes


def _vertical(postures: Floats, names: Sequence[str], up: Floats, rows: Ints) -> Floats:
    """Return the axis along which each walker stands, or a stooped walker's legs do."""
    if (tilted := _is_tilted(up)).any():
        legs = [i for i, name in enumerate(names) if name.endswith(_LEG)]
        of_legs = long_axes(postures[:, legs], [names[i] for i in legs])[0] if legs else up
        up = np.where(tilted[:, None], of_legs, up)
        if (tilted := _is_tilted(up)).any():
            raise InputError(
                f"Sample {rows[tilted][0]} stands along none of its axes. Pass its Recording "
                "through GaitPreprocessor, which turns a walker upright."
            )
    return np.eye(3)[np.abs(up).argmax(axis=1)] * np.sign(up)


def _is_tilted(up: Floats) -> Bools:
    return np.abs(up).max(axis=1) <= np.cos(_MOST_LEAN) * np.linalg.norm(up, axis=1)


def _leftward(positions: Floats, postures: Floats, names: Sequence[str], level: Floats) -> Floats:
    """Return each walker's left (walkers, 2), on its two `level` axes (walkers, 2, 3).

    Level directions are complex numbers here. Squared, a direction agrees with its reverse.
    """
    pairs = [name for name in names if name.startswith("left_") and opposite(name) in names]

    lefts, rights = ([names.index(side(name)) for name in pairs] for side in (str, opposite))
    widths = np.nansum(postures[:, lefts] - postures[:, rights], axis=1, keepdims=True)
    width = (widths @ level.mT).view(complex)[:, 0, 0] / max(len(pairs), 1)

    # The walker heads where the limbs swing most: the principal axis of left less right.
    swung = np.full(len(level), np.nan, complex)
    for name in ("left_ankle", "left_knee", "left_wrist"):
        if name in pairs and (unseen := np.isnan(swung)).any():
            apart = positions[:, :, names.index(name)] - positions[:, :, rights[pairs.index(name)]]
            swing = (apart @ level.mT).view(complex)[..., 0]
            swung[unseen] = (np.mean(swing * swing, axis=1) - swing.mean(axis=1) ** 2)[unseen]
    least = np.where(level[:, 0, 0], _WIDE_BEYOND_NOISE, 0)  # to overrule a heading along x
    faces_second = np.abs(width.real) > np.maximum(np.abs(width.imag), least)
    is_clear = np.abs(swung) > _CLEAR_SWING**2
    heading = np.where(is_clear, np.angle(swung), np.pi * faces_second) / 2

    left = np.stack([-np.sin(heading), np.cos(heading)], axis=1)
    along_an_axis = np.abs(left).max(axis=1, keepdims=True) > np.cos(_MOST_VEER)
    left = np.where(along_an_axis, np.rint(left), left)
    leftness = left[:, 0] * width.real + left[:, 1] * width.imag
    left[leftness < 0] *= -1
    # Somebody who steps sideways may have x along either the steps or the gaze.
    is_sideways = np.abs(leftness) < np.sin(_SIDEWAYS) * np.abs(width)
    left[is_sideways & (np.abs(width) > _CLEAR_WIDTH)] = 0, 1
    return left


def _knee_bends(positions: Floats, names: Sequence[str], forward: Floats) -> Floats:
    """Return the middle of the range over which the knees lie ahead of their legs; NaN if unseen.

    Unlike the mean, it stays ahead for a knee that is overstretched in stance and bent in swing.
    """
    joints = [f"{side}_{part}" for part in _LEG for side in ("left", "right")]
    if not set(joints) <= set(names):
        return np.full(len(positions), np.nan)
    ahead = (positions @ forward[:, None, :, None])[:, :, list(map(names.index, joints)), 0]
    bends = ahead[..., 2:4] - (ahead[..., :2] + ahead[..., 4:]) / 2
    return (np.fmax.reduce(bends, axis=(1, 2)) + np.fmin.reduce(bends, axis=(1, 2))) / 2


def _steps_backward(positions: Floats, names: Sequence[str], axes: Floats) -> bool:
    """Say whether, for most walkers, the higher foot moves backward past the lower one."""
    left, right = (positions[:, :, names.index(f"{side}_ankle")] for side in ("left", "right"))
    apart = (left - right) @ axes.mT
    advance = np.roll(apart[..., 0], -1, axis=1) - np.roll(apart[..., 0], 1, axis=1)
    return bool(np.mean(np.vecdot(advance, apart[..., 2]) < 0) > 0.5)
