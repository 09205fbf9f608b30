"""How a pose weights the terms of a fit's cost, with the derivatives that Newton's method needs.

The weights are products of sines and cosines of the pose's angles θ, so they are Fourier series::

    c(θ) = Re Σ_m z_m exp(i m·θ),    with whole frequencies m from -2 to 2

A derivative by θ_u multiplies z_m by i m_u. So one table holds all derivatives, and one matrix
product evaluates them for many poses.
"""

from functools import cache
from itertools import product
from typing import NamedTuple

import numpy as np

from gaitstyle.core import Floats, fourier_basis
from gaitstyle.eigenwalker import pose
from gaitstyle.eigenwalker.pose import AZIMUTH, ELEVATION, N_POSE, PHASE, ROLL
from gaitstyle.eigenwalker.prior import AXIS_PAIRS

_FREQUENCIES = range(-2, 3)
_ROUNDING = 1e-9


def model_weights(poses: Floats, n_dims: int) -> Floats:
    """Return the entries of CᵀC, (n, 6), which weight :attr:`Prior.products`."""
    cameras = pose.cameras(poses, n_dims)
    return (cameras.mT @ cameras)[:, *AXIS_PAIRS]


def image_weights(poses: Floats, n_dims: int, any_phase: bool) -> Floats:
    """Return the entries of the rolled C, and with `any_phase` those times each term of Eq. 1."""
    cameras = pose.cameras(poses, n_dims)
    if n_dims == 2:
        cameras = pose.rotation(poses[:, ROLL]) @ cameras
    terms = fourier_basis(poses[:, PHASE] / (2 * np.pi), n_harmonics=2 if any_phase else 0)
    return (terms[:, :, None, None] * cameras[:, None]).reshape(len(poses), -1)


class WeightSeries(NamedTuple):
    """The weights and their derivatives as sums of cosines."""

    frequencies: Floats  # (5, cosines)
    offsets: Floats  # (cosines,)
    amplitudes: Floats  # (cosines, derivatives, weights)

    def at(self, poses: Floats) -> tuple[Floats, Floats]:
        """Return the model's and the image's weights, each (n, 1 + angles + angles², weights).

        The middle axis holds the value, the first derivatives and the second ones.
        """
        cosines = np.cos(poses @ self.frequencies + self.offsets, dtype=self.amplitudes.dtype)
        weights = cosines @ self.amplitudes.reshape(len(self.offsets), -1)
        weights = weights.reshape(len(poses), *self.amplitudes.shape[1:])
        return weights[..., : len(AXIS_PAIRS[0])], weights[..., len(AXIS_PAIRS[0]) :]


@cache
def weight_series(n_dims: int, angles: tuple[int, ...], dtype: np.dtype) -> WeightSeries:
    """Return the series for walkers of `n_dims`, with derivatives by the unknown `angles`."""
    varied = {*angles, AZIMUTH, ELEVATION} if n_dims == 2 else angles
    m = np.array(
        list(product(*(_FREQUENCIES if part in varied else [0] for part in range(N_POSE))))
    )
    poses = 2 * np.pi * m / len(_FREQUENCIES)  # as many samples as there are coefficients
    samples = model_weights(poses, n_dims), image_weights(poses, n_dims, PHASE in angles)
    z = np.exp(-1j * m @ poses.T) @ np.hstack(samples) / len(poses)

    middle = len(m) // 2  # where m is 0; the terms before it are the conjugates of those after it
    z[middle + 1 :] *= 2
    z[:middle] = 0
    present = np.abs(z).max(axis=1) > _ROUNDING
    m, z = m[present], z[present]

    first = 1j * m[:, list(angles)]
    second = (first[:, :, None] * first[:, None]).reshape(len(m), -1)
    table = np.hstack([np.ones((len(m), 1)), first, second])[:, :, None] * z[:, None]
    # Re(z exp(iφ)) = Re z cos φ + Im z cos(φ + π/2)
    offsets = np.repeat([0, np.pi / 2], len(m))
    return WeightSeries(
        np.tile(m.T, 2).astype(float),
        offsets,
        np.concatenate([table.real, table.imag]).astype(dtype),
    )
