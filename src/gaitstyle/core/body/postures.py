"""Sums over the joints of a posture. A joint that was not seen is NaN."""

import numpy as np

from gaitstyle.core.types import Floats


def body_size(postures: Floats) -> Floats:
    """Return the root-mean-square distance of the joints (..., joints, dims) from their centre."""
    deviations, weights = centered(postures)
    return np.sqrt(np.einsum("...jd,...jd->...", deviations, deviations) / weights.sum(axis=-1))


def centered(postures: Floats) -> tuple[Floats, Floats]:
    """Return each joint's offset from the centre (0 if unseen), and 1 for each joint seen."""
    unseen = np.isnan(postures)
    seen = 1.0 - unseen[..., 0]
    filled = np.where(unseen, 0, postures)
    centre = seen[..., None, :] @ filled / np.maximum(seen.sum(axis=-1), 1)[..., None, None]
    return np.where(unseen, 0, filled - centre), seen


def mean_postures(positions: Floats) -> Floats:
    """Average walkers (walkers, frames, joints, dims) over their frames."""
    n_walkers, n_frames, *posture = positions.shape
    # As a product, which is several times faster than a mean over a middle axis.
    means = np.full(n_frames, 1 / n_frames) @ positions.reshape(n_walkers, n_frames, -1)
    return means.reshape(n_walkers, *posture)
