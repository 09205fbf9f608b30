"""The left-right symmetry of walking, on Fourier coefficients."""

from collections.abc import Sequence

import numpy as np

from gaitstyle.core import AXES, JOINTS, Floats, opposite


class Mirror:
    """Swaps left and right and waits half a stride, which leaves a symmetric walk unchanged.

    Parameters
    ----------
    mean : ndarray of shape (harmonics, trajectories)
        The mean walker's Fourier coefficients, in the order 1, sin wt, cos wt, sin 2wt ...
    names : sequence of str
    """

    def __init__(self, mean: Floats, names: Sequence[str]) -> None:
        mean = mean.reshape(len(mean), len(names), -1)
        # A joint of unknown side, or without its partner, stands for its own mirror image.
        known = np.array(
            [opposite(n) in names and (n in JOINTS or n != opposite(n)) for n in names]
        )
        self.partners = [names.index(opposite(n)) if known[i] else i for i, n in enumerate(names)]
        half_stride = (-1.0) ** ((np.arange(len(mean)) + 1) // 2)[:, None, None]
        if mean.shape[2] == 1 < len(mean):
            self.signs = _curve_signs(mean, names, self.partners, half_stride)
            return
        # Which axes the mirror flips depends on the view; the mean walker shows it.
        mean = mean.copy()
        mean[0] -= mean[0].mean(axis=0)
        likeness = (mean * half_stride * mean[:, self.partners])[:, known].sum(axis=(0, 1))
        self.signs = np.where(known[:, None], half_stride * np.where(likeness < 0, -1, 1), 1)

    def damp(self, features: Floats, kept: float) -> Floats:
        """Scale the asymmetric part of (..., harmonics, trajectories) by `kept`."""
        if kept == 1:
            return features
        partners = np.arange(features.shape[-1]).reshape(self.signs.shape[1:])[self.partners]
        damped = features.take(partners.ravel(), axis=-1)
        damped *= self.signs.reshape(features.shape[-2:]) * (1 - kept) / 2
        damped += (1 + kept) / 2 * features
        return damped


def _curve_signs(
    mean: Floats, names: Sequence[str], partners: list[int], half_stride: Floats
) -> Floats:
    """Return the signs for single curves, some of which may be one axis of a joint.

    Each side's angles run from its own heel strike, so that they are simply exchanged.
    """
    signs, likeness = np.ones_like(mean), mean * half_stride * mean[:, partners]
    for axis in {*AXES[2], *AXES[3]}:
        along = [j for j, name in enumerate(names) if name.endswith(axis) and partners[j] != j]
        signs[:, along] = half_stride * (-1 if likeness[:, along].sum() < 0 else 1)
    return signs
