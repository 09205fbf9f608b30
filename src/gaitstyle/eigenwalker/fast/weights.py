"""How a pose weights the terms of a fit's cost, with the derivatives that Newton's method needs.

The weights are products of sines and cosines of the pose's angles θ, so they are Fourier series::

    c(θ) = Re Σ_m z_m exp(i m·θ),    with whole frequencies m from -2 to 2

A derivative by θ_u multiplies z_m by i m_u. So one table holds all derivatives, and one matrix
product evaluates them for many poses.
"""

from collections.abc import Collection
from functools import cache
from itertools import product
from typing import NamedTuple

import numpy as np

from gaitstyle.core import Floats, fourier_basis
from gaitstyle.eigenwalker import pose
from gaitstyle.eigenwalker.pose import AZIMUTH, ELEVATION, N_POSE, PHASE, ROLL
from gaitstyle.eigenwalker.prior import AXIS_PAIRS

_FREQUENCIES = [0.0, 1.0, 2.0, -2.0, -1.0]  # in the order of an FFT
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
    m, z = _fourier_terms(n_dims, varied, any_phase=PHASE in angles)
    first = 1j * m[:, list(angles)]
    second = (first[:, :, None] * first[:, None]).reshape(len(m), -1)
    table = np.hstack([np.ones((len(m), 1)), first, second])[:, :, None] * z[:, None]
    # Re(z exp(iφ)) = Re z cos φ + Im z cos(φ + π/2)
    amplitudes = np.concatenate([table.real, table.imag]).astype(dtype)
    return WeightSeries(np.tile(m.T, 2), np.repeat([0, np.pi / 2], len(m)), amplitudes)


def _fourier_terms(
    n_dims: int, varied: Collection[int], any_phase: bool
) -> tuple[Floats, np.ndarray]:
    """Return the frequencies m (terms, 5) that occur in the weights, and z_m (terms, weights)."""
    axes = [_FREQUENCIES if part in varied else [0.0] for part in range(N_POSE)]
    m = np.array(list(product(*axes)))
    poses = 2 * np.pi * m / len(_FREQUENCIES)  # a regular grid, with a sample for each term
    samples = np.hstack([model_weights(poses, n_dims), image_weights(poses, n_dims, any_phase)])
    grid = samples.reshape(*map(len, axes), -1)
    z = np.fft.fftn(grid, axes=range(N_POSE), norm="forward").reshape(samples.shape)
    # The terms of m and -m are conjugates, so one of them, doubled, has the real part of both.
    leading = np.take_along_axis(m, (m != 0).argmax(axis=1, keepdims=True), axis=1)
    z *= 1 + np.sign(leading)
    occurs = np.abs(z).max(axis=1) > _ROUNDING
    return m[occurs], z[occurs]
