"""The check of axes, origin and size against the body, for the cycles that enter a model.

An array does not say which way is up or what its unit is, but a walker does. Functions that only
draw or transform cycles must not call this: a stimulus may be inverted or scrambled on purpose.
"""

from collections.abc import Sequence

import numpy as np

from gaitstyle.core.errors import InputError
from gaitstyle.core.gate import Batch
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
# The next five leave room around 1,100 real walks, among them acted styles, limps and runs.
_UPRIGHT_SHARE = 0.7  # of a posture's variance that the heights explain; real: 0.74 or more
_MOST_LEAN = np.radians(35)  # real: up to 27 degrees
_MOST_VEER = np.radians(25)  # of the legs' swing from the forward axis; real: up to 21 degrees
_CLEAR_SWING = 0.05  # in statures
_KNEES_BACKWARD = -0.025  # in statures; real: -0.02 to 0.19
_HUMAN_STATURES = (400.0, 3000.0)  # mm
_SIZE_RATIOS = (1 / 3, 2.5)  # of two bodies in one unit; a toddler is under half an adult
_FROM_ABOVE = 0.2  # the least share of its size that a steep view leaves of a body
_ARRAY_SLACK = 100  # an array that shows no body may hold any signals, of unequal sizes
_MOST_SIZE_RATIO = 5  # of a tall adult to a toddler, with room to spare
_FEWEST_FOR_A_SHAPE = 6  # joints; fewer match by chance
_SAME_SHAPE = 0.9  # the correlation of two postures, at their best turn
_MOST_TURN = np.radians(45)
# The next four are distances of the pelvis or the hips from their place, in body sizes.
_ROUNDING = 1e-6
_AS_PREPROCESSED = 0.01  # real: up to 0.009
_AT_ORIGIN = 0.05
_MOST_SHIFT = 0.5  # where that place is known only roughly
_HIPS = ("left_hip", "right_hip")
_MM_PER_METRE = 1000.0


def check_body(
    batch: Batch,
    reference: Floats | None = None,
    rows: Ints | None = None,
    *,
    one_unit: bool = False,
) -> Batch:
    """Return `batch` on a model's axes and at its origin, or refuse a walker of another size.

    Call it in ``fit`` without a `reference`, and on later cycles with one. It mends what the body
    settles, and leaves alone what is no upright body, such as noise or centred data.

    - Axes: a 3-D walker with y up, another heading or left-handed axes is turned to x forward,
      y left and z up. An image whose y points down is flipped.
    - Origin: hips that are off the origin, or off those of `reference`, are moved there.
    - Size: without a `reference`, 3-D "mm" that no human fits becomes the unit None. With one,
      metres become mm, and any other size that is far from its own is refused. Pixels have no
      size to check.

    Parameters
    ----------
    batch : Batch
        From :func:`stack_cycles`. Joints that were not seen are NaN.
    reference : ndarray of shape (frames, joints, dims), optional
        The model's mean walker, with the joints, dimensions and unit of `batch`.
    rows : ndarray of int, optional
        The numbers by which errors name the samples.
    one_unit : bool
        Whether walkers of unknown unit must share it, because the model does not fit their scale.

    Returns
    -------
    Batch
        With new positions if any were mended; the given ones are never written to.
    """
    rows = np.arange(len(batch.positions)) if rows is None else rows
    positions, names = batch.positions, batch.names
    typical = positions.mean(axis=0) if reference is None else reference
    usual = typical.mean(axis=0)
    # The joints of a body lie further apart than they move; those of centred data do not.
    if usual.var(axis=0).sum() <= np.square(typical - usual).sum(axis=2).mean():
        return batch
    postures = _mean_postures(positions)
    up, is_body = _long_axes(postures, names)

    turns = _turns(positions, names, up, is_body, rows)
    if turns is not None and reference is not None:  # A model may have learned on other axes.
        long_axis = _long_axes(_mean_postures(reference[None]), names)
        learned = _turns(reference[None], names, *long_axis, rows)
        turns = turns if learned is None else learned.mT @ turns
    if turns is not None:
        positions, postures = positions @ turns.mT[:, None], postures @ turns.mT
    if not up.any() and len(names) >= _FEWEST_FOR_A_SHAPE:  # The names give no heights.
        other = postures[0] if reference is None else usual
        _check_alike(postures, other, one_unit and batch.unit != "px", rows)
    if batch.unit == "px":
        return batch._replace(positions=positions)

    sizes = body_size(postures)
    if reference is not None:
        expected = body_size(np.where(np.isnan(postures), np.nan, usual))
        factors = _unit_factors(batch, sizes / np.where(expected, expected, np.nan), is_body, rows)
        if (factors != 1).any():
            sizes, postures = sizes * factors, postures * factors[:, None, None]
            positions = positions * factors[:, None, None, None]
    elif (
        batch.unit == "mm"
        and positions.shape[3] == 3
        and not _in_millimetres(up[is_body], rows[is_body])
    ):
        batch = batch._replace(unit=None)
    if one_unit and reference is None and batch.unit is None and is_body.any():
        _check_alike(postures[is_body], postures[is_body][0], True, rows[is_body])

    shifts = _origin_shifts(postures, sizes, None if reference is None else usual, names, is_body)
    if shifts.any():
        positions = positions - shifts[:, None, None]
    return batch._replace(positions=positions)


