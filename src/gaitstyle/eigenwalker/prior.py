"""The linear model as a fit needs it: cut down to the joints seen, with its products at hand."""

from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

from gaitstyle.core import Floats

#: The entries of a symmetric 3 x 3 matrix: xx, yy, zz, xy, xz, yz.
AXIS_PAIRS = (np.array([0, 1, 2, 0, 0, 1]), np.array([0, 1, 2, 1, 2, 2]))
_SHRINKAGE = 0.3  # of the mean variance, since a few dozen walkers show a covariance only roughly


@dataclass(frozen=True, eq=False)
class Prior:
    """A mean walker, the eigenwalkers and their variances. Equal numbers make equal priors."""

    basis: Floats  # F: the mean and then the eigenwalkers, (1 + n_components, 3, 5, joints)
    eigenvalues: Floats
    noise_variance: float

    def __hash__(self) -> int:
        return hash((self.basis.shape, self.eigenvalues[0], self.noise_variance))

    def __eq__(self, other: object) -> bool:
        return (
            isinstance(other, Prior)
            and self.noise_variance == other.noise_variance
            and np.array_equal(self.eigenvalues, other.eigenvalues)
            and np.array_equal(self.basis, other.basis)
        )

    @property
    def mean(self) -> Floats:
        """The mean walker, (3, 5, joints)."""
        return self.basis[0]

    @property
    def components(self) -> Floats:
        """The eigenwalkers, (n_components, 3, 5, joints)."""
        return self.basis[1:]

    @cached_property
    def ridge(self) -> Floats:
        """σ² / λ for each row of the basis, which is 0 for the mean."""
        return np.append(0, self.noise_variance / self.eigenvalues).astype(self.basis.dtype)

    @cached_property
    def by_axis(self) -> Floats:
        """F_a for each axis a, (3, 1 + n_components, 5 * joints)."""
        return np.ascontiguousarray(self.basis.reshape(len(self.basis), 3, -1).swapaxes(0, 1))

    @cached_property
    def products(self) -> Floats:
        """F_a F_bᵀ for each of the :data:`AXIS_PAIRS`, where xy stands for yx too."""
        products = self.by_axis[AXIS_PAIRS[0]] @ self.by_axis[AXIS_PAIRS[1]].mT
        products[3:] += products[3:].mT.copy()
        return products

    @cached_property
    def side_by_side(self) -> Floats:
        """The :attr:`products` as one wide matrix."""
        return np.hstack(list(self.products))

    @cached_property
    def least_visible(self) -> float:
        """The least eigenvalue of Eq. 9's matrix, in a view along any of the three axes.

        It is near 0 if some signature is likely, yet changes almost nothing but the depth.
        """
        squares = self.products[:3]
        normals = squares.sum(axis=0) - squares + np.diag(self.ridge)
        return float(np.linalg.eigvalsh(normals[:, 1:, 1:]).min())

    @cached_property
    def in_single_precision(self) -> "Prior":
        """The same prior, whose arrays are float32."""
        return Prior(self.basis.astype(np.float32), self.eigenvalues, self.noise_variance)

    @cached_property
    def steady_mean(self) -> Floats:
        """The mean walker, times the inverse covariance of walkers along an average axis.

        It stresses what all walkers share, which is what shows a view best.
        """
        n_points = self.by_axis.shape[2]
        deviations = self.by_axis[:, 1:] * np.sqrt(self.eigenvalues / 3)[:, None]
        deviations = deviations.reshape(-1, n_points)
        covariance = deviations.T @ deviations
        covariance += _SHRINKAGE * covariance.trace() / n_points * np.eye(n_points)
        return np.linalg.solve(covariance, self.by_axis[:, 0].T).T.reshape(self.mean.shape)

    def walkers(self, signatures: Floats) -> Floats:
        """Return the walkers (n, 3, 5, joints) that have these signatures."""
        walkers = signatures @ self.components.reshape(len(self.components), -1)
        walkers += self.mean.ravel()
        return walkers.reshape(-1, *self.mean.shape)


@lru_cache(maxsize=8)
def remembered(prior: Prior) -> Prior:
    """Return an equal prior of a recent call, whose products cost as much as a single fit."""
    return prior
