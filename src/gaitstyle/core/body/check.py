"""The check of axes, origin and size against the body, for the cycles that enter a model.

An array does not say which way is up or what its unit is, but a walker does. Functions that only
draw or transform cycles must not call this: a stimulus may be inverted or scrambled on purpose.
"""

import numpy as np

from gaitstyle.core.body.axes import long_axes, turns_to_standard
from gaitstyle.core.body.origin import probe_shifts, training_shifts
from gaitstyle.core.body.postures import body_size, centered, mean_postures
from gaitstyle.core.errors import InputError
from gaitstyle.core.gate import Batch
from gaitstyle.core.types import Bools, Floats, Ints

_HUMAN_STATURES = (400.0, 3000.0)  # mm
_SIZE_RATIOS = (1 / 3, 2.5)  # of two bodies in one unit; a toddler is under half an adult
_STATURES_IN_TIBIAS = (2.8, 6.0)
_LEAST_IN_TIBIAS = 0.55  # In that unit all are of one size, and a walker in metres is under half.
_FROM_ABOVE = 0.2  # the least share of its size that a steep view leaves of a body
_ARRAY_SLACK = 100  # an array that shows no body may hold any signals, of unequal sizes
_MOST_SIZE_RATIO = 5  # of a tall adult to a toddler, with room to spare
_FEWEST_FOR_A_SHAPE = 6  # joints; fewer match by chance
_SAME_SHAPE = 0.9  # the correlation of two postures, at their best turn
_MOST_TURN = np.radians(45)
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
    settles, and leaves alone data that show no body, such as noise or centred cycles.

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
    postures = mean_postures(positions)
    up, is_body = long_axes(postures, names)

    turns = turns_to_standard(positions, postures, names, up, is_body, rows)
    if turns is not None and reference is not None:  # A model may have learned on other axes.
        long_axis = long_axes(usual[None], names)
        learned = turns_to_standard(reference[None], usual[None], names, *long_axis, rows)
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
        ratios = sizes / np.where(expected, expected, np.nan)
        factors = _unit_factors(batch, ratios, usual, is_body, rows)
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

    if reference is None:
        shifts = training_shifts(postures, sizes, names, is_body)
    else:
        shifts = probe_shifts(postures, sizes, names, usual)
        if not is_body.all() and not long_axes(usual[None], names)[1][0]:
            shifts[~is_body] = 0  # Neither it nor the model shows where a body belongs.
    if shifts.any():
        positions = positions - shifts[:, None, None]
    return batch._replace(positions=positions)


def _check_alike(postures: Floats, other: Floats, same_size: bool, rows: Ints) -> None:
    """Refuse a posture of the `other`'s shape, but on other axes or in another unit.

    This needs no names, but it cannot tell which of the two is right.
    """
    points, target = centered(postures)[0], centered(other)[0]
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


def _unit_factors(
    batch: Batch, ratios: Floats, usual: Floats, is_body: Bools, rows: Ints
) -> Floats:
    """Return what takes walkers of these size `ratios` to the model's unit; refuse if unknown."""
    least = _SIZE_RATIOS[0] * np.where(is_body | (batch.positions.shape[3] == 3), 1, _FROM_ABOVE)
    if batch.unit is None and usual.shape[1] == 3:
        stature = np.linalg.norm(long_axes(usual[None], batch.names)[0])
        if _STATURES_IN_TIBIAS[0] < stature < _STATURES_IN_TIBIAS[1]:
            least = np.where(is_body, _LEAST_IN_TIBIAS, least)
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