def _origin_shifts(
    postures: Floats, sizes: Floats, usual: Floats | None, names: Sequence[str], is_body: Bools
) -> Floats:
    """Return how far each walker must move back to have its hips in place; 0 if they are."""
    if not is_body.any():
        return np.zeros_like(postures[:, 0])
    origin = ("pelvis",) if "pelvis" in names else _HIPS
    place = np.zeros(postures.shape[2]) if usual is None else _middle(usual, names, origin)
    shifts = _middle(postures, names, origin) - place
    unseen = np.isnan(shifts[:, 0])
    if unseen.any():  # Without a pelvis, the hips show a gross shift.
        shifts[unseen] = _middle(postures[unseen], names, _HIPS) - place
    # A saved model may have its origin on the floor, and read a body's height from the hips.
    distance, limit = np.linalg.norm(place) / sizes[is_body].max(), _MOST_SHIFT
    if usual is not None and distance < _ROUNDING:  # Training has put them all there.
        limit = _AS_PREPROCESSED
    elif "pelvis" in names and distance < _AT_ORIGIN:
        limit = _AT_ORIGIN
    limits = np.where(unseen, _MOST_SHIFT, limit) * sizes
    moves = is_body & (np.linalg.norm(shifts, axis=1) > limits)
    if usual is None and moves.any():  # All are moved alike, or a model could tell which ones were.
        moves |= is_body & ~unseen
    return np.where(moves[:, None], shifts, 0)


def _middle(postures: Floats, names: Sequence[str], joints: Sequence[str]) -> Floats:
    """Return the mean of those `joints` that are among the `names`; NaN if none is."""
    chosen = [i for i, name in enumerate(names) if name in joints]
    return postures[..., chosen, :].sum(axis=-2) / (len(chosen) or np.nan)


def _check_alike(postures: Floats, other: Floats, same_size: bool, rows: Ints) -> None:
    """Refuse a posture of the `other`'s shape, but on other axes or in another unit.

    This needs no names, but it cannot tell which of the two is right.
    """
    points, target = _centered(postures)[0], _centered(other)[0]
    lengths, length = np.linalg.norm(points, axis=(1, 2)), np.linalg.norm(target)
    products = points.mT @ target / (lengths * length + np.finfo(float).tiny)[:, None, None]
    as_given = np.trace(products, axis1=1, axis2=2)
    at_best_turn = np.linalg.svd(products, compute_uv=False).sum(axis=1)  # Procrustes
    is_turned = as_given < np.cos(_MOST_TURN) * at_best_turn
    is_resized = np.maximum(lengths, length) > _MOST_SIZE_RATIO * np.minimum(lengths, length)
    if (odd := (at_best_turn > _SAME_SHAPE) & (is_turned | same_size & is_resized)).any():
        cause = "on other axes" if is_turned[odd][0] else "in another unit"
        raise InputError(
            f"Sample {rows[odd][0]} is {cause} than the first or usual training walker. Bring all "
            "to one unit and one set of axes, as GaitPreprocessor does for recordings."
        )


