"""The precision of a walk's image, from that of the 3-D walker.

Whatever a walk leaves open is a direction in which the 3-D walker may move: the depth, a joint that
is noisy or was not seen, and the unknowns of the pose. Let these be the rows of U, with the prior
precisions Λ. Integrating them out of the walker's precision K leaves, by Woodbury's identity::

    K - GᵀG,    G = L⁻¹ U K,    L Lᵀ = U K Uᵀ + Λ

That is Cᵀ (C K⁻¹ Cᵀ + J Jᵀ + D)⁻¹ C, but L has half the image's rows, and so an eighth of the work.
"""

from typing import NamedTuple, Self

import numpy as np

from gaitstyle.core import Floats, Ints
from gaitstyle.eigenwalker.cholesky import cholesky, whiten
from gaitstyle.eigenwalker.pose import line_of_sight
from gaitstyle.eigenwalker.zhang_troje import N_POSTURES


class Directions(NamedTuple):
    """U and Λ: each of some axes at each of some points, and then any dense rows.

    Features are ordered (3 axes, points); a point is one joint in one Fourier posture.
    """

    axes: Floats  # (any, 3)
    points: Ints | slice
    dense: Floats  # (any, features)
    prior: Floats  # Λ

    @classmethod
    def of_camera(cls, camera: Floats, nuisance: Floats) -> Self:
        """Return the depth, which is free, and the rows of Jᵀ (any, dims, points)."""
        depth = line_of_sight(camera)[None] if len(camera) == 2 else np.empty((0, 3))
        prior = np.append(np.zeros(len(depth) * nuisance.shape[2]), np.ones(len(nuisance)))
        return cls(depth, slice(None), (camera.T @ nuisance).reshape(len(nuisance), -1), prior)

    @classmethod
    def of_joints(cls, camera: Floats, joint_noise: Floats) -> Self:
        """Return the image's axes at the joints with noise D, which is infinite if not seen."""
        noise = np.tile(joint_noise, N_POSTURES)
        noisy = np.flatnonzero(noise)
        prior = np.tile(1 / noise[noisy], len(camera))
        return cls(camera, noisy, np.empty((0, 3 * len(noise))), prior)

    def times(self, matrix: Floats) -> Floats:
        """Return U times a `matrix` with a row a feature."""
        width = matrix.shape[1]
        along_axes = self.axes @ matrix.reshape(3, -1, width)[:, self.points].reshape(3, -1)
        return np.concatenate([along_axes.reshape(-1, width), self.dense @ matrix])


class Precision(NamedTuple):
    """The matrix K - GᵀG, in its parts."""

    whole: Floats  # K
    lost: Floats  # G

    @classmethod
    def of(cls, covariance: Floats) -> Self:
        """Return the inverse of a `covariance`, with nothing left open."""
        root = whiten(cholesky(covariance.copy()), np.eye(len(covariance)))
        return cls(root.T @ root, np.empty((0, len(covariance))))

    def without(self, directions: Directions) -> Self:
        """Integrate these `directions` out too."""
        coupling = directions.times(self.whole)
        if len(self.lost):
            coupling -= directions.times(self.lost.T) @ self.lost
        normal = directions.times(coupling.T)
        normal.flat[:: len(normal) + 1] += directions.prior  # the diagonal
        lost = whiten(cholesky(normal), coupling)
        return self._replace(lost=np.concatenate([self.lost, lost]) if len(self.lost) else lost)

    def times(self, vector: Floats) -> Floats:
        """Return the matrix times a `vector`."""
        return self.whole @ vector - self.lost @ vector @ self.lost

    def trace(self) -> float:
        """Return the sum of the diagonal."""
        return float(self.whole.trace() - np.vdot(self.lost, self.lost))

    def diagonal(self, camera: Floats) -> Floats:
        """Return the diagonal on the image's axes, of shape (dims, 5 * joints)."""
        n_points = len(self.whole) // 3
        own = self.whole.reshape(3, n_points, 3, n_points).diagonal(axis1=1, axis2=3)
        lost = camera @ self.lost.reshape(-1, 3, n_points)
        return np.einsum("da,db,abp->dp", camera, camera, own) - np.einsum(
            "idp,idp->dp", lost, lost
        )
