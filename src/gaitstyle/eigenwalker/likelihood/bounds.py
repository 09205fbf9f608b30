"""How high can a person's score be? Finding the best people needs exact scores for only a few.

A score needs L(b, K) for K = M + P, where M is I plus the person's precision and P is the probe's.
Factorising K for every person is most of a search. Both terms of L have cheap bounds::

    bᵀK⁻¹b = xᵀ(b + r) + rᵀK⁻¹r ≤ xᵀ(b + r) + rᵀM⁻¹r,    for any x, with r = b - K x
    det(A + B) ≥ Π_i (α_i² + β_i²),    for the diagonals α and β of Cholesky's factors of A and B

The second holds because each such square is a least value of xᵀAx or xᵀBx over the same set of x.
"""

import numpy as np

from gaitstyle.core import Floats

_N_STEPS = 4  # towards x = K⁻¹b. More would rule out few more people.


class Ceilings:
    """Upper bounds on the log evidence of each person together with each probe.

    Parameters
    ----------
    posteriors : ndarray of shape (people, n_traits, n_traits)
        M.
    information : ndarray of shape (people, n_traits)
        Each person's a.
    """

    def __init__(self, posteriors: Floats, information: Floats) -> None:
        identity = np.eye(information.shape[1])
        self.information, self.covariances = information, np.linalg.inv(posteriors)
        self.usual_precision = posteriors.mean(axis=0) - identity
        self.usual_inverses = np.linalg.inv(posteriors + self.usual_precision)  # K⁻¹ at that P
        self.half = identity / 2  # A and B each get half of the prior, so that both have a factor.
        self.pivots = _pivots(posteriors - self.half)

    def with_probes(self, information: Floats, precisions: Floats) -> tuple[Floats, Floats]:
        """Return a guess at L(b, K) and a number that it does not exceed, each (probes, people)."""
        unusual = precisions - self.usual_precision
        r = self.information[:, None] + information  # (people, probes, n_traits), at x = 0
        explained = np.zeros(r.shape[:2])  # xᵀ(b + r)
        for _ in range(_N_STEPS):
            # x moves the way it would for a usual probe, and as far as explains most.
            step = r @ self.usual_inverses
            relief = r + (step.swapaxes(0, 1) @ unusual).swapaxes(0, 1)  # K times the step
            slope, curvature = np.vecdot(step, r), np.vecdot(step, relief)
            length = np.divide(slope, curvature, out=np.zeros_like(slope), where=curvature > 0)
            explained += length * slope
            r -= length[..., None] * relief
        pivots = self.pivots[:, None] + _pivots(precisions + self.half)
        guess = (explained - np.log(pivots).sum(axis=2)) / 2
        return guess.T, (guess + np.vecdot(r, r @ self.covariances) / 2).T


def _pivots(matrices: Floats) -> Floats:
    """Return the squared diagonals of Cholesky's factors."""
    return np.linalg.cholesky(matrices.mT).diagonal(axis1=1, axis2=2) ** 2