def body_size(postures: Floats) -> Floats:
    """Return the root-mean-square distance of the joints (..., joints, dims) from their centre."""
    deviations, weights = _centered(postures)
    return np.sqrt(np.einsum("...jd,...jd->...", deviations, deviations) / weights.sum(axis=-1))


def _centered(postures: Floats) -> tuple[Floats, Floats]:
    """Return each joint's offset from the centre (0 if unseen), and 1 for each joint seen."""
    unseen = np.isnan(postures)
    seen = 1.0 - unseen[..., 0]
    filled = np.where(unseen, 0, postures)
    centre = seen[..., None, :] @ filled / np.maximum(seen.sum(axis=-1), 1)[..., None, None]
    return np.where(unseen, 0, filled - centre), seen


def _mean_postures(positions: Floats) -> Floats:
    n_walkers, n_frames, *posture = positions.shape
    # As a product, which is several times faster than a mean over a middle axis.
    means = np.full(n_frames, 1 / n_frames) @ positions.reshape(n_walkers, n_frames, -1)
    return means.reshape(n_walkers, *posture)


def _long_axes(postures: Floats, names: Sequence[str]) -> tuple[Floats, Bools]:
    """Regress each posture on the joints' usual heights.

    Return the slope, which points up and is as long as the walker is tall, and whether the fit is
    that of a body.
    """
    heights = np.array([_HEIGHTS.get(name.rpartition("_")[2], np.nan) for name in names])
    if len(set(heights[~np.isnan(heights)])) < 3:  # A line fits any two heights.
        return np.zeros_like(postures[:, 0]), np.zeros(len(postures), dtype=bool)
    points, seen = _centered(np.where(np.isnan(heights)[:, None], np.nan, postures))
    levels = _centered(np.where(seen, heights, np.nan)[..., None])[0][..., 0]
    spread = np.vecdot(levels, levels)
    up = (levels[:, None] @ points)[:, 0] / np.where(spread, spread, 1)[:, None]
    total = np.einsum("njd,njd->n", points, points)
    return up, np.vecdot(up, up) * spread > _UPRIGHT_SHARE * total


