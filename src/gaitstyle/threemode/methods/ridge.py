"""Ridge regression at many penalties, with each person left out in closed form."""

from collections.abc import Iterator

import numpy as np

from gaitstyle.core import Floats, Ints

# Rounding leaves the variances of empty modes around 0. Their scores are scaled by the root of
# this and their axes by its inverse, so its size is of no account.
_LEAST_VARIANCE = 1e-30


class RidgePath:
    r"""Ridge regressions on the principal modes of the features, where each is a gain a mode.

    With the scores S, the variances v and the axes A of the modes, the coefficients at the penalty
    :math:`\lambda` are :math:`y^\top S \, \mathrm{diag}(g) \, A`, for gains
    :math:`g = 1 / (v + \lambda)`.

    Parameters
    ----------
    features : ndarray of shape (walkers, features)
        Centred on their weighted mean.
    targets : ndarray of shape (walkers, columns)
        Centred likewise, and multiplied by `root`.
    root : ndarray of shape (walkers, 1)
        The square roots of sample weights that sum to 1.
    penalties : ndarray of shape (penalties,)

    Attributes
    ----------
    moments : ndarray of shape (modes, columns)
        The products of the scores and the targets.
    gains : ndarray of shape (penalties, modes)
    axes : list of ndarray
        The factors of A, (modes, features), which is cheaper to apply than to form.
    """

    def __init__(self, features: Floats, targets: Floats, root: Floats, penalties: Floats) -> None:
        features = features * root
        if len(features) < features.shape[1]:
            variances, vectors = np.linalg.eigh(features @ features.T)
            lengths = np.sqrt(np.maximum(variances, _LEAST_VARIANCE))
            self._scores, self.axes = vectors * lengths, [(vectors / lengths).T, features]
        else:
            variances, vectors = np.linalg.eigh(features.T @ features)
            self._scores, self.axes = features @ vectors, [vectors.T]
        self._targets, self._root = targets, root
        self.moments = self._scores.T @ targets
        self.gains = 1 / (variances + penalties[:, None])

    def misses(self, people: list[Ints]) -> Iterator[Floats]:
        r"""Yield at each penalty the held-out residuals times `root`, (walkers, columns).

        With the hat matrix :math:`H = S \, \mathrm{diag}(g) \, S^\top` and the residuals
        :math:`r = (I - H) y`, a fit without person p misses that person's walks by

        .. math:: e_p = (I - H_{pp})^{-1} r_p

        `people` is as :func:`rows_by_size` gives it.
        """
        # The intercept is one more mode, which is not penalised.
        with_intercept = np.hstack([self._scores, self._root])
        own_scores = [with_intercept[rows] for rows in people]
        for gain in self.gains:
            errors = self._targets - self._scores @ (gain[:, None] * self.moments)
            for rows, own in zip(people, own_scores, strict=True):
                errors[rows] = _leave_out(own, np.append(gain, 1), errors[rows])
            yield errors


def rows_by_size(people: Ints) -> list[Ints]:
    """Return the rows (people, walks) of those with equally many walks, to be solved together."""
    order, sizes = np.argsort(people, kind="stable"), np.bincount(people)
    return [order[sizes[people[order]] == size].reshape(-1, size) for size in np.unique(sizes)]


def _leave_out(scores: Floats, gain: Floats, residuals: Floats) -> Floats:
    """Return (I - H)^-1 residuals, with H each person's own block of the hat matrix."""
    _, size, rank = scores.shape
    if size <= rank:
        return np.linalg.inv(np.eye(size) - (scores * gain) @ scores.mT) @ residuals
    # The same by Woodbury's identity, so that a person's many walks cost linear time.
    inner = np.diag(1 / gain) - scores.mT @ scores
    return residuals + scores @ np.linalg.solve(inner, scores.mT @ residuals)
