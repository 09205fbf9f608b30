"""How far walkers stand off the origin, judged by the pelvis, or without one by the hips."""

from collections.abc import Sequence

import numpy as np

from gaitstyle.core.types import Bools, Floats

_HIPS = ("left_hip", "right_hip")
# Distances of the pelvis or the hips from their place, in body sizes.
_ROUNDING = 1e-6
_AS_PREPROCESSED = 0.01  # real: up to 0.009
_AT_ORIGIN = 0.05
_HIPS_VARY = 0.15  # about the pelvis, within one lab; real: up to 0.12
_MOST_SHIFT = 0.5  # where that place is known only roughly
# How far a camera moves a point, by its x and y: it may change sides, and a steep view lowers it.
_IN_ANOTHER_VIEW = (2.0, 0.3)


def training_shifts(
    postures: Floats, sizes: Floats, names: Sequence[str], is_body: Bools
) -> Floats:
    """Return how far each walker must move back to stand at the origin; 0 if all do."""
    both = _indices(names, _HIPS)
    hips = postures[:, both].sum(axis=1) / (len(both) or np.nan)
    far_off = np.linalg.norm(hips, axis=1) > _MOST_SHIFT * sizes
    if "pelvis" in names:
        shifts = postures[:, names.index("pelvis")]
        astray = np.linalg.norm(shifts, axis=1) > _AT_ORIGIN * sizes
    else:
        shifts, astray = hips, far_off
        if len(both) == 2 and (known := is_body & ~np.isnan(hips[:, 0])).any():
            # The median of two equal groups would lie between them, and halve their distance.
            typical = np.quantile(hips[known], 0.5, axis=0, method="lower")
            scatter = np.linalg.norm(hips - typical, axis=1)
            astray = astray | (scatter > _HIPS_VARY * sizes)
    unseen = np.isnan(shifts[:, 0])
    # All are moved alike, a deep crouch too, or a model could tell which ones were.
    moves = np.where(unseen, is_body & far_off, (is_body & astray).any())
    return np.where(moves[:, None], np.where(unseen[:, None], hips, shifts), 0)


def probe_shifts(postures: Floats, sizes: Floats, names: Sequence[str], usual: Floats) -> Floats:
    """Return how far each walker must move back to stand where the `usual` posture does."""
    anchor = _indices(names, ("pelvis",)) or _indices(names, _HIPS)
    offsets = postures[:, anchor] - usual[anchor]
    if (np.linalg.norm(offsets, axis=2) < _AS_PREPROCESSED * sizes[:, None]).all():
        return np.zeros_like(postures[:, 0])  # the usual case, at a fifth of the cost
    shifts, distances = _middle(offsets), np.linalg.norm(_middle(usual[anchor])) / sizes
    limits = np.where(distances < _ROUNDING, _AS_PREPROCESSED, _AT_ORIGIN)  # as training had them
    is_pelvis = "pelvis" in names
    by_hips = np.isnan(shifts[:, 0]) | (distances > (_AT_ORIGIN if is_pelvis else _ROUNDING))
    if by_hips.any():
        hips = _indices(names, _HIPS)
        offsets = postures[:, hips] - usual[hips]
        shifts = np.where(np.isnan(shifts), _middle(offsets), shifts)
        place = np.abs(_middle(postures[:, hips] - offsets)) / sizes[:, None]
        leeway = _HIPS_VARY + (place @ _IN_ANOTHER_VIEW if postures.shape[2] == 2 else 0)
        # A saved model may have its origin on the floor, and read a body's height from the hips.
        leeway = np.where(np.linalg.norm(place, axis=1) < _MOST_SHIFT, leeway, _MOST_SHIFT)
        limits = np.where(by_hips, leeway, limits)
    moves = np.linalg.norm(shifts, axis=1) > limits * sizes
    return np.where(moves[:, None], shifts, 0)


def _indices(names: Sequence[str], joints: Sequence[str]) -> list[int]:
    return [i for i, name in enumerate(names) if name in joints]


def _middle(points: Floats) -> Floats:
    """Return the mean of the seen `points` (..., points, dims); NaN if none is."""
    n_seen = (~np.isnan(points)).sum(axis=-2)
    return np.nansum(points, axis=-2) / np.where(n_seen, n_seen, np.nan)
