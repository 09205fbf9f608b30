"""The usual walker and how walkers differ from it: the prior of the fit to a track.

The mean and the leading components come from the CMU motion capture database and from Schreiber
and Moissenet (2019), with each walk and its mirror image; ``benchmarks/pretrain.py``
rebuilds them. The prior is wide on purpose: it fills in what a clip hides, and yields to the rest.
"""

from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from gaitstyle.core import FOOT_JOINTS, JOINTS, Floats, Ints, opposite

#: Lengths of the usual walker, in mm.
LEG, STRIDE_LENGTH = 830.0, 1350.0
FILE = Path(__file__).with_name("usual_walker.npy")

_NAMES = (*JOINTS, *FOOT_JOINTS)
# Beyond the components, each of the five postures of a joint may differ by so many mm, plus a share
# of its swing: much on both sides alike, since each tracker has its own joints; less on one side.
_BOTH_SIDES, _BOTH_SIDES_SHARE = (35, 10, 10, 5, 5), 0.2
_ONE_SIDE, _ONE_SIDE_SHARE = (20, 10, 10, 6, 6), 0.08
_SIZE_ERROR = 0.001
_LOOSE_HEAD = 2  # times as much, since it may be a nose, the ears or the crown


class Prior(NamedTuple):
    """A Gaussian over the walkers of shape (5, joints, 3), raveled."""

    mean: Floats
    precision: Floats


def opposites(names: tuple[str, ...]) -> Ints:
    """Return the index of each joint's other side, or its own if `names` has none."""
    return np.array([names.index(opposite(n) if opposite(n) in names else n) for n in names])


@lru_cache(maxsize=8)
def usual_walker(names: tuple[str, ...]) -> Prior:
    """Return the prior over walkers with these joints."""
    stored = np.load(FILE).astype(float)
    mean, components = stored[0], stored[1:].reshape(len(stored) - 1, -1)

    # The mirror image has the sides exchanged and y reversed, and is half a stride later.
    index = np.arange(mean.size).reshape(mean.shape)
    signs = np.ones(mean.shape) * [1, -1, 1] * np.array([1, -1, -1, 1, 1])[:, None, None]
    same = np.eye(mean.size)
    mirror = same[index[:, opposites(_NAMES)].ravel()] * signs.ravel()

    swing = np.zeros(mean.shape)
    swing[1:3], swing[3:] = np.hypot(*mean[1:3]), np.hypot(*mean[3:])
    both = np.reshape(_BOTH_SIDES, (-1, 1, 1)) + _BOTH_SIDES_SHARE * swing
    one = np.reshape(_ONE_SIDE, (-1, 1, 1)) + _ONE_SIDE_SHARE * swing
    both[0, _NAMES.index("head")] *= _LOOSE_HEAD
    covariance = components.T @ components
    covariance += (same + mirror) * both.ravel() ** 2 + (same - mirror) * one.ravel() ** 2

    joints = [_NAMES.index(name) for name in names]
    kept = index[:, joints].ravel()
    precision = np.linalg.inv(covariance[np.ix_(kept, kept)])
    size = _size_gauge(mean[:, joints], names)
    return Prior(mean[:, joints], precision + np.outer(size, size) / _SIZE_ERROR**2)


def _size_gauge(mean: Floats, names: tuple[str, ...]) -> Floats:
    """Return the weights that measure a walker's size: 1 if trunk and legs are as tall as usual.

    An image shows no size. Left free, a walker would shrink, and its oddities with it.
    """
    counted = [not name.endswith(("head", "elbow", "wrist")) for name in names]
    heights = mean[0, counted, 2] - mean[0, counted, 2].mean()
    weights = np.zeros(mean.shape)
    weights[0, counted, 2] = heights / (heights @ heights)
    return weights.ravel()
