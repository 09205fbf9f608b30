"""How high can a person's score be? Finding the best people needs exact scores for only a few.

A score needs L(b, K) for K = M + P, where M is I plus the person's precision and P is the probe's.
Factorising K for every person is most of a search. Both terms of L have cheap bounds::

    bᵀK⁻¹b = xᵀ(b + r) + rᵀK⁻¹r ≤ xᵀ(b + r) + rᵀ(I + P)⁻¹r,    for any x, with r = b - K x
    det(A + B) ≥ Π_i (α_i² + β_i²),    for the diagonals α and β of Cholesky's factors of A and B

The second holds because each such square is a least value of xᵀAx or xᵀBx over the same set of x.
"""

import numpy as np

from gaitstyle.core import Floats
from gaitstyle.eigenwalker.cholesky import cholesky, solve_with_root, whiten


class Ceilings:
    """Upper bounds on the log evidence of each person together with a probe.

    Parameters
    ----------
    posteriors : ndarray of shape (people, n_traits, n_traits)
        M.
    information, traits : ndarray of shape (people, n_traits)
        Each person's a, and any z near M⁻¹a.
    """

    def __init__(self, posteriors: Floats, information: Floats, traits: Floats) -> None:
        self.posteriors, self.information, self.traits = posteriors, information, traits
        self.unexplained = information - (posteriors @ traits[..., None])[..., 0]
        self.typical = posteriors.mean(axis=0)
        # A and B each get half of the prior I, so that both have a factor.
        self.half = np.eye(information.shape[1]) / 2
        self.pivots = np.array([cholesky(each - self.half).diagonal() ** 2 for each in posteriors])

    def with_probe(self, information: Floats, precision: Floats) -> tuple[Floats, Floats]:
        """Return, for each person, a guess at L(b, K) and a number that it does not exceed."""
        # x starts at the person's own traits, and steps the way it would if M were the typical one.
        pull = self.unexplained + information - self.traits @ precision  # r at the start
        step = solve_with_root(cholesky(self.typical + precision), pull.T).T
        relief = (self.posteriors @ step[..., None])[..., 0] + step @ precision  # K times the step
        root = cholesky(precision + 2 * self.half)
        white_pull, white_relief = whiten(root, pull.T).T, whiten(root, relief.T).T

        # The bound is a parabola in the step's length. Its lowest point rules out most people.
        slope = np.vecdot(white_pull, white_relief) - np.vecdot(step, pull)
        curvature = np.vecdot(white_relief, white_relief) - np.vecdot(step, relief)
        length = np.divide(slope, curvature, out=np.ones_like(slope), where=curvature > 0)[:, None]
        x, r = self.traits + length * step, pull - length * relief
        white = white_pull - length * white_relief

        pivots = self.pivots + cholesky(precision + self.half).diagonal() ** 2
        b = self.information + information
        guess = (np.vecdot(x, b + r) - np.log(pivots).sum(axis=1)) / 2
        return guess, guess + np.vecdot(white, white) / 2