def _turns(
    positions: Floats, names: Sequence[str], up: Floats, is_body: Bools, rows: Ints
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
    turns[bodies] = _body_axes(positions[bodies], names, up[bodies], rows[bodies])
    return None if (turns == np.eye(3)).all() else turns


def _body_axes(positions: Floats, names: Sequence[str], up: Floats, rows: Ints) -> Floats:
    """Return each 3-D walker's forward, left and up, as the rows of a matrix."""
    statures = np.linalg.norm(up, axis=1, keepdims=True)
    nearest = np.abs(up).argmax(axis=1)
    vertical = np.eye(3)[nearest] * np.sign(up)
    if (tilted := np.vecdot(vertical, up / statures) < np.cos(_MOST_LEAN)).any():
        raise InputError(
            f"Sample {rows[tilted][0]} stands along none of its axes. Pass its Recording through "
            "GaitPreprocessor, which turns a walker upright."
        )
    first, second = np.eye(3)[(nearest + 1) % 3], np.eye(3)[(nearest + 2) % 3]
    pairs = [name for name in names if name.startswith("left_") and opposite(name) in names]
    lefts, rights = ([names.index(side(name)) for name in pairs] for side in (str, opposite))

    # The walker heads where the limbs swing most: the principal axis of left less right.
    limb = next((f"left_{n}" for n in ("ankle", "knee", "wrist") if f"left_{n}" in pairs), None)
    heading = np.zeros(len(up))
    if limb:
        apart = positions[:, :, names.index(limb)] - positions[:, :, names.index(opposite(limb))]
        level = apart @ (np.stack([first, second], axis=2) / statures[..., None])
        swing = level.view(complex)[..., 0]  # Squared, forward and backward swings agree.
        doubled = np.mean(swing * swing, axis=1) - swing.mean(axis=1) ** 2
        heading = np.where(np.abs(doubled) > _CLEAR_SWING**2, np.angle(doubled) / 2, 0)
    cos, sin = np.cos(heading)[:, None], np.sin(heading)[:, None]
    along_an_axis = np.maximum(np.abs(cos), np.abs(sin)) > np.cos(_MOST_VEER)
    cos, sin = np.where(along_an_axis, np.rint([cos, sin]), [cos, sin])

    postures = _mean_postures(positions)
    left = cos * second - sin * first
    widths = np.nansum(postures[:, lefts] - postures[:, rights], axis=1)
    left *= np.where(np.vecdot(left, widths) < 0, -1, 1)[:, None]
    axes = np.stack([np.cross(left, vertical), left, vertical], axis=1)

    # Knees bend forward, which shows left-handed axes. A tracker may bend one walker's knees the
    # wrong way, so the walkers decide together.
    legs = [[f"{side}_{part}" for side in ("left", "right")] for part in ("hip", "knee", "ankle")]
    if all(left_joint in pairs for left_joint, _ in legs):
        hip, knee, ankle = (postures[:, list(map(names.index, two))].mean(axis=1) for two in legs)
        bends = np.vecdot(knee - (hip + ankle) / 2, axes[:, 0] / statures)
        standard = (axes == np.eye(3)).all(axis=(1, 2))
        for group, least in ((standard, _KNEES_BACKWARD), (~standard, 0)):
            known = bends[group & ~np.isnan(bends)]
            if len(known) and np.median(known) < least:
                axes[group, 0] *= -1
    return axes


def _in_millimetres(up: Floats, rows: Ints) -> bool:
    """Say whether the walkers are of human size in mm; refuse a mix."""
    statures = np.linalg.norm(up, axis=1)
    human = (statures > _HUMAN_STATURES[0]) & (statures < _HUMAN_STATURES[1])
    if human.any() and not human.all():
        raise InputError(
            f"Sample {rows[~human][0]} is about {statures[~human][0]:.3g} tall, so it is not in mm "
            "as the others are. Bring all to one unit, as preprocessing.normalize_tibia does."
        )
    return bool(human.all())


def _unit_factors(batch: Batch, ratios: Floats, is_body: Bools, rows: Ints) -> Floats:
    """Return what takes walkers of these size `ratios` to the model's unit; refuse if unknown."""
    least = _SIZE_RATIOS[0] * np.where(is_body | (batch.positions.shape[3] == 3), 1, _FROM_ABOVE)
    in_metres = is_body & (batch.unit == "mm") & (ratios * _MM_PER_METRE < _SIZE_RATIOS[1])
    factors = np.where(in_metres, _MM_PER_METRE, 1.0)
    slack = np.where(batch.from_array & ~is_body, _ARRAY_SLACK, 1)
    too_small = ratios * factors < least / slack
    if (odd := too_small | (ratios * factors > _SIZE_RATIOS[1] * slack)).any():
        raise InputError(
            f"Sample {rows[odd][0]} is {ratios[odd][0]:.3g} times the size of the model's walkers, "
            "so it is not in their unit. Convert it; or make it a Cycle with unit=None ('px' for "
            "an image), and put preprocessing.TibiaNormalizer() before a style model."
        )
    return factors
