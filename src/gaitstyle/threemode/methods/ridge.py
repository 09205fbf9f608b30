"""Ridge regression at many penalties, with each person left out in closed form."""

from collections.abc import Iterator

import numpy as np

from gaitstyle.core import Floats, Ints, chunk_size, chunks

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
    features : ndarray of shape (parts, walkers, features)
        Centred on their weighted mean, and multiplied by `root`. Each part is fitted by itself.
    targets : ndarray of shape (walkers, columns)
        Likewise.
    root : ndarray of shape (walkers, 1)
        The square roots of sample weights that sum to 1.
    penalties : ndarray of shape (penalties,)

    Attributes
    ----------
    moments : ndarray of shape (parts, modes, columns)
        The products of the scores and the targets.
    gains : ndarray of shape (parts, penalties, modes)
    axes : list of ndarray
        The factors of A, (parts, modes, features), which is cheaper to apply than to form.
    """

    def __init__(self, features: Floats, targets: Floats, root: Floats, penalties: Floats) -> None:
        _, n_walkers, n_features = features.shape
        if n_walkers < n_features:
            variances, vectors = np.linalg.eigh(features @ features.mT)
            lengths = np.sqrt(np.maximum(variances, _LEAST_VARIANCE))[:, None]
            scores, self.axes = vectors * lengths, [(vectors / lengths).mT, features]
        else:
            variances, vectors = np.linalg.eigh(features.mT @ features)
            scores, self.axes = features @ vectors, [vectors.mT]
        self._scores, self._targets, self._root = scores, targets, root
        self.moments = scores.mT @ targets
        self.gains = 1 / (variances[:, None] + penalties[:, None])

    def misses(self, people: list[Ints]) -> Iterator[tuple[tuple[slice, slice], Floats]]:
        r"""Yield some parts and penalties at a time, and their held-out residuals times `root`.

        With the hat matrix :math:`H = S \, \mathrm{diag}(g) \, S^\top` and the residuals
        :math:`r = (I - H) y`, a fit without person p misses that person's walks by

        .. math:: e_p = (I - H_{pp})^{-1} r_p

        `people` is as :func:`rows_by_size` gives it. The residuals have the shape
        (parts, penalties, walkers, columns).
        """
        n_parts, n_penalties, _ = self.gains.shape
        for parts in chunks(n_parts, self._targets.size, in_cache=True):
            scores, moments = self._scores[parts, None], self.moments[parts, None]
            own_scores = [(scores.take(rows, axis=2), self._root[rows]) for rows in people]
            # Each penalty takes a copy of the scores, which may be far larger than the residuals.
            size = min(chunk_size(self._targets.size, in_cache=True), chunk_size(scores.size))
            for start in range(0, n_penalties, size):
                penalties = slice(start, start + size)
                gains = self.gains[parts, penalties]
                errors = self._targets - scores @ (gains[..., None] * moments)
                for rows, (own, root) in zip(people, own_scores, strict=True):
                    errors[:, :, rows] = _leave_out(own, root, gains, errors.take(rows, axis=2))
                yield (parts, penalties), errors


def rows_by_size(people: Ints) -> list[Ints]:
    """Return the rows (people, walks) of those with equally many walks, to be solved together."""
    order, sizes = np.argsort(people, kind="stable"), np.bincount(people)
    return [order[sizes[people[order]] == size].reshape(-1, size) for size in np.unique(sizes)]


def _leave_out(scores: Floats, root: Floats, gains: Floats, residuals: Floats) -> Floats:
    """Return (I - H)^-1 residuals, with H each person's own block of the hat matrix."""
    size, rank = scores.shape[-2:]
    gains = gains[:, :, None, None]
    if size <= rank:
        hat = (scores * gains) @ scores.mT + root * root.mT
        return np.linalg.inv(np.eye(size) - hat) @ residuals
    # The same by Woodbury's identity, so that a person's many walks cost linear time.
    scores = scores * np.sqrt(gains)
    scores = np.concatenate([scores, np.broadcast_to(root, (*scores.shape[:-1], 1))], axis=-1)
    inner = np.eye(rank + 1) - scores.mT @ scores
    return residuals + scores @ np.linalg.solve(inner, scores.mT @ residuals)
