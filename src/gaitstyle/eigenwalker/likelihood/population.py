"""A population of walkers as a mean and two covariances, and the one that the package ships."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from gaitstyle.core import FOOT_JOINTS, JOINTS, Floats, Ints, opposite
from gaitstyle.eigenwalker.likelihood.variation import noise_floor
from gaitstyle.eigenwalker.zhang_troje import N_POSTURES

KNOWN_JOINTS = (*JOINTS, *FOOT_JOINTS)
FILE = Path(__file__).with_name("population.npz")  # benchmarks/pretrain.py writes it.

_HALF_A_STRIDE_LATER = np.array([1, -1, -1, 1, 1])  # for each Fourier posture
_LEFT_TO_RIGHT = np.array([1, -1, 1])  # for each axis


class Population(NamedTuple):
    """Walkers w = w̄ + person + ε, as rows of 5 x joints x 3 numbers in mm."""

    names: tuple[str, ...]
    mean: Floats  # w̄
    between: Floats  # B, the covariance of the people
    within: Floats  # W, the covariance of one person's walks


@cache
def _stored() -> dict[str, Floats]:
    with np.load(FILE) as packed:
        return {name: array.astype(float) for name, array in packed.items()}


def usual_walker() -> Floats:
    """Return the shipped mean walker, of shape (5, known joints, 3)."""
    return _stored()["mean"].reshape(N_POSTURES, -1, 3)


def shipped(names: Sequence[str]) -> Population:
    """Return the package's population, for these of the :data:`KNOWN_JOINTS`."""
    stored, kept = _stored(), feature_rows(KNOWN_JOINTS, names)
    floor = noise_floor(stored["mean"]) * np.eye(len(kept))

    def covariance(part: str) -> Floats:
        axes = stored[f"{part}_axes"][:, kept]
        return axes.T @ axes + stored[f"{part}_blocks"][np.ix_(kept, kept)] + floor

    return Population(
        tuple(names), stored["mean"][kept], covariance("between"), covariance("within")
    )


def feature_rows(names: Sequence[str], wanted: Sequence[str]) -> Ints:
    """Return where the `wanted` joints' features lie in a walker of the joints `names`."""
    rows = np.arange(N_POSTURES * len(names) * 3).reshape(N_POSTURES, -1, 3)
    return rows[:, [names.index(name) for name in wanted]].ravel()


def recentring(names: Sequence[str], origin: Sequence[str]) -> Floats:
    """Return the matrix that moves a walker so that the `origin` joints' mean place is zero."""
    shares = np.isin(names, origin) / len(origin)
    matrix = np.eye(N_POSTURES * len(names) * 3)
    standing = slice(len(names) * 3)
    matrix[standing, standing] -= np.kron(np.tile(shares, (len(names), 1)), np.eye(3))
    return matrix


def mirrored(walkers: Floats, names: Sequence[str]) -> Floats:
    """Return each row's mirror image, again from the left heel strike.

    A joint whose opposite is not among the `names` is mirrored in its place.
    """
    others = [opposite(name) if opposite(name) in names else name for name in names]
    signs = _HALF_A_STRIDE_LATER[:, None, None] * np.ones((len(names), 1)) * _LEFT_TO_RIGHT
    return walkers[..., feature_rows(names, others)] * signs.ravel()


def symmetric(covariance: Floats, names: Sequence[str]) -> Floats:
    """Return the covariance of the walkers together with their mirror images."""
    return (covariance + mirrored(mirrored(covariance, names).T, names)) / 2
